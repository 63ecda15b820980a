"""The ribbon that an outline stands for, from its shape alone: vertex order proves nothing.

The rungs stand square on a smooth spine. Joining the top edge's vertices to the bottom edge's
would shear the letters, since people do not place them opposite one another.
"""

from functools import cache

import cv2
import numpy as np

from mt_labels.arrays import Array, Floats

from .rectangles import turned_rectangles
from .ribbon import Ribbon
from .spine import middle_line, walk

_ROUNDS = 3
_STIFFNESS = 0.6
"""Wiggles in the spine that are shorter than about this many heights are smoothed away."""
_BEND_PAYS = 0.95
"""A bent ribbon must hold the outline in less than this share of a straight one's area."""
_SIDE_COS = 0.7
_SQUARE = 2.5
"""Text in a shape that is less than this many times as long as high may run across it."""


def ribbons_of(polygon: Floats, aspect: float | None = None) -> list[Ribbon]:
    """The ways that an outline with some area may read, the likeliest first.

    Text mostly runs to the right, or else down, and along the outline's length. ``aspect`` is the
    length over the height that its text would have, where that is known.
    """
    ring = _canonical(polygon)
    [corners] = turned_rectangles([ring])
    box = Ribbon.of_corners(corners)
    box = box if box.aspect >= 1 else box.crosswise()
    shapes = [fit_ribbon(ring, box)]
    if shapes[0].aspect < (_SQUARE if aspect is None else np.inf) and box.aspect < 4 * _SQUARE:
        shapes.append(_along(ring, box.crosswise()))
    ways = [way for shape in shapes for way in (shape, shape.reversed())]
    return sorted(ways, key=lambda way: -_likelihood(way, aspect))


def fit_ribbon(ring: Floats, box: Ribbon) -> Ribbon:
    """The ribbon along an outline's length. ``box`` is its least rectangle, read lengthwise."""
    straight = _along(ring, box)
    area = cv2.contourArea((ring - ring[0]).astype(np.float32))
    if len(ring) <= 4 or area > 0.8 * box.length * box.height:
        return straight
    bent = _follow(ring, middle_line(ring))
    return bent if bent and _cost(bent, ring) < 0.9 * _cost(straight, ring) else straight


def _along(ring: Floats, box: Ribbon) -> Ribbon:
    if len(ring) == 4 and cv2.isContourConvex((ring - ring[0]).astype(np.float32)):
        # Four corners are the text's own, so its slant and perspective go too.
        quads = [Ribbon.of_corners(np.roll(ring, -start, 0)) for start in range(4)]
        way = box.middle[1] - box.middle[0]
        return max(quads, key=lambda quad: float((quad.middle[1] - quad.middle[0]) @ way))
    fitted = _follow(ring, box.middle)
    return fitted if fitted and _cost(fitted, ring) < _BEND_PAYS * _cost(box, ring) else box


def _likelihood(way: Ribbon, aspect: float | None) -> float:
    angle = np.radians(way.angle)
    lean = 1.5 * np.cos(angle) + 0.1 * np.sin(angle)
    # Text on an arc more often stands on its outside, which decides where it is steep.
    (x0, y0), (x1, y1) = way.middle[1] - way.middle[0], way.middle[-1] - way.middle[-2]
    lean += 0.3 * np.tanh(3 * np.arctan2(x0 * y1 - y0 * x1, x0 * x1 + y0 * y1))
    shape = np.log(max(way.aspect, 1e-9))
    if aspect is None:
        return float(lean + 1.2 * min(shape, 0))
    return float(lean - 1.2 * abs(shape - np.log(aspect)))


def _canonical(polygon: Floats) -> Floats:
    """Clockwise from the leftmost vertex, so that rounding too is the same for every order."""
    ring = polygon[(polygon != np.roll(polygon, 1, 0)).any(1)]
    x, y = (ring - ring.min(0)).T
    ring = ring if x @ np.roll(y, -1) >= y @ np.roll(x, -1) else ring[::-1]
    return np.roll(ring, -np.lexsort(ring.T[::-1])[0], 0)


