"""One text file a photo, one line an instance: coordinates, then perhaps a score or a text.

ICDAR2013 and 2015, MLT, RCTW, both CTW1500 releases and bare detections all look like this. One
line cannot say where its coordinates end, so the layout is decided from the whole set.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ..sample import Sample
from .dumping import flat, text_or_mark
from .label_file import LabelFile, Unreadable
from .record import Format, Options, Record, Writer
from .shapes import box

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_START = re.compile(rf'"?{_NUMBER}"?(?:(?:\s*[,;]\s*|\s+)(?:" ?)?{_NUMBER}"?){{3}}|\d+,\d+,#')
_SEPARATOR = re.compile(r"(?:[-+]?\d+,\d+(?=[;\t])|[^\s,;]+) *([,;\t]?)")
_QUOTED_SCORE = re.compile(r'"[01](?:\.\d+)?"')
_HEADER = re.compile(r"""["'#\s]*(?:x_?(?:[01]|min)?|left)["']?[\s,;]+["']?(?:y|top)""", re.I)
_THOUSANDS = re.compile(r"\d{1,3},\d{3}")
_SCRIPT = re.compile(
    r"(?:Arabic|Bangla|Chinese|Hindi|Japanese|Korean|Latin|Mixed|None|Symbols?|null)\s*[,;\t]", re.I
)
_DETECTION_FILE = re.compile(r"(?:res|det|pred)_", re.I)
_CTW_PREFIX = "####"


class Line(NamedTuple):
    number: int
    text: str
    separator: str | None
    values: list[float]
    """The numbers that it starts with."""
    rest: str | None
    """What follows them."""

    @property
    def plain(self) -> bool:
        """Whether a word follows that cannot be the tail of a number, as in ``1,250 km``."""
        return self.rest is not None and not self.rest[:1].isdigit()

    def after(self, count: int) -> str:
        if count == len(self.values):
            return self.rest or ""
        return self.text.split(self.separator, count)[count].strip()


@dataclass(frozen=True)
class Layout:
    name: str = "icdar"
    count: int | None = None
    """How many coordinates the lines with plain words all have."""
    exact: bool = False
    """Whether every line has that many."""
    column: str = ""
    """What stands between the coordinates and the text: a score, script, difficult or ####."""


def recognise(file: LabelFile) -> bool:
    return any(_START.match(line) for line in file.first_lines)


def read(
    files: Sequence[LabelFile], options: Options, layout: Layout | None = None
) -> Iterator[Record]:
    detections = options.detections or all(_DETECTION_FILE.match(file.name) for file in files)
    records = [Record(file) for file in files]
    tables = [_split(record, detections) for record in records]
    lines = [line for table in tables for line in table]
    lines += [line for file in options.neighbours for line in _split(Record(file), detections)]
    layout = layout or _survey([line for line in lines if len(line.values) > 1], detections)
    for record, table in zip(records, tables, strict=True):
        record.format = layout.name
        if layout.name == "ctw1500" and re.fullmatch(r"000\d{4}", record.name):
            record.name = record.name[3:]
        for line in table:
            with record.at(line.number):
                _add(record, line, layout, detections)
        yield record


def _split(record: Record, detections: bool) -> list[Line]:
    table: list[Line] = []
    with record.at(None):
        lines = list(record.file.lines())
        padded = _is_padded([text for _, text in lines if text[-1] in ",;"], len(lines))
        for number, text in lines:
            separator = (match[1] or None) if (match := _SEPARATOR.match(text)) else ","
            if not text[0].isdigit():
                comment = text[0] == "#" and not _START.search(text[:200])
                if comment or (not table and _HEADER.match(text)):
                    continue
                if text[0] == '"' and separator:
                    text = _without_quotes(text, separator)
            text = text.rstrip(",;") if padded else text
            # Where commas do not separate, they are a spreadsheet's decimal points.
            fields = (text if separator == "," else text.replace(",", ".")).split(separator)
            values: list[float] = []
            rest = None
            try:
                values.extend(map(float, fields))
            except ValueError:
                rest = text.split(separator, len(values))[-1].strip()
                if detections and len(values) % 2 == 0 and _QUOTED_SCORE.fullmatch(rest):
                    values, rest, text = [*values, float(rest[1:-1])], None, text.replace('"', "")
            table.append(Line(number, text, separator, values, rest))
    return table


