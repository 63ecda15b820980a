"""Photos: sizes from headers, decoding, resizing and encoding."""

import io
import struct
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import cv2
import numpy as np
import PIL.Image

from mt_labels.arrays import Array, Floats, Image, Size
from mt_labels.errors import InputError
from mt_labels.limits import MAX_PIXELS

from .exif import ORIENTATION_TAG, TURNS
from .files import READ_ERRORS, File, shown
from .jpeg import without_metadata

_REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}
_MAX_JPEG_SIDE = 65_500
_PILLOW_LIMIT = threading.Lock()
THUMBNAIL_SIDE = 32


class Header(NamedTuple):
    stored: Size
    orientation: int
    plain_jpeg: bool
    """Whether every decoder shows it the same way."""

    def size(self, upright: bool) -> Size:
        return TURNS[self.orientation].size(self.stored) if upright else self.stored


class Fitted(NamedTuple):
    """A photo as a cache keeps it."""

    jpeg: bytes
    """With no metadata, so with no place, date or owner."""
    original: Size
    size: Size
    orientation: int
    thumbnail: Array


def read_header(photo: File) -> Header:
    with _reading(photo), photo.open("rb") as stream:
        return _header(stream)


def photo_size(photo: File, *, upright: bool = False) -> Size:
    """(height, width) from the header alone; after the EXIF turn if ``upright``."""
    return read_header(photo).size(upright)


def read_photo_bytes(photo: File) -> bytes:
    with _reading(photo):
        return photo.read_bytes()


def read_image(photo: File | str, *, upright: bool = False, size: Size | None = None) -> Image:
    """The photo as RGB, turned by its EXIF tag if ``upright``, and resized to ``size`` if given."""
    photo = Path(photo) if isinstance(photo, str) else photo
    with _reading(photo):
        data = photo.read_bytes()
        header = _header(io.BytesIO(data))
        image = _decode(data, header, size or header.size(upright), upright)
    cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image)
    return image


def fit_photo(data: bytes, short_side: int, *, upright: bool = False) -> Fitted:
    """A photo file's bytes as a JPEG with that short side.

    A JPEG that needs neither a resize nor a turn keeps its very pixels, once it has decoded whole.
    """
    with _reading(None):
        header = _header(io.BytesIO(data))
        original = header.size(upright)
        size = fit_size(original, short_side)
        if header.plain_jpeg and size == original and (bare := without_metadata(data)):
            return Fitted(bare, original, size, 1, _thumbnail(bare, header))
        image = _decode(data, header, size, upright)
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()
    small = _shrink(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), size)
    small = small if upright else TURNS[header.orientation].pixels(small)
    return Fitted(jpeg, original, size, header.orientation, small)


def thumbnail(data: bytes) -> tuple[Header, Array]:
    """A photo file's header, and its upright picture as 32 x 32 grey cells.

    Copies of a photo have nearly the same cells. Making them also proves that the photo decodes.
    """
    with _reading(None):
        header = _header(io.BytesIO(data))
        return header, _thumbnail(data, header)


def decode_image(data: bytes | Array) -> Image:
    """The stored pixels of an encoded image that is known to be sound, as RGB."""
    return _imdecode(data, cv2.IMREAD_COLOR_RGB)


