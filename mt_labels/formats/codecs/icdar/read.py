"""Lines of coordinates as records."""

import re
from collections.abc import Iterator, Sequence

from mt_labels.formats.codecs.shapes import box
from mt_labels.formats.label_file import LabelFile
from mt_labels.formats.record import Options, Record
from mt_labels.names import stem_of

from .layout import CTW_PREFIX, Layout, count_coordinates, survey
from .lines import START, Line, split_lines

_DETECTION_FILE = re.compile(r"(?:res|det|pred)_", re.I)
_HIGHEST_SCORE = 100
_GUESSES = {
    "score": (
        "the number after the coordinates is read as a score, since the files are named as results"
    ),
    "script": "the word after the coordinates is read as the script, as in MLT",
    "difficult": "the 0 or 1 after the coordinates is read as the difficult flag, as in RCTW",
    "icdar2013": "four numbers are read as the box x0, y0, x1, y1",
    "ctw1500-2017": "32 numbers are read as a box and 14 offsets from its corner",
}


def recognise(file: LabelFile) -> bool:
    return any(START.match(line) for line in file.first_lines)


def read(
    files: Sequence[LabelFile], options: Options, layout: Layout | None = None
) -> Iterator[Record]:
    scored = options.detections or all(_named_as_result(file, options) for file in files)
    records = [Record(file) for file in files]
    tables = [split_lines(record, scored) for record in records]
    lines = [line for table in tables for line in table]
    lines += [line for file in options.neighbours for line in split_lines(Record(file), scored)]
    scored = options.detections or (scored and all(map(_may_end_in_score, lines)))
    guess = None
    if layout is None:
        layout = survey([line for line in lines if len(line.values) > 1], scored)
        guess = None if options.detections else _GUESSES.get(layout.column or layout.name)
    for record, table in zip(records, tables, strict=True):
        record.format = layout.name
        if layout.name == "ctw1500" and re.fullmatch(r"000\d{4}", record.name):
            record.name = record.name[3:]
        if guess and table:
            record.note(guess)
        for line in table:
            with record.at(line.number):
                _add(record, line, layout, scored)
        yield record


def _named_as_result(file: LabelFile, options: Options) -> bool:
    """Beside ``det_1.jpg``, the prefix of ``det_1.txt`` is only part of the photo's name."""
    return bool(_DETECTION_FILE.match(file.name)) and not options.has_photo(stem_of(file.name))


def _may_end_in_score(line: Line) -> bool:
    """No score is over 100 or padded with zeros, as ``04512`` is."""
    if len(line.values) % 2 == 0:
        return True
    padded = re.match(r"0\d", line.text.split(line.separator)[len(line.values) - 1].strip())
    return line.values[-1] <= _HIGHEST_SCORE and not padded


def _add(record: Record, line: Line, layout: Layout, scored: bool) -> None:
    count = count_coordinates(line, layout, scored)
    values, text = line.values[:count], line.after(count)
    mark, score, attributes = "", None, {}
    if layout.count == 4:
        values = box(*values)
    elif layout.name == "ctw1500-2017":
        values = [value + values[i % 2] for i, value in enumerate(values[4:])]
    if layout.column == "score":
        score, text = line.values[count], line.after(count + 1)
    elif layout.column == "difficult":
        mark, text = "difficult" if line.values[count] else "", line.after(count + 1)
    elif layout.column == "script":
        script, *rest = text.split(line.separator, 1) or [""]
        text, attributes = "".join(rest).strip(), {"script": script.strip()}
    if layout.column == CTW_PREFIX:
        text = text.removeprefix(CTW_PREFIX).strip()
    elif len(text) > 1 and text[0] == text[-1] == '"':
        text = re.sub(r'\\([\\"])|"(")', lambda match: match[1] or match[2], text[1:-1])
    record.add(values, text, mark, score, attributes=attributes)
