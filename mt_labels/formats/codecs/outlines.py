"""Outlines as other tools insist on them."""

from collections.abc import Sequence

import numpy as np

from mt_labels.arrays import Floats, Size
from mt_labels.errors import InputError
from mt_labels.formats.writer import Changes
from mt_labels.sample import Sample

CLIPPED = "outlines that reach past their photo's edge are cut there: {}"


def with_polygons(sample: Sample, polygons: Sequence[Floats]) -> Sample:
    return sample.moved(polygons, sample.characters)


def three_points(sample: Sample, decimals: int, changes: Changes) -> Sample:
    """Points and lines repeat their last point, since trainers raise on a shorter polygon."""
    if min(map(len, sample.polygons), default=3) >= 3:
        return sample
    short = sum(len(polygon) < 3 for polygon in sample.polygons)
    changes["points and lines repeat a point, since a polygon needs three: {}"] += short
    return with_polygons(sample, [_padded(polygon, 3) for polygon in sample.polygons])


def quads(sample: Sample, decimals: int, changes: Changes) -> Sample:
    """Whatever is not a quad, or crosses itself, becomes the smallest rectangle around it."""
    rows = [row for row, p in enumerate(sample.polygons) if len(p) != 4 or _crosses_itself(p)]
    if not rows:
        return sample
    from mt_labels.geometry.rectangles import turned_rectangles

    changes["polygons: {} become quads, by the smallest rectangle around them"] += len(rows)
    polygons = list(sample.polygons)
    rectangles = turned_rectangles([_padded(polygons[row], 1) for row in rows])
    for row, rectangle in zip(rows, np.round(rectangles, decimals), strict=True):
        polygons[row] = rectangle
    return with_polygons(sample, polygons)


def clockwise_quads(sample: Sample, decimals: int, changes: Changes) -> Sample:
    """Each quad runs clockwise from its own first corner."""
    rows = [
        row
        for row, polygon in enumerate(sample.polygons)
        if len(polygon) == 4 and _runs_backwards(*polygon.ravel().tolist())
    ]
    if not rows:
        return sample
    changes["counter-clockwise quads now run clockwise, as ICDAR's scripts demand: {}"] += len(rows)
    polygons = list(sample.polygons)
    for row in rows:
        polygons[row] = polygons[row][[0, 3, 2, 1]]
    return with_polygons(sample, polygons)


def size_of(sample: Sample, format: str) -> Size:
    """For the formats whose coordinates are shares of it."""
    if sample.size is None:
        raise InputError(
            f"{format} needs the size of {sample.name}, whose photo was not found; "
            "name the photos' folder with --images"
        )
    return sample.size


def rows_outside(polygons: Sequence[Floats], size: Size) -> list[int]:
    """Which polygons reach past the photo's edge."""

    def is_outside(points: Floats) -> bool:
        return bool(len(points)) and bool(points.min() < 0 or (points > size[::-1]).any())

    if not polygons or not is_outside(np.concatenate(polygons)):
        return []
    return [row for row, polygon in enumerate(polygons) if is_outside(polygon)]


def _padded(polygon: Floats, count: int) -> Floats:
    if len(polygon) >= count:
        return polygon
    return np.pad(
        polygon, ((0, count - len(polygon)), (0, 0)), "edge" if len(polygon) else "constant"
    )


def _runs_backwards(*quad: float) -> bool:
    """Counter-clockwise on the screen, by the cross product of the diagonals."""
    ax, ay, bx, by, cx, cy, dx, dy = quad
    return (cx - ax) * (dy - by) < (cy - ay) * (dx - bx)


def _crosses_itself(quad: Floats) -> bool:
    """A simple quad has a diagonal with the other two corners on opposite sides of it."""
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = quad.tolist()
    ux, uy, vx, vy = cx - ax, cy - ay, dx - bx, dy - by
    first = (ux * (by - ay) - uy * (bx - ax)) * (ux * (dy - ay) - uy * (dx - ax))
    second = (vx * (ay - by) - vy * (ax - bx)) * (vx * (cy - by) - vy * (cx - bx))
    return bool(first > 0 and second > 0)
