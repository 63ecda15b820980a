"""Exact rasters: a pixel belongs to a shape when its centre does.

Shapes are rasterised to spans: (S, 3) rows of y, first x and last x + 1, in reading order.
"""

import math

import numpy as np

from mt_labels.arrays import Array, Floats, Ints, Polygons, Size
from mt_labels.errors import InputError
from mt_labels.limits import MAX_PIXELS
from mt_labels.runtime.jit import kernel, unsigned, variable

from .ragged import pack_finite
from .rings import bounds, sort_part


def fill_polygons(polygons: Polygons, size: Size) -> Array:
    """An (H, W) uint8 mask that is 1 in any of the polygons.

    A centre exactly on a left or top edge is inside, and on a right or bottom edge outside, so
    polygons that share an edge share no pixel.

    >>> int(fill_polygons([[(0, 0), (100, 0), (100, 20), (0, 20)]], (50, 200)).sum())
    2000
    """
    mask = np.zeros(checked_size(size), np.uint8)
    _fill_all(*pack_finite(polygons), mask)
    return mask


def checked_size(size: Size) -> Size:
    try:
        height, width = map(int, size)
    except (TypeError, ValueError, OverflowError):
        height = width = 0
    if min(height, width) < 1 or (height, width) != tuple(size):
        raise InputError(f"size must be (height, width) in whole pixels, not {size}")
    if height * width > MAX_PIXELS:
        raise InputError(f"size {height} x {width} is over the limit of 250 megapixels")
    return height, width


@kernel
def _fill_all(points: Floats, offsets: Ints, mask: Array) -> None:
    for i in range(len(offsets) - 1):
        paint(mask, spans_inside(points[offsets[i] : offsets[i + 1]], mask.shape), variable(1))


@kernel
def spans_inside(ring: Floats, size: Size) -> Ints:
    """The pixels that the ring winds around, in either direction."""
    return _scan(ring, size, variable(-1))


@kernel
def spans_clockwise(ring: Floats, size: Size) -> Ints:
    """The pixels that the ring winds around clockwise: the true shape of a raw offset ring."""
    return _scan(ring, size, variable(-(2**62)))


@kernel
def _pixel(coordinate: float, limit: int) -> int:
    """The first pixel whose centre is at or past the coordinate, within 0 to limit."""
    return math.ceil(min(max(coordinate - 0.5, 0.0), limit))


@kernel
def _scan(ring: Floats, size: Size, negative_from: int) -> Ints:
    height, width = size
    _, low, _, high = bounds(ring)
    top = _pixel(low, height)
    rows = max(_pixel(high, height) - top, 0)
    # Count each row's crossings, so that edges can be walked one by one into a single array.
    ends = np.zeros(rows + 1, np.int64)
    for i in range(len(ring)):
        a, b = _pixel(ring[i - 1, 1], height) - top, _pixel(ring[i, 1], height) - top
        ends[min(a, b)] += 1
        ends[max(a, b)] -= 1
    active = total = 0
    for row in range(rows):
        active += ends[row]
        ends[row] = total
        total += active
    crossings = np.empty(total, np.int64)
    for i in range(len(ring)):
        upward = ring[i, 1] < ring[i - 1, 1]
        a, b = (i, i - 1) if upward else (i - 1, i)
        x, y, dx, dy = ring[a, 0], ring[a, 1], ring[b, 0] - ring[a, 0], ring[b, 1] - ring[a, 1]
        for row in range(_pixel(y, height), _pixel(ring[b, 1], height)):
            slot = unsigned(row - top)
            crossings[unsigned(ends[slot])] = (
                2 * _pixel(x + (row + 0.5 - y) * dx / dy, width) + upward
            )
            ends[slot] += 1
    spans = np.empty((total // 2, 3), np.int64)
    count = start = variable(0)
    for row in range(rows):
        stop = ends[row]
        if stop - start == 2:
            a, b = crossings[unsigned(start)], crossings[unsigned(start + 1)]
            crossings[unsigned(start)], crossings[unsigned(start + 1)] = min(a, b), max(a, b)
        else:
            sort_part(crossings, start, stop)
        winding, left, open_end = 0, 0, -1
        for i in range(unsigned(start), unsigned(stop)):
            crossing = crossings[i]
            right = crossing >> 1
            if (winding > 0 or winding <= negative_from) and right > left:
                if left != open_end:
                    spans[unsigned(count), 0], spans[unsigned(count), 1] = row + top, left
                    count += 1
                spans[unsigned(count - 1), 2] = open_end = right
            winding += 2 * (crossing & 1) - 1
            left = right
        start = stop
    return spans[:count]


@kernel
def paint(mask: Array, spans: Ints, value: int) -> None:
    for i in range(len(spans)):
        y = unsigned(spans[i, 0])
        for x in range(unsigned(spans[i, 1]), unsigned(spans[i, 2])):
            mask[y, x] = value


@kernel
def count_pixels(spans: Ints) -> int:
    total = 0
    for i in range(len(spans)):
        total += spans[i, 2] - spans[i, 1]
    return total


@kernel
def label_spans(spans: Ints) -> tuple[Ints, int]:
    """Each span's 8-connected component, numbered in reading order, and their count."""
    labels = np.empty(len(spans), np.int64)
    above = 0
    for i in range(len(spans)):
        labels[i] = i
        y, left, right = spans[i, 0] - 1, spans[i, 1], spans[i, 2]
        while spans[above, 0] < y or (spans[above, 0] == y and spans[above, 2] < left):
            above += 1
        j, root = above, i
        while spans[j, 0] == y and spans[j, 1] <= right:
            other = j
            while labels[other] != other:
                labels[other] = labels[labels[other]]
                other = labels[other]
            labels[max(root, other)] = root = min(root, other)
            j += 1
    count = 0
    for i in range(len(spans)):  # A parent always comes before its child, so it is numbered.
        if labels[i] == i:
            labels[i] = count
            count += 1
        else:
            labels[i] = labels[labels[i]]
    return labels, count


@kernel
def pool(mask: Array, stride: int, shares: Array) -> None:
    """Write into ``shares`` the covered share of each stride x stride cell of a 0/1 mask."""
    width = mask.shape[1]
    columns, windows = np.zeros(width + stride, np.uint16), np.empty(width, np.uint16)
    table = np.empty(stride * stride + 1, np.float32)
    for count in range(len(table)):
        table[count] = count / (stride * stride)
    # Sums are taken at every x, not only at the cells', since whole rows are added at once.
    for i in range(shares.shape[0]):
        for x in range(width):
            columns[x] = windows[x] = 0
        for y in range(unsigned(i * stride), unsigned((i + 1) * stride)):
            for x in range(width):
                columns[x] += mask[y, x]
        varies = np.uint16(0)
        for x in range(width):
            varies = np.uint16(varies | (columns[x] ^ columns[0]))
        if not varies:
            for j in range(shares.shape[1]):
                shares[i, j] = table[columns[0] * stride]
            continue
        for shift in range(stride):
            for x in range(width):
                windows[x] += columns[unsigned(x + shift)]
        for j in range(shares.shape[1]):
            shares[i, j] = table[windows[unsigned(j * stride)]]