def encode_image(image: Image, suffix: str = ".png", *, quality: int = 95) -> bytes:
    """An RGB image as the bytes of a file with that suffix."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix.lower() in (".jpg", ".jpeg") else []
    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def fit_size(size: Size, short_side: int) -> Size:
    """The size with that short side and the same shape."""
    if short_side < 1:
        raise InputError(f"the short side must be at least 1, not {short_side}")
    scale = short_side / min(size)
    fitted = round(size[0] * scale), round(size[1] * scale)
    if fitted[0] * fitted[1] > MAX_PIXELS or max(fitted) > _MAX_JPEG_SIDE:
        raise InputError(
            f"at short side {short_side} the photo would be {fitted[1]} x {fitted[0]}, over the "
            f"limit of 250 megapixels and {_MAX_JPEG_SIDE:,} pixels a side; crop it or choose a "
            "smaller short side"
        )
    return fitted


def resize(image: Image, size: Size) -> Image:
    """The image at ``size``, averaged where it shrinks so that thin strokes do not alias."""
    if image.shape[:2] == tuple(size):
        return image
    method = cv2.INTER_AREA if size[0] < image.shape[0] else cv2.INTER_LINEAR
    return cast(Image, cv2.resize(image, size[::-1], interpolation=method))


def rescale(polygons: Sequence[Floats], old: Size, new: Size) -> list[Floats]:
    """Polygons on a photo of size ``old``, moved to the same photo at size ``new``."""
    scale = np.array([new[1] / old[1], new[0] / old[0]])
    return [polygon * scale for polygon in polygons]


def _header(stream: IO[bytes]) -> Header:
    # Pillow's own limit is lower than ours, and we only ever ask it for the header.
    with _PILLOW_LIMIT, warnings.catch_warnings(action="ignore"):
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            photo = PIL.Image.open(stream)
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit
        tag = 1
        # Pillow and OpenCV both turn a TIFF by themselves, whatever they are told.
        if photo.format != "TIFF":
            with suppress(SyntaxError, ValueError, struct.error):  # A broken tag turns nothing.
                # A PNG's own getexif would decode all its pixels to look behind them.
                tag = PIL.Image.Image.getexif(photo).get(ORIENTATION_TAG, 1)
    width, height = photo.size
    if height * width > MAX_PIXELS:
        raise InputError(f"{width} x {height} is over the limit of 250 megapixels")
    orientation = int(tag) if tag in range(1, 9) else 1
    plain = photo.format == "JPEG" and photo.mode in ("RGB", "L") and orientation == 1
    return Header((height, width), orientation, plain)


def _decode(data: bytes, header: Header, size: Size, upright: bool) -> Image:
    """BGR pixels at ``size``. We make the turn ourselves, so that it agrees with the header's."""
    turn = TURNS[header.orientation if upright else 1]
    size = turn.size(size)
    flags, factor = cv2.IMREAD_COLOR, 1
    if data.startswith(b"\xff\xd8"):
        # A reduced decode rounds the size up, which would shift the picture against its labels.
        sides = list(zip(header.stored, size, strict=True))
        for tried, reduced in _REDUCED.items():
            if all(old % tried == 0 and old >= new * tried for old, new in sides):
                flags, factor = reduced, tried
                break
    image = _imdecode(data, flags)
    if (image.shape[0] * factor, image.shape[1] * factor) != header.stored:
        raise InputError("the photo's header and pixels disagree on its size; save it again")
    return turn.pixels(resize(image, size))


def _thumbnail(data: bytes, header: Header) -> Array:
    height, width = header.stored
    if data.startswith(b"\xff\xd8") and min(height, width) >= 10 * THUMBNAIL_SIDE:
        # At an eighth of the size all the data is still parsed, at a third of the cost.
        small = _shrink(_imdecode(data, cv2.IMREAD_REDUCED_GRAYSCALE_8), (height / 8, width / 8))
    else:
        image = _decode(data, header, header.stored, upright=False)
        small = _shrink(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), header.stored)
    return TURNS[header.orientation].pixels(small)


def _shrink(grey: Array, extent: tuple[float, float]) -> Array:
    """``extent`` is the part of ``grey`` that the picture fills, since halving rounds its size."""
    height, width = extent
    while min(height, width) >= 5 * THUMBNAIL_SIDE:  # Halving is many times quicker than the rest.
        grey = cv2.resize(grey, None, None, 0.5, 0.5, cv2.INTER_AREA)
        height, width = height / 2, width / 2
    side = THUMBNAIL_SIDE
    small = cv2.resize(grey, None, None, side / width, side / height, cv2.INTER_AREA)
    return np.ascontiguousarray(small[:side, :side])


def _imdecode(data: bytes | Array, flags: int) -> Any:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise InputError("the photo is truncated or damaged; replace it")
    return image


@contextmanager
def _reading(photo: File | None) -> Iterator[None]:
    """Turns whatever goes wrong with a photo into a message that starts with its path."""
    place = "" if photo is None else f"{shown(photo)}: "
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{error}") from None
    except (FileNotFoundError, KeyError):
        raise InputError(f"{place}no such photo") from None
    except IsADirectoryError:
        raise InputError(f"{place}this is a folder; name one photo") from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{place}not a photo, or damaged; replace it") from None
    except (*READ_ERRORS, SyntaxError, ValueError, cv2.error) as error:
        raise InputError(f"{place}cannot read the photo ({error}); replace it") from None
