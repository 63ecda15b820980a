"""What a photo file says of itself before its pixels: its size, its orientation and its kind."""

import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, NamedTuple

import simplejpeg

from mt_labels.arrays import Size
from mt_labels.errors import InputError
from mt_labels.limits import MAX_PIXELS

from .exif import ORIENTATION_TAG, TURNS
from .files import READ_ERRORS, File, shown

if TYPE_CHECKING:
    import PIL.Image

_PILLOW_LIMIT = threading.Lock()
_TAGS = b"\xff\xe1"
"""Starts a JPEG's EXIF or XMP segment."""


class Header(NamedTuple):
    stored: Size
    orientation: int
    format: str
    plain_jpeg: bool
    """Whether every decoder shows it the same way."""
    transparent: bool

    def size(self, upright: bool) -> Size:
        return TURNS[self.orientation].size(self.stored) if upright else self.stored


def read_header(photo: File) -> Header:
    with reading(photo), photo.open("rb") as stream:
        return parse_header(stream)


def count_pages(photo: File) -> int:
    """The pages of a TIFF, or the frames of an animation. Only the first is ever decoded."""
    with reading(photo), photo.open("rb") as stream, opened(stream) as picture:
        return 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)


def photo_size(photo: File, *, upright: bool = False) -> Size:
    """(height, width) from the header alone; after the EXIF turn if ``upright``."""
    return read_header(photo).size(upright)


def parse_header(stream: IO[bytes]) -> Header:
    header = _untagged_jpeg(stream.read(4096)) or _any_photo(stream)
    height, width = header.stored
    if height * width > MAX_PIXELS:
        raise InputError(f"{width} x {height} is over the limit of 250 megapixels")
    return header


def _untagged_jpeg(start: bytes) -> Header | None:
    """Most photos of a large set are such, and libjpeg takes a tenth of Pillow's time for them."""
    if start.startswith(b"\xff\xd8") and _TAGS not in start:
        with suppress(ValueError):
            height, width, colours, _ = simplejpeg.decode_jpeg_header(start)
            return Header((height, width), 1, "JPEG", colours in ("YCbCr", "Gray"), False)
    return None


def _any_photo(stream: IO[bytes]) -> Header:
    import PIL.Image

    with opened(stream) as photo:
        tag = 1
        # Pillow and OpenCV both turn a TIFF by themselves, whatever they are told.
        if photo.format != "TIFF":
            with suppress(SyntaxError, ValueError, struct.error):  # A broken tag turns nothing.
                # A PNG's own getexif would decode all its pixels to look behind them.
                tag = PIL.Image.Image.getexif(photo).get(ORIENTATION_TAG, 1)
    orientation = int(tag) if tag in TURNS else 1
    format = "JPEG" if photo.format == "MPO" else str(photo.format)
    plain = photo.format == "JPEG" and photo.mode in ("RGB", "L") and orientation == 1
    return Header(photo.size[::-1], orientation, format, plain, photo.has_transparency_data)


@contextmanager
def opened(stream: IO[bytes]) -> Iterator["PIL.Image.Image"]:
    """Without Pillow's own limit on pixels, which is lower than ours."""
    import PIL.Image

    with _PILLOW_LIMIT, warnings.catch_warnings(action="ignore"):
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            yield PIL.Image.open(stream)
        except PIL.UnidentifiedImageError:
            raise InputError("not a photo, or damaged; replace it") from None
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit


@contextmanager
def reading(photo: File | None) -> Iterator[None]:
    """Turns whatever goes wrong with a photo into a message that starts with its path."""
    try:
        yield
        return
    except InputError as error:
        cause = str(error)
    except (FileNotFoundError, KeyError):
        cause = "no such photo"
    except IsADirectoryError:
        cause = "this is a folder; name one photo"
    except (*READ_ERRORS, SyntaxError, ValueError) as error:
        cause = f"cannot read the photo ({error}); replace it"
    raise InputError(cause if photo is None else f"{shown(photo)}: {cause}") from None