def _is_padded(open_ended: Sequence[str], lines: int) -> bool:
    """Whether separators at the ends of a file's lines are empty cells, and not punctuation."""
    worded = any(not text[-2].isdigit() for text in open_ended)
    return any(text[-2] in '#",;' for text in open_ended) or (
        worded and len(open_ended) == lines > 2
    )


def _without_quotes(text: str, separator: str) -> str:
    try:
        return separator.join(next(csv.reader([text], delimiter=separator)))
    except csv.Error:
        return text


def _survey(lines: Sequence[Line], detections: bool) -> Layout:
    if not lines:
        return Layout()
    lengths = {len(line.values) for line in lines}
    if sum(map(_is_box_and_offsets, lines)) > len(lines) / 2:
        return Layout("ctw1500-2017", 32, exact=True)
    # A line without its score is a fault to report. A few numeric texts are not scores.
    last = [line.values[-1] for line in lines if len(line.values) % 2]
    if detections and len(last) + any(0 < value < 1 for value in last) / 2 > len(lines) / 2:
        return Layout(count=4 if lengths == {5} else None, column="score")
    if all(line.rest is not None and _SCRIPT.match(line.rest) for line in lines):
        return Layout("mlt", column="script")
    if lengths == {9} and all(line.values[8] in (0, 1) and line.rest for line in lines):
        return Layout(count=8, exact=True, column="difficult")
    counts = {len(line.values) for line in lines if line.plain and not _is_broken(line)}
    marked = [line for line in lines if (line.rest or "").startswith(_CTW_PREFIX)]
    if len(marked) > len(lines) / 2 and (
        28 in counts or any(m.after(len(m.values)).strip("#") for m in marked)
    ):
        return Layout("ctw1500", column=_CTW_PREFIX)
    polygons = {count for count in counts if count >= 6 and count % 2 == 0}
    if not polygons and max(lengths) < 8 and (4 in counts or lengths <= {4, 5}):
        return Layout("icdar2013", 4, exact=True)
    return Layout(count=min(polygons) if len(polygons) == 1 and min(polygons) >= 8 else None)


def _add(record: Record, line: Line, layout: Layout, detections: bool) -> None:
    count = _count(line, layout, detections)
    values, text = line.values[:count], line.after(count)
    mark, score = "", None
    if layout.count == 4:
        values = box(*values)
    elif layout.name == "ctw1500-2017":
        values = [value + values[i % 2] for i, value in enumerate(values[4:])]
    if layout.column == "score":
        score, text = line.values[count], line.after(count + 1)
    elif layout.column == "difficult":
        mark, text = "difficult" if line.values[count] else "", line.after(count + 1)
    elif layout.column == "script":
        text = "".join(text.split(line.separator, 1)[1:]).strip()
    if layout.column == _CTW_PREFIX:
        text = text.removeprefix(_CTW_PREFIX).strip()
    elif len(text) > 1 and text[0] == text[-1] == '"':
        text = re.sub(r'\\([\\"])|"(")', lambda match: match[1] or match[2], text[1:-1])
    record.add(values, text, mark, score)


def _count(line: Line, layout: Layout, detections: bool) -> int:
    """How many of the line's numbers are coordinates."""
    found, usual = len(line.values), layout.count
    even = found - found % 2
    if layout.exact and usual:
        if found < usual:
            raise _malformed(line, f"{usual} numbers")
        return usual
    if found == usual and layout.column != "score":
        return found
    if found < 2 or _is_broken(line):
        raise _malformed(line, "x1,y1,x2,y2,... and then the text")
    if layout.column == "score":
        if found == even:
            raise _malformed(line, "x, y pairs and then a score, as on the other lines")
        return even
    if line.plain and found == even:
        return found
    if usual and found > usual:
        return even if found - usual > 4 and _are_near(line.values[:even], usual) else usual
    short = found < 8 and (usual is not None or found != even)
    if short or (found != even and (layout.column or (usual and line.plain))):
        raise _malformed(line, f"{usual} coordinates" if usual else "x, y pairs")
    if found == even >= 10 and line.rest is None and not detections:
        number = _THOUSANDS.fullmatch(line.after(found - 2))
        return found - 2 if number and not _are_near(line.values, found - 2) else found
    return even


