"""The targets of DB (Liao et al., 2020): a shrunk kernel, and a ridge along each contour."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mt_labels.arrays import Array, Floats, Ints, Polygons, Size
from mt_labels.errors import InputError
from mt_labels.geometry.fill import checked_size, paint, spans_clockwise
from mt_labels.geometry.offset import ROUND, offset_ring
from mt_labels.geometry.rings import clockwise
from mt_labels.outcome import FIRST_IGNORED
from mt_labels.results import Result
from mt_labels.runtime.jit import kernel, unsigned, variable

from .kernels import draw_kernels, shrink_distance
from .prepare import prepare


@dataclass(frozen=True, eq=False, repr=False)
class DBTargets(Result):
    """(H, W) maps under PaddleOCR's names, and the (N,) `Outcome` of each instance."""

    shrink_map: Array
    """uint8: 1 in the shrunk text."""
    shrink_mask: Array
    """uint8: 0 on ignored text, except under cared-for text."""
    threshold_map: Array
    """float32: highest on a contour, and falling to the lowest at the shrink distance from it."""
    threshold_mask: Array
    """uint8: 1 in the text grown by the shrink distance."""
    outcomes: Array


def make_db_targets(
    polygons: Polygons,
    size: Size,
    ignore: ArrayLike | None = None,
    *,
    ratio: float = 0.4,
    min_side: float = 8.0,
    thresholds: tuple[float, float] = (0.3, 0.7),
) -> DBTargets:
    """DB's shrink and threshold maps. Text lower or narrower than ``min_side`` is ignored."""
    size, instances = checked_size(size), prepare(polygons, ignore)
    low, high = map(float, thresholds)
    if not 0 <= low < high <= 1 or ratio == 1:
        raise InputError(f"need ratio < 1 and 0 <= low < high <= 1, not {ratio} and {thresholds}")
    [shrunk], valid = draw_kernels(instances, size, [ratio], min_side, np.zeros((0, 0), np.int32))
    heights, grown = np.full(size, low, np.float32), np.zeros(size, np.uint8)
    _draw_borders(*instances[:2], instances.outcomes, float(ratio), low, high, heights, grown)
    return DBTargets(shrunk, valid, heights, grown, instances.outcomes[: len(polygons)])


@kernel
def _draw_borders(
    points: Floats,
    offsets: Ints,
    outcomes: Array,
    ratio: float,
    low: float,
    high: float,
    heights: Array,
    grown: Array,
) -> None:
    for i in range(len(outcomes)):
        if outcomes[i] < FIRST_IGNORED:
            ring = clockwise(points[offsets[i] : offsets[i + 1]])
            reach = shrink_distance(ring, ratio)
            paint(grown, spans_clockwise(offset_ring(ring, reach, ROUND), grown.shape), variable(1))
            for j in range(len(ring)):
                _draw_ridge(heights, ring[j - 1], ring[j], reach, low, high)


@kernel
def _draw_ridge(
    heights: Array, a: Floats, b: Floats, reach: float, low: float, high: float
) -> None:
    """Raise the map along one edge. All in float32, so that a row is done eight pixels at once."""
    single = np.float32
    dx, dy = b[0] - a[0], b[1] - a[1]
    ux, uy, inverse = single(dx), single(dy), single(1 / (dx * dx + dy * dy))
    peak, slope = single(high), single((high - low) / reach)
    top, bottom = min(a[1], b[1]) - reach, max(a[1], b[1]) + reach
    for y in range(max(int(top), 0), min(int(bottom) + 1, heights.shape[0])):
        down = y + 0.5 - a[1]
        first, last = 0.0, dx  # The part of the edge within reach of this row.
        if dy != 0:
            first = dx * min(max((down - reach) / dy, 0.0), 1.0)
            last = dx * min(max((down + reach) / dy, 0.0), 1.0)
        left = max(int(a[0] + min(first, last) - reach), 0)
        right = min(int(a[0] + max(first, last) + reach) + 1, heights.shape[1])
        start, py = single(left + 0.5 - a[0]), single(down)
        for step in range(np.int32(right - left)):
            px = start + single(np.int32(step))
            along = min(max((px * ux + py * uy) * inverse, single(0)), single(1))
            ex, ey = px - along * ux, py - along * uy
            at = unsigned(y), unsigned(left + step)
            heights[at] = max(heights[at], peak - slope * single(math.sqrt(ex * ex + ey * ey)))
