"""What is kept of each photo to tell its copies by."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from mt_labels.arrays import Array, Image, Size
from mt_labels.errors import InputError
from mt_labels.io.files import File, shown
from mt_labels.io.images import fit_size, read_image, read_photo_bytes, thumbnail

_DETAIL = 1024
"""The short side at which files are compared."""


class Print(NamedTuple):
    name: str
    digest: bytes
    thumbnail: Array
    """Of the upright picture."""
    orientation: int
    size: Size
    """Of the original, upright."""
    picture: Callable[[], Image]
    """The upright picture, at any size that shows its text."""


def print_of_file(name: str, photo: File) -> Print:
    data = read_photo_bytes(photo)
    try:
        header, cells = thumbnail(data)
    except InputError as error:
        raise InputError(f"{shown(photo)}: {error}") from None
    size = header.size(upright=True)
    digest = hashlib.sha256(data).digest()
    return Print(name, digest, cells, header.orientation, size, partial(_picture, photo, size))


def _picture(photo: File, size: Size) -> Image:
    return read_image(
        photo, upright=True, size=fit_size(size, _DETAIL) if min(size) > _DETAIL else size
    )
