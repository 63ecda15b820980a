"""A smooth line down the middle of an outline, with rungs that stand square on it.

Points are complex numbers, x + iy, so that a turn is a product.
"""

import numpy as np

from mt_labels.arrays import Array, Flags, Floats
from mt_labels.runtime.jit import kernel

_ROUNDS = 3
_STIFFNESS = 0.6
"""Wiggles that are shorter than about this many heights are smoothed away."""
_SIDE_COS = 0.7
"""An edge at a wider angle to the spine is an end of the outline, not a side."""


def follow_outline(ring: Array, spine: Array, area: float) -> Array:
    """The (2, K) tops and bottoms of the rungs, from a rough spine; empty if there are no sides."""
    length = abs(spine[1:] - spine[:-1]).sum()
    if not min(length, area) > 1e-6:
        return np.zeros((2, 0), complex)
    height = area / length
    count = int(min(max(4 * length / height, 12), 64))
    sided = np.ones(count, bool)
    spine = _smooth(_spaced(spine, count, 0.0, 0.0), sided, 3, _STIFFNESS * height * count / length)
    for _ in range(_ROUNDS):
        middles, heights = _cross_sections(ring, spine := _spaced(spine, count, 0.0, 0.0))
        sided = heights > 1e-3 * area / length
        if len(known := np.sort(heights[sided])) < 4:
            return np.zeros((2, 0), complex)
        height = known[len(known) // 2]
        reach = _STIFFNESS * height / max(abs(spine[1] - spine[0]), 1e-9)
        spine = _to_the_ends(ring, _smooth(middles, sided, 3, reach))
    heights = _smooth(heights + 0j, sided, 2, 4 * reach).real.clip(0.4 * height, 2.5 * height)
    down = _normals(spine) * heights / 2
    # In perspective, the letters that are lower are narrower too.
    walked = np.append(0, (abs(spine[1:] - spine[:-1]) / (heights[1:] + heights[:-1])).cumsum())
    stops = np.arange(count) * (walked[-1] / (count - 1))
    return np.array([np.interp(stops, walked, side) for side in (spine - down, spine + down)])


@kernel
def _spaced(line: Array, count: int, before: float, after: float) -> Array:
    """Evenly spaced points on the line, which is made longer at its ends by so much."""
    length = 0.0
    for i in range(len(line) - 1):
        length += abs(line[i + 1] - line[i])
    points = np.empty(count, np.complex128)
    at, walked = 0, 0.0
    for i in range(count):
        stop = i * (before + length + after) / (count - 1) - before
        while at < len(line) - 2 and walked + abs(line[at + 1] - line[at]) < stop:
            walked += abs(line[at + 1] - line[at])
            at += 1
        step = line[at + 1] - line[at]
        points[i] = line[at] + step * ((stop - walked) / max(abs(step), 1e-12))
    return points


@kernel
def _normals(spine: Array) -> Array:
    normals = np.empty_like(spine)
    for i in range(len(spine)):
        if i == 0:
            way = 4 * spine[1] - 3 * spine[0] - spine[2]
        elif i == len(spine) - 1:
            way = 3 * spine[i] - 4 * spine[i - 1] + spine[i - 2]
        else:
            way = spine[i + 1] - spine[i - 1]
        normals[i] = 1j * way * (1 / max(abs(way), 1e-12))
    return normals


@kernel
def _cross_sections(ring: Array, spine: Array) -> tuple[Array, Floats]:
    """The middle and the length of the nearest stretch of each normal that lies in the outline.

    The length is 0 where that stretch does not run from side to side.
    """
    middles, heights, normals = spine.copy(), np.zeros(len(spine)), _normals(spine)
    hits, sides = np.empty(len(ring)), np.empty(len(ring), np.bool_)
    for i in range(len(spine)):
        count, turn = 0, normals[i].conjugate()
        for j in range(len(ring)):
            a, b = (ring[j - 1] - spine[i]) * turn, (ring[j] - spine[i]) * turn
            if (a.imag > 0) != (b.imag > 0):
                hit, at = a.real - (b - a).real * a.imag / (b - a).imag, count
                while at and hits[at - 1] > hit:
                    hits[at], sides[at] = hits[at - 1], sides[at - 1]
                    at -= 1
                hits[at], sides[at] = hit, abs((b - a).imag) > _SIDE_COS * abs(b - a)
                count += 1
        nearest = np.inf
        for j in range(0, count - 1, 2):
            if max(hits[j], -hits[j + 1]) < nearest:
                nearest = max(hits[j], -hits[j + 1])
                middles[i] = spine[i] + normals[i] * ((hits[j] + hits[j + 1]) / 2)
                heights[i] = hits[j + 1] - hits[j] if sides[j] and sides[j + 1] else 0.0
    return middles, heights


@kernel
def _smooth(values: Array, known: Flags, order: int, reach: float) -> Array:
    """Whittaker's smoother. Where nothing is known, it goes on as a polynomial below ``order``."""
    count, stiffness = len(values), min(reach ** (2 * order), 1e8) + 1e-3
    difference = (-1.0, 3.0, -3.0, 1.0) if order == 3 else (1.0, -2.0, 1.0, 0.0)
    system, result = np.zeros((count, count)), np.zeros(count, np.complex128)
    for i in range(count):
        if known[i]:
            system[i, i] += 1
            result[i] = values[i] - values[0]
        for a in range(order + 1 if i < count - order else 0):
            for b in range(order + 1):
                system[i + a, i + b] += stiffness * difference[a] * difference[b]
    # It is banded and positive definite, so elimination needs no pivots.
    for i in range(count):
        for a in range(i + 1, min(i + order + 1, count)):
            factor = system[a, i] / system[i, i]
            result[a] -= factor * result[i]
            for b in range(i, min(i + order + 1, count)):
                system[a, b] -= factor * system[i, b]
    for i in range(count - 1, -1, -1):
        for b in range(i + 1, min(i + order + 1, count)):
            result[i] -= system[i, b] * result[b]
        result[i] *= 1 / system[i, i]
    for i in range(count):
        result[i] += values[0]
    return result


@kernel
def _to_the_ends(ring: Array, spine: Array) -> Array:
    """The spine, cut or drawn out to just pass every vertex."""
    normals, walked = _normals(spine), np.zeros(len(spine))
    for i in range(1, len(spine)):
        walked[i] = walked[i - 1] + abs(spine[i] - spine[i - 1])
    first, last = np.inf, -np.inf
    for point in ring:
        nearest = 0
        for i in range(len(spine)):
            if abs(point - spine[i]) < abs(point - spine[nearest]):
                nearest = i
        along = walked[nearest] - ((point - spine[nearest]) * normals[nearest].conjugate()).imag
        first, last = min(first, along), max(last, along)
    return _spaced(spine, len(spine), -first, last - walked[-1])
