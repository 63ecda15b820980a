"""The area that two lists of polygons share, pair by pair, at a cost linear in the pairs that meet.

A polygon is the signed sum of the strips under its edges, so the area that two polygons share is a
sum over pairs of edges. Nothing is clipped, and so shared edges and vertices need no special care.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike

from mt_labels.arrays import Array, Flags, Floats, Ints, Polygons
from mt_labels.errors import InputError
from mt_labels.limits import MAX_PAIRS
from mt_labels.runtime.jit import kernel

from .ragged import pack

# Rounding keeps a share of exactly one half from landing on either side of a threshold.
_DECIMALS = 9
_PAIRS_EACH = 20


class CrowdedError(InputError):
    """So many polygons lie on one another that their pairs would fill the memory."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row
        """One of them, in the first list."""

    def __str__(self) -> str:
        return (
            f"over the limit of {MAX_PAIRS:,} pairs of outlines that lie on one another; remove "
            "the repeats"
        )


@dataclass(frozen=True, eq=False)
class Overlaps:
    """The pairs that share some area, sorted by ``first`` and then by ``second``."""

    first: Ints
    """(K,) index in the first list."""
    second: Ints
    areas: Floats
    """(K,) area of each pair's intersection."""
    first_areas: Floats
    """(N,) area of every polygon of the first list, paired or not."""
    second_areas: Floats

    @property
    def iou(self) -> Floats:
        """(K,) intersection over union."""
        total = self.first_areas[self.first] + self.second_areas[self.second]
        return (self.areas / (total - self.areas)).round(_DECIMALS)

    @property
    def first_share(self) -> Floats:
        """(K,) how much of the first polygon lies in the second."""
        return (self.areas / self.first_areas[self.first]).round(_DECIMALS)

    @property
    def second_share(self) -> Floats:
        """(K,) how much of the second polygon lies in the first."""
        return (self.areas / self.second_areas[self.second]).round(_DECIMALS)

    def select(self, pairs: Flags | Ints) -> "Overlaps":
        """Only these pairs."""
        kept = self.first[pairs], self.second[pairs], self.areas[pairs]
        return Overlaps(*kept, self.first_areas, self.second_areas)


def overlaps(
    first: Polygons, second: Polygons, *, groups: tuple[ArrayLike, ArrayLike] | None = None
) -> Overlaps:
    """Every pair of a polygon of ``first`` and one of ``second`` that share area.

    Outlines may run either way round but must not cross themselves: repair them first. A polygon
    with no area, or with a coordinate that is not finite, has area 0 and meets nothing. ``groups``
    gives each polygon of both lists a number, such as its photo's, and only equal numbers pair.

    >>> square = np.array([[0, 0], [2, 0], [2, 2], [0, 2]])
    >>> found = overlaps([square], [square + 5, square + [1, 0]])
    >>> found.second, found.areas
    (array([1]), array([2.]))
    """
    a, b = pack(first), pack(second)
    (a_boxes, a_areas), (b_boxes, b_areas) = _measure(*a), _measure(*b)
    if groups is not None:
        # Side by side along x, all groups fit in one spatial index.
        span = 4 * max(np.abs(a_boxes).max(initial=1), np.abs(b_boxes).max(initial=1))
        for boxes, numbers in zip((a_boxes, b_boxes), groups, strict=True):
            boxes[:, :, 0] += span * np.asarray(numbers).reshape(-1, 1)
    rows, columns = np.flatnonzero(a_areas), np.flatnonzero(b_areas)
    # The index reads only bounds, and a box's diagonal is the cheapest shape that has them.
    tree = shapely.STRtree(shapely.linestrings(b_boxes[columns]))
    rivals = len(columns)
    if groups is not None and len(rows) * rivals > MAX_PAIRS:
        rivals = np.unique(groups[1], return_counts=True)[1].max()
    near = _meeting(tree, shapely.linestrings(a_boxes[rows]), rivals, rows)
    near = near[:, np.argsort(near[0] * len(columns) + near[1], kind="stable")]
    i, j = rows[near[0]], columns[near[1]]
    shared = _shared_areas(*a, *b, i, j) * np.sign(a_areas[i] * b_areas[j])
    a_areas, b_areas = np.abs(a_areas), np.abs(b_areas)
    smaller = np.minimum(a_areas[i], b_areas[j])
    found = Overlaps(i, j, np.minimum(shared, smaller), a_areas, b_areas)
    return found.select(shared > smaller * 10.0**-_DECIMALS)


