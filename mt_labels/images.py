"""Photos: sizes from headers, decoding, resizing and encoding."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from .arrays import Floats, Image, Size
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


def photo_size(photo: File, *, upright: bool = False) -> Size:
    """(height, width) from the header alone; after the EXIF turn if ``upright``."""
    with _reading(photo), photo.open("rb") as stream, PIL.Image.open(stream) as header:
        width, height = header.size
        turned = upright and header.getexif().get(_EXIF_ORIENTATION) in (5, 6, 7, 8)
    if height * width > MAX_PIXELS:
        raise InputError(f"{photo}: {width} x {height} is over the limit of 250 megapixels")
    return (width, height) if turned else (height, width)


def read_image(photo: File | str, *, upright: bool = False, size: Size | None = None) -> Image:
    """The photo as RGB, turned by its EXIF tag if ``upright``, and resized to ``size`` if given."""
    photo = Path(photo) if isinstance(photo, str) else photo
    height, width = photo_size(photo, upright=upright)
    flags = cv2.IMREAD_COLOR
    with _reading(photo):
        data = photo.read_bytes()
    if size is not None and data.startswith(b"\xff\xd8"):
        # A reduced decode rounds the size up, which would shift the picture against its labels.
        for factor, reduced in _REDUCED.items():
            exact = height % factor == 0 and width % factor == 0
            if exact and height >= size[0] * factor and width >= size[1] * factor:
                flags = reduced
                break
    if not upright:
        flags |= cv2.IMREAD_IGNORE_ORIENTATION
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if image is None:
        raise InputError(f"{photo}: the photo is truncated or damaged; replace it")
    return cv2.cvtColor(image if size is None else resize(image, size), cv2.COLOR_BGR2RGB)


def encode_image(image: Image, suffix: str = ".png", *, quality: int = 95) -> bytes:
    """An RGB image as the bytes of a file with that suffix."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix.lower() in (".jpg", ".jpeg") else []
    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def fit_size(size: Size, short_side: int) -> Size:
    """The size with that short side and the same shape."""
    if short_side < 1:
        raise InputError(f"the short side must be at least 1, not {short_side}")
    scale = short_side / min(size)
    return round(size[0] * scale), round(size[1] * scale)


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


@contextmanager
def _reading(photo: File) -> Iterator[None]:
    # Pillow's own limit is lower than ours, and we only ever ask it for the header.
    limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{photo}: no such photo") from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{photo}: not a photo, or damaged; replace it") from None
    except (OSError, SyntaxError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{photo}: cannot read the photo ({error}); replace it") from None
    finally:
        PIL.Image.MAX_IMAGE_PIXELS = limit