def _is_broken(line: Line) -> bool:
    """Whether what follows the numbers is a mistyped coordinate and more of them."""
    if not line.rest or line.rest[0] in '"#' or (line.separator or " ") not in line.rest:
        return False
    later = line.rest.split(line.separator)[1:]
    numbers = sum(re.fullmatch(_NUMBER, field.strip()) is not None for field in later)
    return numbers >= (1 if len(line.values) < 8 else 3) and not _SCRIPT.match(line.rest)


def _are_near(values: Sequence[float], count: int) -> bool:
    """Whether the numbers after the first ``count`` could be further points of the same shape."""
    axes = values[0:count:2], values[1:count:2]
    reach = max(max(axis) - min(axis) for axis in axes) * (len(values) - count) / 2
    bounds = [(min(axis) - reach, max(axis) + reach) for axis in axes]
    return all(bounds[i % 2][0] <= v <= bounds[i % 2][1] for i, v in enumerate(values[count:]))


def _is_box_and_offsets(line: Line) -> bool:
    if len(line.values) != 32:
        return False
    x0, y0, x1, y1, *offsets = line.values
    sides = (x1 - x0, offsets[::2]), (y1 - y0, offsets[1::2])
    return all(abs(min(axis)) + abs(max(axis) - side) <= side / 4 for side, axis in sides)


def _malformed(line: Line, expected: str) -> Unreadable:
    return Unreadable(
        f"expected {expected}, found {len(line.values)} numbers at the start of "
        f"{line.text!r:.90}; fix or remove the line"
    )


def dump(samples: Sequence[Sample], photos: Sequence[str]) -> Iterator[str]:
    (sample,) = samples
    for i, polygon in enumerate(sample.polygons):
        text = re.sub(r"[\r\n]+", " ", text_or_mark(sample, i))
        fields = list(map(str, flat(polygon))) or ["0", "0"]
        if sample.scores is not None:
            fields.append(f"{sample.scores[i]:.6f}")
        if text or sample.scores is None:
            fields.append(_quoted(text, quad=len(polygon) == 4 and sample.scores is None))
        yield ",".join(fields) + "\n"


def _quoted(text: str, *, quad: bool) -> str:
    """The text, in quotes where a reader could take it for something else."""
    numeric = re.match(r"[-+.\d]|(?:nan|inf|infinity)$", text, re.I)
    if text == text.strip().strip("\ufeff\x1a") and not (
        text.startswith(('"', _CTW_PREFIX))
        or text.endswith((",", ";"))
        or _SCRIPT.match(text)
        or re.search(r",\s*[-+.\d]|^(?:nan|inf)", text, re.I if "," in text else 0)
        or (numeric and ("," in text or not quad))
    ):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _variant(layout: Layout, benchmark: str | None = None) -> Format:
    return Format(recognise, partial(read, layout=layout), per_photo=True, benchmark=benchmark)


FORMAT = Format(
    recognise,
    read,
    Writer("{prefix}_{name}.txt", dump, frozenset({"texts", "ignored", "scores"})),
    per_photo=True,
)
QUADS = _variant(Layout("icdar2015", 8, exact=True))
BOXES = _variant(Layout("icdar2013", 4, exact=True))
POLYGONS = _variant(Layout("polygons"))
MLT = _variant(Layout("mlt", 8, exact=True, column="script"))
CTW = _variant(Layout("ctw1500", column=_CTW_PREFIX), "ctw1500")
CTW_2017 = _variant(Layout("ctw1500-2017", 32, exact=True), "ctw1500")
