"""Photos and crops for the page. They are encoded anew, so no EXIF tag turns them or leaks."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mt_labels.arrays import Floats, Image, Polygons, Size
from mt_labels.errors import InputError
from mt_labels.frames import with_header
from mt_labels.geometry.ragged import pack
from mt_labels.io.images import encode_image, read_image, resize
from mt_labels.limits import MAX_COORDINATE
from mt_labels.sample import Sample
from mt_labels.sample_files import photo_of
from mt_labels.sources.review.labels import Points

Window = tuple[int, int, int, int]
"""Left, top, right and bottom in the labels' frame."""
LONGEST_SIDE = 6000
_SHAPE = np.array([2.0, 1.0])


class Pictures:
    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self.size = lru_cache(4096)(self._size)
        self.pixels = lru_cache(4)(self._pixels)
        self._boxes = lru_cache(64)(lambda row: boxes_of(list(samples[row].polygons)))

    def rows_in(self, row: int, window: Window) -> list[int]:
        """The source's labels that may show in the window."""
        return meeting(self._boxes(row), window)

    def whole(self, row: int, longest: int) -> bytes:
        sample, size = self._samples[row], self.frame(row)
        image = read_image(photo_of(sample), upright=sample.upright, size=_within(size, longest))
        return encode_image(image, ".jpg", quality=92 if longest > 1000 else 80)

    def crop(self, row: int, window: Window, longest: int) -> bytes:
        left, top, right, bottom = np.clip(window, 0, None).tolist()
        piece = self.pixels(row)[top:bottom, left:right]
        if not piece.size:
            raise InputError("that part lies outside the photo")
        return encode_image(resize(piece, _within(piece.shape[:2], longest)), ".jpg", quality=92)

    def frame(self, row: int) -> Size:
        """The photo's size, or where nothing tells it, one that holds the labels."""
        if size := self.size(row):
            return size
        points = drawable(np.concatenate([[(64, 64)], *self._samples[row].polygons]).tolist())
        width, height = np.ceil(np.max(points, axis=0) * 1.05).astype(int).tolist()
        return height, width

    def _size(self, row: int) -> Size | None:
        sample = self._samples[row]
        return sample.size or with_header(sample).size

    def _pixels(self, row: int) -> Image:
        """At the size that the labels state, if they do."""
        sample = self._samples[row]
        return read_image(photo_of(sample), upright=sample.upright, size=sample.size)


def drawable(polygon: Points) -> Points:
    """Without the points that JSON cannot carry."""
    return [[x, y] for x, y in polygon if abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE]


def boxes_of(polygons: Polygons) -> Floats:
    """(N, 4) left, top, right and bottom; NaN for an outline without points."""
    points, offsets = pack(polygons)
    boxes, filled = np.full((len(polygons), 4), np.nan), np.diff(offsets) > 0
    if filled.any():
        starts = offsets[:-1][filled]
        boxes[filled] = np.c_[np.fmin.reduceat(points, starts), np.fmax.reduceat(points, starts)]
    return boxes


def meeting(boxes: Floats, window: Window) -> list[int]:
    meet = (boxes[:, :2] <= window[2:]) & (boxes[:, 2:] >= window[:2])
    return np.flatnonzero(meet.all(axis=1)).tolist()


def window_on(outlines: Sequence[Points], size: Size, least_height: float) -> Window:
    """Twice as wide as high, around the outlines and some of what is beside them."""
    corner = np.array(size[::-1], float)
    points = np.array([point for outline in outlines for point in outline]).reshape(-1, 2)
    if not len(points):
        return 0, 0, size[1], size[0]
    # A label far outside is shown with the nearest part of the photo.
    points = np.vstack([points, points.mean(axis=0).clip(0, corner)])
    low, high = points.min(axis=0), points.max(axis=0)
    extent = (high - low) * 1.15 + 2 * min((high - low).min(), corner.max() / 12)
    reach = _SHAPE * max((extent / _SHAPE).max(), min(corner.min() / 5, least_height)) / 2
    middle = (low + high) / 2
    left, top, right, bottom = np.r_[middle - reach, middle + reach].round().astype(int).tolist()
    return left, top, right, bottom


def _within(size: Sequence[int], longest: int) -> Size:
    scale = min(1, longest / max(size))
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
