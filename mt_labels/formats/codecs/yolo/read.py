"""YOLO's lines as records."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from mt_labels.formats.codecs.icdar.lines import START
from mt_labels.formats.codecs.pending import CENTRE, POINTS, outline
from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import MALFORMED, Format, Options, Record, unclear

_START = re.compile(
    r"\d+(?:\.0+)?(?:[ \t,;]+-?(?:[01](?:\.\d*)?|\.\d+|\d\.?\d*e-\d+)(?![^\s,;])){4}", re.I
)
_NAME_FILES = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml", "data.yml")
_LEVELS = 3


class Row(NamedTuple):
    record: Record
    line: int
    label: int
    values: list[float]


def recognise(file: LabelFile) -> bool:
    shares = list(filter(_START.match, file.first_lines))
    # One outline in the photo's very corner does not make a file of pixels YOLO's.
    return any(map(_is_row, shares)) and 2 * len(shares) >= sum(
        bool(START.match(line)) for line in file.first_lines
    )


def _is_row(line: str) -> bool:
    """With commas, ``0,0,1,1,1.5`` is rather a box and its text."""
    return "." in line if "," not in line else line.count(".") > 2 and line[-1].isdigit()


def read(files: Sequence[LabelFile], options: Options, *, pixels: bool = False) -> Iterator[Record]:
    records = [Record(file) for file in files]
    rows = [row for record in records for row in _rows(record, pixels)]
    if rows and not pixels and not files[0].is_ours():
        _refuse_other_kinds(rows)
    scored = sum(len(row.values) % 2 for row in rows) * 2 >= len(rows)
    firsts = {file.folder: file for file in files}
    names = cache(lambda folder: _class_names(firsts[folder]))
    for row in rows:
        with row.record.at(row.line):
            _add(row, names(row.record.file.folder), scored)
    yield from records


def _rows(record: Record, pixels: bool) -> list[Row]:
    record.relative = not pixels
    rows = []
    with record.at(None):
        for number, line in record.file.lines():
            with record.at(number):
                try:
                    label, *values = map(float, line.replace(",", " ").replace(";", " ").split())
                except ValueError:
                    label, values = 0, []
                if (
                    len(values) < 4
                    or label % 1
                    or not (pixels or -1 <= min(values) <= max(values) <= 2)
                ):
                    kind = "numbers" if pixels else "shares of the photo's size"
                    raise Unreadable(
                        f"expected a class and at least four {kind}, found "
                        f"{line!r:.90}; fix or remove the line"
                    )
                rows.append(Row(record, number, int(label), values))
    return rows


def _add(row: Row, names: Mapping[int, str], scored: bool) -> None:
    record, values, score = row.record, row.values, None
    if len(values) % 2:
        if not scored:
            raise Unreadable(
                f"{len(values)} numbers follow the class, but the other lines have no score; "
                "fix or remove the line"
            )
        *values, score = values
        if not record.detections:
            record.note("a number after the coordinates is read as a score")
    is_box = len(values) == 4
    record.add(
        outline(values, CENTRE if is_box else POINTS),
        score=score,
        class_name=names.get(row.label, str(row.label)),
        attributes={"shape_type": "rectangle" if is_box else "polygon"},
    )


def _refuse_other_kinds(rows: Sequence[Row]) -> None:
    """Rows that would pass for a polygon or a scored box, and put the text elsewhere."""
    poses = [row for row in rows if len(row.values) > 5 and _is_pose(row.values)]
    # Scores are over 0 and at most 1. Angles are not, where any text is level or steep.
    turned = [row for row in rows if len(row.values) == 5 and not 0 < row.values[4] <= 1]
    if len(poses) > len(rows) / 2:
        first, seem = poses[0], "these seem to be YOLO pose rows, a box and then keypoints"
    elif len(turned) > len(rows) / 10:
        first, seem = turned[0], "the number after the box is no score, and may be an angle"
    else:
        return
    remedy = "Export boxes, polygons, or oriented boxes as four corners"
    raise unclear(first.record.file, first.line, f"{seem}, which we do not read. {remedy}")


def _is_pose(values: Sequence[float]) -> bool:
    x, y, width, height, *rest = values
    if len(rest) % 3 == 0 and set(rest[2::3]) <= {0, 1, 2} and any(rest[2::3]):
        return 2 in rest or len(values) % 2 == 1 or _surround(values[:4], rest[::3], rest[1::3])
    if len(rest) == 2:  # No text is a triangle.
        return abs(rest[0] - x) <= width / 2 and abs(rest[1] - y) <= height / 2
    return any(
        len(rest) % step == 0 and _surround(values[:4], rest[::step], rest[1::step])
        for step in (2, 3)
    )


def _surround(box: Sequence[float], xs: Sequence[float], ys: Sequence[float]) -> bool:
    """Whether the points fill the box. A polygon's first point is not in the middle of the rest."""
    return all(
        abs(max(axis) + min(axis) - 2 * centre) <= 0.4 * side
        and 0.4 * side <= max(axis) - min(axis) <= 1.25 * side
        for axis, centre, side in ((xs, box[0], box[2]), (ys, box[1], box[3]))
    )


def _class_names(file: LabelFile) -> Mapping[int, str]:
    """From the nearest list of names in or above the file's folder."""
    import yaml

    for level in range(_LEVELS):
        for name in _NAME_FILES:
            listing = file.beside("../" * level + name)
            with suppress(*MALFORMED, yaml.YAMLError):
                if name.endswith(("txt", "names")):
                    return dict(enumerate(line for _, line in listing.lines()))
                names = yaml.load(listing.text(), yaml.BaseLoader)["names"]
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(key): value for key, value in pairs if isinstance(value, str)}
    return {}


PIXELS = Format(
    lambda file: any(map(START.match, file.first_lines)),
    partial(read, pixels=True),
    per_photo=True,
    upright=True,
)
