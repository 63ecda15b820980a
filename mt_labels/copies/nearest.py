"""Each thumbnail's nearest among many others, at a cost that grows about linearly.

Filled copies of one form are all close together, so a fixed grid or hash would put them into one
bucket. Cutting along the line between two of the points adapts to whatever they differ in.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from mt_labels.arrays import Array, Ints

_DIMENSIONS = 128
_LEAF_PAIRS = 2**17
"""Up to so many pairs, all are compared."""
_EXACT_PAIRS = 2**26
_TREES = 12


def embed(thumbnails: list[Array]) -> Array:
    """Short vectors whose distances are about those of the thumbnails, brightness apart."""
    cells = thumbnails[0].size
    blocks = (np.stack(thumbnails[at : at + 4096]) for at in range(0, len(thumbnails), 4096))
    return np.concatenate([block.reshape(-1, cells) @ _directions(cells) for block in blocks])


@cache
def _directions(cells: int) -> Array:
    directions = np.random.default_rng(0).standard_normal((cells, _DIMENSIONS), np.float32)
    return directions - directions.mean(axis=0)


def nearest(queries: Array, points: Array, count: int) -> Ints:
    """(Q, count) rows of ``points``, nearest first, and -1 where fewer were met."""
    rows = np.full((len(queries), count), -1)
    distances = np.full(rows.shape, np.inf, np.float32)
    for own, others in _groups(queries, points):
        # Centred, since float32 would lose the small differences between large vectors.
        a, b = queries[own] - points[others[0]], points[others] - points[others[0]]
        gaps = (a * a).sum(1)[:, None] - 2 * a @ b.T + (b * b).sum(1)
        best = gaps.argpartition(min(count, len(others)) - 1, axis=1)[:, :count]
        found, gaps = others[best], np.take_along_axis(gaps, best, 1)
        gaps[(found[:, :, None] == rows[own][:, None]).any(axis=2)] = np.inf
        found, gaps = np.hstack([rows[own], found]), np.hstack([distances[own], gaps])
        order = gaps.argsort(axis=1, kind="stable")[:, :count]
        rows[own], distances[own] = (np.take_along_axis(x, order, 1) for x in (found, gaps))
    return rows


def _groups(queries: Array, points: Array) -> Iterator[tuple[Ints, Ints]]:
    """Sets of queries and of points to compare in full."""
    every, others = np.arange(len(queries)), np.arange(len(points))
    if len(queries) * len(points) <= _EXACT_PAIRS:
        step = max(8 * _LEAF_PAIRS // len(points), 1)
        yield from ((every[at : at + step], others) for at in range(0, len(every), step))
        return
    random = np.random.default_rng(0)
    pending = [(every, others)] * _TREES
    while pending:
        own, near = pending.pop()
        if len(own) * len(near) <= _LEAF_PAIRS or len(near) < 2:
            yield from [(own, near)] if len(own) else []
            continue
        first, second = points[random.choice(near, 2, replace=False)]
        along = (points[near] - first) @ (second - first)
        order, half = along.argsort(), len(near) // 2
        middle = along[order[half - 1 : half + 1]].mean()
        beyond = (queries[own] - first) @ (second - first) > middle
        pending += [(own[~beyond], near[order[:half]]), (own[beyond], near[order[half:]])]
