"""A region's shape, between Label Studio's percentages and our pixels."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mt_labels.arrays import Floats, Size
from mt_labels.formats.codecs.parts import same_outline
from mt_labels.formats.codecs.shapes import box, ellipse, turn
from mt_labels.formats.label_file import Unreadable
from mt_labels.formats.record import coordinates

NAME = "label-studio"
GEOMETRY = frozenset(
    {"x", "y", "width", "height", "radiusX", "radiusY", "rotation", "points", "rle", "vertices"}
)
Value = Mapping[str, Any]


def has_shape(value: Any) -> bool:
    return isinstance(value, dict) and not GEOMETRY.isdisjoint(value)


def shape_type(value: Value) -> str:
    if "points" in value:
        return "polygon"
    if "rle" in value or "vertices" in value:
        raise Unreadable("brush and vector regions are not read; outline the text as a polygon")
    return "ellipse" if "radiusX" in value else "rectangle" if "height" in value else "point"


def to_pixels(value: Value, size: Size | None) -> Sequence[float]:
    """Flat coordinates; with no ``size``, as shares of it."""
    height, width = size or (1, 1)

    def pixels(values: Sequence[Any]) -> list[float]:
        return [float(v) * (height if i % 2 else width) / 100 for i, v in enumerate(values)]

    kind = shape_type(value)
    if kind == "polygon":
        return pixels(coordinates(value["points"]))
    if size is None and value.get("rotation"):
        raise Unreadable("a turned region needs original_width and original_height; add them")
    shape = x, y = pixels([value["x"], value["y"]])
    if kind == "ellipse":
        shape = ellipse(x, y, *pixels([value["radiusX"], value["radiusY"]]))
    elif kind == "rectangle":
        across, down = pixels([value["width"], value["height"]])
        shape = box(x, y, x + across, y + down)
    return turn(shape, value.get("rotation"), (x, y))


def to_value(polygon: Floats, size: Size, kind: str) -> dict[str, Any]:
    """A shape of that kind if the polygon still is one, and else a polygon."""
    percent = 100 / size[1], 100 / size[0]
    if kind in _FITS and len(polygon) == _FITS[kind][0]:
        value = _FITS[kind][1](polygon, percent)
        if same_outline(to_pixels(value, size), polygon):
            return value
    return {"points": (polygon * percent).round(12).tolist(), "closed": True}


def _turned(
    corner: Floats, right: Floats, down: Floats, names: tuple[str, str], percent: Sequence[float]
) -> dict[str, Any]:
    lengths = np.multiply([math.hypot(*right), math.hypot(*down)], percent)
    numbers = np.round([*(corner * percent), *lengths], 12).tolist()
    degrees = round(math.degrees(math.atan2(right[1], right[0])), 4) % 360
    return dict(zip(("x", "y", *names), numbers, strict=True)) | {"rotation": degrees}


def _rectangle(polygon: Floats, percent: Sequence[float]) -> dict[str, Any]:
    first = polygon[0]
    return _turned(first, polygon[1] - first, polygon[3] - first, ("width", "height"), percent)


def _ellipse(polygon: Floats, percent: Sequence[float]) -> dict[str, Any]:
    middle = polygon.mean(axis=0)
    right, down = polygon[0] - middle, polygon[len(polygon) // 4] - middle
    return _turned(middle, right, down, ("radiusX", "radiusY"), percent)


def _point(polygon: Floats, percent: Sequence[float]) -> dict[str, Any]:
    x, y = (polygon[0] * percent).tolist()
    return {"x": x, "y": y, "width": percent[0]}


_FITS = {
    "rectangle": (4, _rectangle),
    "ellipse": (len(ellipse(0, 0, 1, 1)) // 2, _ellipse),
    "point": (1, _point),
}
"""For each kind of shape, how many points it has here, and how to describe it from them."""