def _meeting(tree: shapely.STRtree, boxes: Array, rivals: int, rows: Ints) -> Ints:
    """(2, K) pairs of boxes that meet, in bounded memory. A box can meet at most ``rivals``."""
    step, found = max(MAX_PAIRS // max(rivals, 1), 1), [np.zeros((2, 0), np.int64)]
    if step >= len(boxes):
        return tree.query(boxes)
    room = MAX_PAIRS + _PAIRS_EACH * len(boxes)
    for start in range(0, len(boxes), step):
        found.append(near := tree.query(boxes[start : start + step]))
        near[0] += start
        if (room := room - near.shape[1]) < 0:
            raise CrowdedError(rows[np.bincount(near[0]).argmax()])
    return np.hstack(found)


@kernel
def _measure(points: Floats, offsets: Ints) -> tuple[Floats, Floats]:
    """(N, 2, 2) least and greatest corners, and signed areas; zeros for an unusable polygon."""
    boxes = np.zeros((len(offsets) - 1, 2, 2))
    areas = np.zeros(len(offsets) - 1)
    for n in range(len(areas)):
        start, stop = offsets[n], offsets[n + 1]
        left, top, right, bottom, twice = np.inf, np.inf, -np.inf, -np.inf, 0.0
        for k in range(start, stop):
            x, y, last = points[k, 0], points[k, 1], k - 1 if k > start else stop - 1
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
            twice += (x - points[last, 0]) * (y + points[last, 1] - 2 * points[start, 1])
        if stop - start > 2 and np.isfinite(twice):
            boxes[n, 0, 0], boxes[n, 0, 1] = left, top
            boxes[n, 1, 0], boxes[n, 1, 1] = right, bottom
            areas[n] = twice / 2
    return boxes, areas


@kernel
def _shared_areas(
    a: Floats, a_offsets: Ints, b: Floats, b_offsets: Ints, rows: Ints, columns: Ints
) -> Floats:
    """Each pair's intersection, times the signs of the two polygons' areas."""
    shared = np.zeros(len(rows))
    for pair in range(len(rows)):
        a_start, a_stop = a_offsets[rows[pair]], a_offsets[rows[pair] + 1]
        b_start, b_stop = b_offsets[columns[pair]], b_offsets[columns[pair] + 1]
        # Runs of edges are passed over together, so that long outlines do not cost n x m.
        run = int(np.sqrt(a_stop - a_start)) + 2
        for low in range(a_start, a_stop, run):
            high = min(low + run, a_stop)
            left = right = a[high if high < a_stop else a_start, 0]
            for i in range(low, high):
                left, right = min(left, a[i, 0]), max(right, a[i, 0])
            for j in range(b_start, b_stop):
                k = j + 1 if j + 1 < b_stop else b_start
                other = b[j, 0], b[j, 1], b[k, 0], b[k, 1]
                if min(other[0], other[2]) < right and max(other[0], other[2]) > left:
                    for i in range(low, high):
                        k = i + 1 if i + 1 < a_stop else a_start
                        shared[pair] -= _between((a[i, 0], a[i, 1], a[k, 0], a[k, 1]), other) / 2
    return shared


@kernel
def _between(
    one: tuple[float, float, float, float], other: tuple[float, float, float, float]
) -> float:
    """The area between two edges where both span x; negative if they run opposite ways."""
    ax, ay, bx, by = one
    cx, cy, dx, dy = other
    left, right = max(min(ax, bx), min(cx, dx)), min(max(ax, bx), max(cx, dx))
    if left >= right:
        return 0.0
    slope, other_slope = (by - ay) / (bx - ax), (dy - cy) / (dx - cx)
    start = ay - cy + slope * (left - ax) - other_slope * (left - cx)
    end = ay - cy + slope * (right - ax) - other_slope * (right - cx)
    height = abs(start) + abs(end)
    if start * end < 0:
        height = (start * start + end * end) / height
    return (right - left) * height * (0.5 if (ax < bx) == (cx < dx) else -0.5)
