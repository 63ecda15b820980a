"""From a photo file's bytes to its header, and to RGB pixels that show what a person sees."""

import io
import re
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple

import cv2
import numpy as np
import PIL.Image
import simplejpeg

from mt_labels.arrays import Array, Image, Size
from mt_labels.errors import InputError
from mt_labels.limits import MAX_PIXELS

from .exif import ORIENTATION_TAG, TURNS

_PILLOW_LIMIT = threading.Lock()
_DAMAGED = "the photo is truncated or damaged; replace it"
_LOST_DATA = re.compile(r"premature end|bad \w+ code|instead of RST|\d{4} extraneous.*0xd9", re.I)
"""Those of libjpeg's warnings after which part of the picture is made up."""
_BRIGHT = 170


class Header(NamedTuple):
    stored: Size
    orientation: int
    format: str
    plain_jpeg: bool
    """Whether every decoder shows it the same way."""
    transparent: bool

    def size(self, upright: bool) -> Size:
        return TURNS[self.orientation].size(self.stored) if upright else self.stored


def parse_header(stream: IO[bytes]) -> Header:
    with _opened(stream) as photo:
        tag = 1
        # Pillow and OpenCV both turn a TIFF by themselves, whatever they are told.
        if photo.format != "TIFF":
            with suppress(SyntaxError, ValueError, struct.error):  # A broken tag turns nothing.
                # A PNG's own getexif would decode all its pixels to look behind them.
                tag = PIL.Image.Image.getexif(photo).get(ORIENTATION_TAG, 1)
    width, height = photo.size
    if height * width > MAX_PIXELS:
        raise InputError(f"{width} x {height} is over the limit of 250 megapixels")
    orientation = int(tag) if tag in TURNS else 1
    format = "JPEG" if photo.format == "MPO" else str(photo.format)
    plain = photo.format == "JPEG" and photo.mode in ("RGB", "L") and orientation == 1
    return Header((height, width), orientation, format, plain, photo.has_transparency_data)


def page_count(stream: IO[bytes]) -> int:
    """The pages of a TIFF, or the frames of an animation. Only the first is ever decoded."""
    with _opened(stream) as photo:
        return 1 if photo.format == "MPO" else getattr(photo, "n_frames", 1)


def decode(data: bytes, header: Header, reduce: int = 1) -> Image:
    """The stored pixels. A JPEG's come at 1 / ``reduce`` of their size, which must divide it."""
    if header.format == "JPEG":
        image = decode_jpeg(data, reduce)
    elif header.transparent or header.format == "AVIF":
        image, reduce = _flattened(data), 1
    else:
        image, reduce = _eight_bits(_imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)), 1
        cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image)
    if (image.shape[0] * reduce, image.shape[1] * reduce) != header.stored:
        raise InputError("the photo's header and pixels disagree on its size; save it again")
    return image


def decode_jpeg(data: bytes | Array, reduce: int = 1, *, grey: bool = False) -> Any:
    """OpenCV would fill a damaged part in silently, so it only gets what simplejpeg finds odd."""
    try:
        smaller = {}
        if reduce > 1:
            height, width = simplejpeg.decode_jpeg_header(data)[:2]
            smaller = {"min_height": -(-height // reduce), "min_width": -(-width // reduce)}
        image = simplejpeg.decode_jpeg(data, "GRAY" if grey else "RGB", **smaller)
        return image[..., 0] if grey else image
    except ValueError as error:
        if _LOST_DATA.search(str(error)):
            raise InputError(_DAMAGED) from None
    whole = _imdecode(data, cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB)
    return cv2.resize(whole, None, None, 1 / reduce, 1 / reduce, cv2.INTER_AREA)


def _imdecode(data: bytes | Array, flags: int) -> Any:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise InputError(_DAMAGED)
    return image


def _eight_bits(image: Array) -> Array:
    """Scanners and cameras put 10, 12 or 14 bits into 16, so the bits in use set the scale."""
    if image.dtype == np.uint8:
        return image
    values = np.nan_to_num(image, posinf=0).clip(0) if image.dtype.kind != "u" else image
    highest = float(values.max())
    tops = [1.0] * (image.dtype.kind == "f") + [2.0**bits - 1 for bits in range(8, 17, 2)]
    top = next((top for top in tops if highest <= top), highest)
    return cv2.convertScaleAbs(values, alpha=255 / top)


def _flattened(data: bytes) -> Array:
    """On white, or on black if what is drawn is itself nearly white."""
    with _opened(io.BytesIO(data)) as photo:
        pixels = np.asarray(photo.convert("RGBA"))
    colours, alpha = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), np.ascontiguousarray(pixels[..., 3])
    if alpha.min() == 255:
        return colours
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    ground = np.full_like(colours, 0 if cv2.mean(grey, alpha)[0] > _BRIGHT else 255)
    share = alpha / np.float32(255)
    return cv2.blendLinear(colours, ground, share, 1 - share)


@contextmanager
def _opened(stream: IO[bytes]) -> Iterator[PIL.Image.Image]:
    """Without Pillow's own limit on pixels, which is lower than ours."""
    with _PILLOW_LIMIT, warnings.catch_warnings(action="ignore"):
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            yield PIL.Image.open(stream)
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit
