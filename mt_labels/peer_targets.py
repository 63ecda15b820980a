"""Targets of DB (Liao et al., 2020), PSENet and PAN (Wang et al., 2019), from the same geometry.

All three shrink a polygon of area A and perimeter L by A (1 - r^2) / L, for a ratio r.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Floats, Ints, Polygons, Size
from .errors import InputError
from .geometry.fill import checked_size, paint, spans_clockwise, spans_inside
from .geometry.offset import ROUND, offset_ring
from .geometry.rings import bounds, clockwise, lies_within, perimeter, signed_area
from .instances import Instances, prepare
from .jit import kernel, unsigned, variable
from .outcome import FIRST_IGNORED, Outcome


@dataclass(frozen=True, eq=False)
class DBTargets:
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


@dataclass(frozen=True, eq=False)
class Kernels:
    kernels: Array
    """(R, H, W) uint8: the text shrunk by each ratio."""
    instances: Array
    """(H, W) int32: i + 1 in polygon i, the smaller where two overlap, and 0 elsewhere."""
    valid_mask: Array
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
    [shrunk], valid = _shrink(instances, size, [ratio], min_side, np.zeros((0, 0), np.int32))
    heights, grown = np.full(size, low, np.float32), np.zeros(size, np.uint8)
    _draw_borders(*instances[:2], instances.outcomes, float(ratio), low, high, heights, grown)
    return DBTargets(shrunk, valid, heights, grown, instances.outcomes[: len(polygons)])


def make_kernels(
    polygons: Polygons,
    size: Size,
    ignore: ArrayLike | None = None,
    *,
    ratios: Sequence[float] = (1.0, 0.7),
) -> Kernels:
    """PAN's text and kernel masks; for PSENet pass ``ratios=np.linspace(1, 0.4, 7)``."""
    size, instances = checked_size(size), prepare(polygons, ignore)
    numbers = np.zeros(size, np.int32)
    kernels, valid = _shrink(instances, size, ratios, 0.0, numbers)
    return Kernels(kernels, numbers, valid, instances.outcomes[: len(polygons)])


def _shrink(
    instances: Instances, size: Size, ratios: Sequence[float], min_side: float, numbers: Array
) -> tuple[Array, Array]:
    if not 1 <= len(ratios) <= 32 or not all(0 < ratio <= 1 for ratio in ratios):
        raise InputError(f"need 1 to 32 shrink ratios, each with 0 < ratio <= 1, not {ratios}")
    kernels, valid = np.zeros((len(ratios), *size), np.uint8), np.ones(size, np.uint8)
    points, offsets, areas, outcomes = instances
    order = (-areas).argsort(kind="stable")
    shares = np.array(ratios, np.float64)
    _draw_kernels(
        points, offsets, order, outcomes, shares, float(min_side), kernels, numbers, valid
    )
    return kernels, valid


@kernel
def _shrink_distance(ring: Floats, ratio: float) -> float:
    return abs(signed_area(ring)) * (1 - ratio * ratio) / perimeter(ring)


@kernel
def _draw_kernels(
    points: Floats,
    offsets: Ints,
    order: Ints,
    outcomes: Array,
    ratios: Floats,
    min_side: float,
    kernels: Array,
    numbers: Array,
    valid: Array,
) -> None:
    size, one, smallest = valid.shape, variable(1), ratios.argmin()
    for i in order:
        ring = points[offsets[i] : offsets[i + 1]]
        if outcomes[i] < FIRST_IGNORED:
            left, top, right, bottom = bounds(ring)
            if min(right - left, bottom - top) < min_side:
                outcomes[i] = Outcome.TOO_THIN.value
        for step in range(len(ratios)):  # The smallest kernel first: without it, none is drawn.
            if outcomes[i] >= FIRST_IGNORED:
                break
            k = (smallest + step) % len(ratios)
            inner = offset_ring(clockwise(ring), -_shrink_distance(ring, ratios[k]), ROUND)
            spans = spans_clockwise(inner, size)
            paint(kernels[k], spans, one)
            if not len(spans):
                whole = lies_within(ring, size)
                outcomes[i] = Outcome.TOO_THIN.value if whole else Outcome.OUTSIDE.value
        if outcomes[i] >= FIRST_IGNORED:
            paint(valid, spans_inside(ring, size), variable(0))
    for i in order:
        if outcomes[i] < FIRST_IGNORED:
            spans = spans_inside(points[offsets[i] : offsets[i + 1]], size)
            paint(valid, spans, one)
            if numbers.size:
                paint(numbers, spans, i + 1)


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
            reach = _shrink_distance(ring, ratio)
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
