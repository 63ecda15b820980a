"""Shapes whose meaning only the whole set shows: corners or sizes, and pixels or shares."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mt_labels.arrays import Size
from mt_labels.errors import InputError
from mt_labels.formats.record import MALFORMED, Record, coordinates, unclear
from mt_labels.io.files import as_file
from mt_labels.names import clean_reference

from .fields import add_described
from .shapes import box

CORNERS, SIZES, CENTRE = "x0, y0, x1, y1", "x, y, width, height", "centre and size"
POINTS, UNSAID = "points", "four numbers"
_ENOUGH = 10
"""Text lies all over a photo, so this many sizes never all exceed their own x and y."""
_SLIPS = 0.05
_OVERHANG = 1.02


class Pending(NamedTuple):
    """An instance that waits for the rest of its set."""

    record: Record
    line: int | None
    reading: str
    values: Sequence[float]
    fields: dict[str, Any]


def pending(record: Record, name: str, shape: Any, fields: dict[str, Any]) -> Pending:
    """From a field with this name that holds all of a shape's numbers."""
    values = coordinates(shape)
    if len(values) != 4:
        reading = POINTS
    elif name == "xyxy" or isinstance(shape[0], list):
        reading = CORNERS
    else:
        reading = SIZES if name == "xywh" else UNSAID
    return Pending(record, record.line, reading, values, fields)


def add_pending(found: Sequence[Pending], usual: str | None = None) -> None:
    """Add the instances. ``usual`` is what four numbers mean where the set fits both readings."""
    unsaid = [each for each in found if each.reading == UNSAID]
    shares = are_shares([each.values for each in found])
    if shares and (sized := next((e for e in found if e.reading in (SIZES, UNSAID)), None)):
        raise unclear(
            sized.record.file,
            sized.line,
            "the boxes are shares of the photo's size, where x and y may be a corner or the "
            "centre. Give pixels, or columns named cx, cy, w, h or xmin, ymin, xmax, ymax",
        )
    meant = _reading(unsaid) or usual
    if unsaid and meant is None:
        question = f"four numbers may be {CORNERS} or {SIZES}. Name their column xyxy or xywh"
        raise unclear(unsaid[0].record.file, unsaid[0].line, question)
    for record, line, reading, values, fields in found:
        if reading == UNSAID and meant:
            reading = meant
            record.note(f"four numbers are read as the box {meant}")
        if shares:
            record.relative = True
            record.note("coordinates from 0 to 1 are read as shares of the photo's size")
        with record.at(line):
            shape_type = "polygon" if reading == POINTS else "rectangle"
            add_described(record, outline(values, reading), fields, shape_type)


def outline(values: Sequence[float], reading: str) -> Sequence[float]:
    if reading == POINTS:
        return values
    x, y, third, fourth = values
    if reading == CENTRE:
        return box(x - third / 2, y - fourth / 2, x + third / 2, y + fourth / 2)
    return box(*values) if reading == CORNERS else box(x, y, x + third, y + fourth)


def are_shares(shapes: Sequence[Sequence[float]]) -> bool:
    """Whether most shapes would fit into about one pixel at the photo's corner."""
    small = sum(
        0 < max(values, default=0) <= 1.5 and any(v % 1 for v in values) for values in shapes
    )
    return small > len(shapes) / 2


def are_sizes(boxes: Sequence[Sequence[float]]) -> bool:
    """Whether more boxes end before they start than a few slips explain."""
    backwards = sum(third <= x or fourth <= y for x, y, third, fourth, *_ in boxes)
    return backwards > max(_SLIPS * len(boxes), len(boxes) >= _ENOUGH)


def _reading(boxes: Sequence[Pending]) -> str | None:
    """What the set shows its boxes to be. None if it fits both readings."""
    if any(map(_area_is_of_sizes, boxes[:1])) or are_sizes([each.values for each in boxes]):
        return SIZES
    return CORNERS if len(boxes) >= _ENOUGH or any(map(_overhangs_as_sizes, boxes)) else None


def _area_is_of_sizes(each: Pending) -> bool:
    x, y, third, fourth = each.values
    with suppress(*MALFORMED):
        return x + y > 0 and math.isclose(float(each.fields["area"]), third * fourth, rel_tol=1e-3)
    return False


def _overhangs_as_sizes(each: Pending) -> bool:
    x, y, across, down = each.values
    size = each.record.size or _size_beside(each.record)
    return size is not None and max((x + across) / size[1], (y + down) / size[0]) > _OVERHANG


def _size_beside(record: Record) -> Size | None:
    from mt_labels.io.images import photo_size

    with suppress(InputError, KeyError):
        photo = record.file.beside(clean_reference(record.reference or ""))
        return photo_size(as_file(photo.entry), upright=True)
    return None
