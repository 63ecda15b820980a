"""The picture that a notebook shows for a sample."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from mt_labels.arrays import Flags, Floats, Image, Size
from mt_labels.errors import InputError
from mt_labels.io.files import File
from mt_labels.io.images import encode_image, photo_size, read_image, rescale, resize
from mt_labels.limits import MAX_COORDINATE

from .draw import GREY, draw_polygons

_LONG_SIDE = 900
_MOST_TAGS = 60
_NO_PHOTO = (51, 65, 85)


def preview(
    photo: File | Image | None,
    upright: bool,
    size: Size | None,
    polygons: Sequence[Floats],
    texts: Sequence[str],
    ignore: Flags,
) -> bytes:
    """A PNG of the outlines on the photo, or on a plain ground where that cannot be read."""
    image = photo if isinstance(photo, np.ndarray) else None
    if photo is not None and not isinstance(photo, np.ndarray):
        with suppress(InputError):
            size = size or photo_size(photo, upright=upright)
            image = read_image(photo, upright=upright, size=_shown(size))
    size = size or _extent(polygons)
    shown = _shown(size)
    image = np.full((*shown, 3), _NO_PHOTO, np.uint8) if image is None else resize(image, shown)
    placed = rescale(polygons, size, shown)
    cared = np.flatnonzero(~ignore).tolist()
    tags = [texts[row] for row in cared] if len(cared) <= _MOST_TAGS else []
    image = draw_polygons(image, [placed[row] for row in np.flatnonzero(ignore)], color=GREY)
    return encode_image(draw_polygons(image, [placed[row] for row in cared], labels=tags))


def _shown(size: Size) -> Size:
    scale = min(_LONG_SIDE / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _extent(polygons: Sequence[Floats]) -> Size:
    points = np.concatenate([np.full((1, 2), 64), *polygons])
    width, height = points[(np.abs(points) <= MAX_COORDINATE).all(axis=1)].max(axis=0) * 1.05
    return round(height), round(width)
