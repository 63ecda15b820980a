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

from .arrays import Array, Floats, Image, Size
from .errors import InputError
from .files import READ_ERRORS, File
from .limits import MAX_PIXELS

_REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}
_EXIF_ORIENTATION = 0x0112
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""cv2.flip's code for each orientation, after 5 to 8 are transposed."""
_MAX_JPEG_SIDE = 65_500
_PILLOW_LIMIT = threading.Lock()


class _Header(NamedTuple):
    stored: Size
    orientation: int
    plain_jpeg: bool
    """Whether every decoder shows it the same way."""

    def size(self, upright: bool) -> Size:
        return self.stored[::-1] if upright and self.orientation >= 5 else self.stored


def photo_size(photo: File, *, upright: bool = False) -> Size:
    """(height, width) from the header alone; after the EXIF turn if ``upright``."""
    with _reading(photo), photo.open("rb") as stream:
        return _header(stream).size(upright)


def photo_orientation(photo: File) -> int:
    """The EXIF orientation, 1 to 8, that ``read_image(upright=True)`` applies."""
    with _reading(photo), photo.open("rb") as stream:
        return _header(stream).orientation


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


def fit_photo(data: bytes, short_side: int, *, upright: bool = False) -> tuple[bytes, Size, Size]:
    """A photo file's bytes as a JPEG with that short side, then its sizes before and after.

    A JPEG that needs neither a resize nor a turn is returned as it is, once it has decoded whole.
    """
    with _reading(None):
        header = _header(io.BytesIO(data))
        original = header.size(upright)
        size = fit_size(original, short_side)
        if header.plain_jpeg and size == original:
            # At an eighth of the size all the data is still parsed, at less cost.
            _imdecode(data, cv2.IMREAD_REDUCED_GRAYSCALE_8)
            return data, original, size
        image = _decode(data, header, size, upright)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes(), original, size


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


def _header(stream: IO[bytes]) -> _Header:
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
                tag = PIL.Image.Image.getexif(photo).get(_EXIF_ORIENTATION, 1)
    width, height = photo.size
    if height * width > MAX_PIXELS:
        raise InputError(f"{width} x {height} is over the limit of 250 megapixels")
    orientation = int(tag) if tag in range(1, 9) else 1
    plain = photo.format == "JPEG" and photo.mode in ("RGB", "L") and orientation == 1
    return _Header((height, width), orientation, plain)


def _decode(data: bytes, header: _Header, size: Size, upright: bool) -> Image:
    """BGR pixels at ``size``. We make the turn ourselves, so that it agrees with the header's."""
    orientation = header.orientation if upright else 1
    size = size[::-1] if orientation >= 5 else size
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
    image = resize(image, size)
    if orientation >= 5:
        image = cv2.transpose(image)
    return cv2.flip(image, _FLIPS[orientation]) if orientation in _FLIPS else image


def _imdecode(data: bytes | Array, flags: int) -> Any:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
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
    except IsADirectoryError:
        raise InputError(f"{place}this is a folder; name one photo") from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{place}not a photo, or damaged; replace it") from None
    except (*READ_ERRORS, SyntaxError, ValueError, cv2.error) as error:
        raise InputError(f"{place}cannot read the photo ({error}); replace it") from None