def _cost(ribbon: Ribbon, ring: Floats) -> float:
    """The ribbon's area, and much more for a vertex that it leaves out."""
    edge = (ribbon.edge - ring[0]).astype(np.float32)
    points = (ring - ring[0])[:: len(ring) // 24 + 1].tolist()
    outside = -min(cv2.pointPolygonTest(edge, point, True) for point in points)
    return ribbon.length * (ribbon.height + 2 * max(outside - 0.15 * ribbon.height, 0))


def _follow(ring: Floats, line: Floats) -> Ribbon | None:
    """Moves a rough spine to the middle of the outline. None if the outline has no two sides."""
    points, spine = ring @ (1, 1j), line @ (1, 1j)
    length = walk(line)[-1]
    height = cv2.contourArea((ring - ring[0]).astype(np.float32)) / max(length, 1e-9)
    if not height > 1e-6:
        return None
    count = int(np.clip(4 * length / height, 12, 64))
    spine = _spaced(spine, count)
    spine = _smooth(spine, np.ones(count), 3, _STIFFNESS * height * count / length)
    for _ in range(_ROUNDS):
        spine = _spaced(spine, count)
        normals = _normals(spine)
        above, below, sided = _cross_sections(points, spine, normals)
        sided &= below - above > 1e-3 * height
        if sided.sum() < 4:
            return None
        height = float(np.median((below - above)[sided]))
        reach = _STIFFNESS * height / max(abs(spine[1] - spine[0]), 1e-9)
        spine = _smooth(spine + normals * (above + below) / 2, sided * 1.0, 3, reach)
        heights = _smooth(below - above, sided * 1.0, 2, 4 * reach).clip(0.4 * height, 2.5 * height)
        spine = _to_the_ends(points, spine)
    down = _normals(spine) * heights / 2
    # In perspective, the letters that are lower are narrower too.
    walked = np.append(0, (abs(np.diff(spine)) / (heights[1:] + heights[:-1])).cumsum())
    stops = np.linspace(0, walked[-1], count)
    top, bottom = (np.interp(stops, walked, side) for side in (spine - down, spine + down))
    return Ribbon(_pairs(top), _pairs(bottom)) if walked[-1] > 0 else None


def _pairs(points: Array) -> Floats:
    return np.column_stack([points.real, points.imag])


def _spaced(line: Array, count: int, before: float = 0, after: float = 0) -> Array:
    """Evenly spaced points on a line of complex points that is longer at each end by so much."""
    walked = np.append(0, abs(np.diff(line)).cumsum())
    first, last = _unit(line[1] - line[0]), _unit(line[-1] - line[-2])
    stops = np.linspace(-before, walked[-1] + after, count)
    beyond = first * np.minimum(stops, 0) + last * np.maximum(stops - walked[-1], 0)
    return np.interp(stops, walked, line) + beyond


def _unit(steps: Array) -> Array:
    return steps / np.maximum(abs(steps), 1e-12)


def _normals(spine: Array) -> Array:
    return 1j * _unit(np.gradient(spine, edge_order=2))


def _cross_sections(ring: Array, spine: Array, normals: Array) -> tuple[Array, Array, Array]:
    """Where each normal leaves the outline each way, and whether through its sides, not its ends."""
    start = (ring - spine[:, None]) / normals[:, None]
    step = np.roll(start, -1, 1) - start
    crosses = (start.imag > 0) != (start.imag + step.imag > 0)
    rise = np.where(crosses, step.imag, 1)
    hits = np.where(crosses, start.real - step.real * start.imag / rise, np.inf)
    order, rows = np.argsort(hits, 1)[:, : len(ring) // 2 * 2], np.arange(len(spine))[:, None]
    spans = hits[rows, order].reshape(len(spine), -1, 2)
    nearest = np.maximum(spans[..., 0], -spans[..., 1]).argmin(1)
    edges = order[rows, 2 * nearest[:, None] + (0, 1)]
    sided = (crosses[rows, edges] & (abs(_unit(step[rows, edges]).imag) > _SIDE_COS)).all(1)
    above, below = np.where(sided[:, None], hits[rows, edges], 0).T
    return above, below, sided


def _smooth(values: Array, weights: Array, order: int, reach: float) -> Array:
    """Whittaker's smoother. Where the weights are 0, it goes on as a polynomial below ``order``."""
    stiffness = min(reach ** (2 * order), 1e8) + 1e-3
    mean = values.mean()
    system = np.diag(weights) + stiffness * _roughness(len(values), order)
    return np.linalg.solve(system, weights * (values - mean)) + mean


@cache
def _roughness(count: int, order: int) -> Floats:
    differences = np.diff(np.eye(count), order, axis=0)
    return differences.T @ differences


def _to_the_ends(ring: Array, spine: Array) -> Array:
    """The spine, cut or drawn out to just pass every vertex."""
    walked = np.append(0, abs(np.diff(spine)).cumsum())
    nearest = abs(ring[:, None] - spine).argmin(1)
    along = walked[nearest] - ((ring - spine[nearest]) * _normals(spine)[nearest].conj()).imag
    return _spaced(spine, len(spine), -along.min(), along.max() - walked[-1])
