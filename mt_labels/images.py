"""Photos: sizes from headers, decoding, resizing and encoding."""

import io
import threading
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
import PIL.Image

from .arrays import Array, Floats, Image, Size
from .errors import InputError
from .files import File
from .limits import MAX_PIXELS

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif")
_REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}
_EXIF_ORIENTATION = 0x0112
_MAX_JPEG_SIDE = 65_500
_PILLOW_LIMIT = threading.Lock()


def photo_size(photo: File, *, upright: bool = False) -> Size:
    """(height, width) from the header alone; after the EXIF turn if ``upright``."""
    with _reading(photo), photo.open("rb") as stream:
        return _header(stream, upright)[0]


def read_photo_bytes(photo: File) -> bytes:
    with _reading(photo):
        return photo.read_bytes()


def read_image(photo: File | str, *, upright: bool = False, size: Size | None = None) -> Image:
    """The photo as RGB, turned by its EXIF tag if ``upright``, and resized to ``size`` if given."""
    photo = Path(photo) if isinstance(photo, str) else photo
    original = photo_size(photo, upright=upright)
    with _reading(photo):
        image = _decode(photo.read_bytes(), original, size or original, upright)
    cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image)
    return image


def fit_photo(data: bytes, short_side: int, *, upright: bool = False) -> tuple[bytes, Size, Size]:
    """A photo file's bytes as a JPEG with that short side, then its sizes before and after.

    A JPEG that needs neither a resize nor a turn is returned as it is, once it has decoded whole.
    """
    with _reading(None):
        original, plain = _header(io.BytesIO(data), upright)
        size = fit_size(original, short_side)
        if plain and size == original:
            # At an eighth of the size all the data is still parsed, in a third of the time.
            _imdecode(data, cv2.IMREAD_REDUCED_GRAYSCALE_8)
            return data, original, size
        image = _decode(data, original, size, upright)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes(), original, size


def decode_image(data: bytes | Array) -> Image:
    """The stored pixels of an encoded image that is known to be sound, as RGB."""
    image = _imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image)
    return image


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
    return cv2.resize(image, size[::-1], interpolation=method)


def rescale(polygons: Sequence[Floats], old: Size, new: Size) -> list[Floats]:
    """Polygons on a photo of size ``old``, moved to the same photo at size ``new``."""
    scale = np.array([new[1] / old[1], new[0] / old[0]])
    return [polygon * scale for polygon in polygons]


def _header(stream: IO[bytes], upright: bool) -> tuple[Size, bool]:
    """The size, and whether this is a JPEG that every decoder shows the same way."""
    # Pillow's own limit is lower than ours, and we only ever ask it for the header.
    with _PILLOW_LIMIT, warnings.catch_warnings(action="ignore"):
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            header = PIL.Image.open(stream)
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit
        width, height = header.size
        if height * width > MAX_PIXELS:
            raise InputError(f"{width} x {height} is over the limit of 250 megapixels")
        jpeg = header.format == "JPEG" and header.mode in ("RGB", "L")
        # Pillow and OpenCV both turn a TIFF by themselves, whatever they are told.
        tagged = jpeg or (upright and header.format != "TIFF")
        turn = header.getexif().get(_EXIF_ORIENTATION, 1) if tagged else 1
    size = (width, height) if upright and turn in (5, 6, 7, 8) else (height, width)
    return size, jpeg and turn == 1


def _decode(data: bytes, original: Size, size: Size, upright: bool) -> Image:
    """BGR pixels at ``size``."""
    flags, factor = cv2.IMREAD_COLOR, 1
    if data.startswith(b"\xff\xd8"):
        # A reduced decode rounds the size up, which would shift the picture against its labels.
        for tried, reduced in _REDUCED.items():
            if all(a % tried == 0 and a >= b * tried for a, b in zip(original, size, strict=True)):
                flags, factor = reduced, tried
                break
    image = _imdecode(data, flags if upright else flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if (image.shape[0] * factor, image.shape[1] * factor) != original:
        raise InputError("the photo's header and pixels disagree on its size; save it again")
    return resize(image, size)


def _imdecode(data: bytes | Array, flags: int) -> Any:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if image is None:
        raise InputError("the photo is truncated or damaged; replace it")
    return image


@contextmanager
def _reading(photo: File | None) -> Iterator[None]:
    """Turns whatever goes wrong with a photo into a message that starts with its path."""
    place = "" if photo is None else f"{photo}: "
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{error}") from None
    except (FileNotFoundError, KeyError):
        raise InputError(f"{place}no such photo") from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{place}not a photo, or damaged; replace it") from None
    except (OSError, SyntaxError, ValueError, zipfile.BadZipFile, zlib.error, cv2.error) as error:
        raise InputError(f"{place}cannot read the photo ({error}); replace it") from None
