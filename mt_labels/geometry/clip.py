"""The part of a polygon that lies on its photo."""

import numpy as np

from mt_labels.arrays import Floats, Size

_ROUNDING = 1.0
"""In pixels. A point no further outside is moved onto the edge, so that a quad stays one."""


def clip_to(polygon: Floats, size: Size) -> Floats:
    """The polygon cut at the photo's edges, by Sutherland and Hodgman's method.

    It stays one ring, in its own direction. One that is wholly outside collapses onto the edge.

    >>> clip_to(np.array([[0.0, 0.0], [8, 0], [0, 8]]), (10, 4)).tolist()
    [[0.0, 0.0], [4.0, 0.0], [4.0, 4.0], [0.0, 8.0]]
    """
    clamped = polygon.clip(0, size[::-1])
    if len(polygon) < 3 or np.abs(clamped - polygon).max() <= _ROUNDING:
        return clamped
    ring = list(polygon)
    for axis, limit in enumerate(size[::-1]):
        ring = _cut(ring, [point[axis] for point in ring])
        ring = _cut(ring, [limit - point[axis] for point in ring])
    return np.clip(ring, 0, size[::-1]) if len(ring) >= 3 else clamped


def _cut(ring: list[Floats], depths: list[float]) -> list[Floats]:
    """The ring on one side of a line. ``depths`` say how far on that side each point is."""
    kept = []
    for here, (point, depth) in enumerate(zip(ring, depths, strict=True)):
        after = (here + 1) % len(ring)
        if depth >= 0:
            kept.append(point)
        if min(depth, depths[after]) < 0 < max(depth, depths[after]):
            kept.append(point + (ring[after] - point) * (depth / (depth - depths[after])))
    return kept
