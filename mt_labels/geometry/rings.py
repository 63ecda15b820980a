"""Kernels on one ring: a (K, 2) array whose last point joins its first."""

import math

import numpy as np

from mt_labels.arrays import Array, Floats, Size
from mt_labels.runtime.jit import kernel

_PAIRWISE_VERTICES = 200
_MARGIN = 1e-7


@kernel
def signed_area(ring: Floats) -> float:
    """Positive where the ring runs clockwise on the screen, with y down."""
    total = 0.0
    for i in range(2, len(ring)):
        total += (ring[i - 1, 0] - ring[0, 0]) * (ring[i, 1] - ring[0, 1])
        total -= (ring[i - 1, 1] - ring[0, 1]) * (ring[i, 0] - ring[0, 0])
    return total / 2


@kernel
def perimeter(ring: Floats) -> float:
    total = 0.0
    for i in range(len(ring)):
        total += math.sqrt((ring[i, 0] - ring[i - 1, 0]) ** 2 + (ring[i, 1] - ring[i - 1, 1]) ** 2)
    return total


@kernel
def bounds(ring: Floats) -> tuple[float, float, float, float]:
    """Left, top, right, bottom."""
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for i in range(len(ring)):
        left, right = min(left, ring[i, 0]), max(right, ring[i, 0])
        top, bottom = min(top, ring[i, 1]), max(bottom, ring[i, 1])
    return left, top, right, bottom


@kernel
def lies_within(ring: Floats, size: Size) -> bool:
    left, top, right, bottom = bounds(ring)
    return left >= 0 and top >= 0 and right <= size[1] and bottom <= size[0]


@kernel
def clockwise(ring: Floats) -> Floats:
    """A copy with positive area and no point repeated next to itself."""
    out = np.empty_like(ring)
    last, count = len(ring) - 1, 0
    forward = signed_area(ring) >= 0
    for step in range(len(ring)):
        i = step if forward else last - step
        if abs(ring[i, 0] - ring[i - 1, 0]) + abs(ring[i, 1] - ring[i - 1, 1]) > 1e-9:
            out[count, 0], out[count, 1] = ring[i, 0], ring[i, 1]
            count += 1
    return out[:count]


@kernel
def squared_distance(x: float, y: float, ax: float, ay: float, bx: float, by: float) -> float:
    """From (x, y) to the segment from a to b."""
    dx, dy, x, y = bx - ax, by - ay, x - ax, y - ay
    along = min(max((x * dx + y * dy) * (1 / (dx * dx + dy * dy + 1e-300)), 0.0), 1.0)
    return (x - along * dx) ** 2 + (y - along * dy) ** 2


@kernel
def surely_simple(ring: Floats) -> bool:
    """True only if the ring, free of repeated points, neither crosses nor touches itself.

    False means "ask shapely": it is also the answer for near misses and for long rings.
    """
    count = len(ring)
    if not 3 <= count <= _PAIRWISE_VERTICES:
        return False
    for i in range(count):
        ax, ay, bx, by = ring[i - 1, 0], ring[i - 1, 1], ring[i, 0], ring[i, 1]
        ux, uy = bx - ax, by - ay
        vx, vy = ax - ring[i - 2, 0], ay - ring[i - 2, 1]
        ahead = ux * vx + uy * vy
        if ahead < 0 and abs(ux * vy - uy * vx) <= -_MARGIN * ahead:
            return False
        left, right, top, bottom = min(ax, bx), max(ax, bx), min(ay, by), max(ay, by)
        for j in range(i + 2, count - (i == 0)):
            cx, cy, dx, dy = ring[j - 1, 0], ring[j - 1, 1], ring[j, 0], ring[j, 1]
            apart = (max(cx, dx) < left) | (min(cx, dx) > right)
            if apart | (max(cy, dy) < top) | (min(cy, dy) > bottom):
                continue
            if not (
                _on_one_side(ux, uy, cx - ax, cy - ay, dx - ax, dy - ay)
                or _on_one_side(dx - cx, dy - cy, ax - cx, ay - cy, bx - cx, by - cy)
            ):
                return False
    return True


@kernel
def _on_one_side(ux: float, uy: float, px: float, py: float, qx: float, qy: float) -> bool:
    p, q = ux * py - uy * px, ux * qy - uy * qx
    return min(p, q) > _MARGIN * (abs(ux) + abs(uy)) or max(p, q) < -_MARGIN * (abs(ux) + abs(uy))


@kernel
def sort_part(values: Array, start: int, stop: int) -> None:
    """Shell sort in place: the parts are mostly two long, and numba's own sort compiles slowly."""
    gap = 1
    while gap * 9 < stop - start:
        gap = gap * 3 + 1
    while gap:
        for i in range(start + gap, stop):
            value, j = values[i], i
            while j - gap >= start and values[j - gap] > value:
                values[j] = values[j - gap]
                j -= gap
            values[j] = value
        gap //= 3
