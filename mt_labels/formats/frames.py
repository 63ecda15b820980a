"""Moving labels between a photo's stored pixels and its EXIF-turned picture."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..files import File
from ..geometry.ragged import pack, unpack
from ..sample import Sample
from .record import lazy_polygons

# Per EXIF orientation: mirror the stored x, mirror the stored y, then swap the axes.
_STEPS = {
    2: (True, False, False),
    3: (True, True, False),
    4: (False, True, False),
    5: (False, False, True),
    6: (False, True, True),
    7: (True, True, True),
    8: (True, False, True),
}


def reframe(sample: Sample, upright: bool, photo: File | None = None) -> Sample:
    """The sample on the upright picture, or on the stored pixels.

    ``photo`` stands in for the sample's own. Without a readable one the sample comes back as it is.
    """
    photo = photo or sample.image_path
    if sample.upright == upright or photo is None:
        return sample
    from ..images import photo_orientation, photo_size

    try:
        height, width = sample.size or photo_size(photo, upright=sample.upright)
        orientation = photo_orientation(photo)
    except InputError:
        return sample
    if orientation not in _STEPS:
        return replace(sample, upright=upright)
    *mirrored, swap = _STEPS[orientation]
    axes = slice(None, None, -1 if swap else 1)
    stored = (width, height) if upright else (width, height)[axes]

    def move(points: Floats) -> Floats:
        points = points if upright else points[:, axes]
        points = np.where(mirrored, np.subtract(stored, points), points)
        return points[:, axes].copy() if upright else points

    size = (width, height) if swap else (height, width)
    return replace(map_polygons(sample, move), size=size, upright=upright)


def map_polygons(sample: Sample, change: Callable[[Floats], Floats]) -> Sample:
    """The sample with ``change`` applied to the points of its words and of its characters."""

    points, offsets = pack(sample.polygons)
    sample = replace(sample, polygons=unpack(change(points), offsets))
    if not sample.characters:
        return sample
    points, offsets = pack(list(sample.characters.polygons))
    polygons = lazy_polygons(change(points), offsets)
    return replace(sample, characters=replace(sample.characters, polygons=polygons))
