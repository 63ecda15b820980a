"""Random crops for training: one warp moves the photo and its polygons together."""

import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mt_labels.arrays import Floats, Image, Polygons, Size
from mt_labels.errors import InputError
from mt_labels.geometry.ragged import pack, unpack
from mt_labels.io.images import resize

PADDING = (124, 116, 104)
"""ImageNet's mean colour, which a network sees as zero."""
_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class Augmentation:
    """How far `augment` varies a photo. The defaults are the MT recipe."""

    crop: int | None = 640
    """Side of the square result. None leaves the geometry alone and only jitters the colours."""
    scale: tuple[float, float] = (0.7, 1.3)
    degrees: float = 10.0
    flip: float = 0.5
    """Chance of a left-right mirror."""
    aim: float = 0.8
    """Chance that the crop is placed on a cared-for instance rather than anywhere."""
    jitter: float = 0.3
    """Largest relative change of brightness, contrast, saturation and colour balance."""

    def __post_init__(self) -> None:
        if self.crop is not None and not 1 <= self.crop <= 8192:
            raise InputError(f"crop must be from 1 to 8,192 pixels, not {self.crop}")
        if not 0 < self.scale[0] <= self.scale[1]:
            raise InputError(f"scale must be (low, high) with 0 < low <= high, not {self.scale}")


def augment(
    image: Image,
    polygons: Polygons,
    rng: np.random.Generator,
    settings: Augmentation | None = None,
    *,
    ignore: ArrayLike | None = None,
    zoom: float = 1.0,
) -> tuple[Image, list[Floats]]:
    """A random view of an RGB photo, and its polygons in that view.

    Every polygon is kept, whole and in order, even if it left the crop: pass them on to
    `make_targets`. Crops are not aimed at instances flagged in ``ignore``. ``zoom`` multiplies the
    random scale, to train at another size than the photo's without resampling twice.
    """
    settings = settings or Augmentation()
    points, offsets = pack(polygons)
    if settings.crop is not None:
        aimable = np.diff(offsets) > 0
        if ignore is not None:
            aimable &= ~np.asarray(ignore, bool)
        aim = None
        if aimable.any() and rng.random() < settings.aim:
            chosen = rng.choice(np.flatnonzero(aimable))
            aim = points[offsets[chosen] : offsets[chosen + 1]].mean(axis=0)
        matrix = _random_view(image.shape[:2], aim, rng, settings, settings.crop, zoom)
        image = _warp(image, matrix, settings.crop)
        with np.errstate(invalid="ignore"):
            points = points @ matrix[:, :2].T + matrix[:, 2]
    if settings.jitter:
        own = None if settings.crop is None else image  # Only a warped copy may be written over.
        image = cast(Image, cv2.transform(image, _random_colours(rng, settings.jitter), own))
    return image, unpack(points, offsets)


def _random_view(
    size: Size,
    aim: Floats | None,
    rng: np.random.Generator,
    settings: Augmentation,
    crop: int,
    zoom: float,
) -> Floats:
    """The (2, 3) matrix from photo to crop coordinates."""
    scale = zoom * math.exp(rng.uniform(math.log(settings.scale[0]), math.log(settings.scale[1])))
    angle = math.radians(rng.uniform(-settings.degrees, settings.degrees))
    mirror = -1 if rng.random() < settings.flip else 1
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    linear = np.array([[mirror * cos, -sin], [mirror * sin, cos]])
    half = np.array(size[::-1]) / 2
    reach = crop / scale / 2
    slack = np.abs(half - reach)  # Keeps the crop within the photo, or the photo within the crop.
    if aim is None or not np.isfinite(aim).all():
        middle = half + slack * rng.uniform(-1, 1, 2)
    else:
        middle = (aim + reach * rng.uniform(-0.7, 0.7, 2)).clip(half - slack, half + slack)
    return np.column_stack([linear, crop / 2 - linear @ middle])


def _warp(image: Image, matrix: Floats, crop: int) -> Image:
    linear, shift = matrix[:, :2], matrix[:, 2]
    scale = math.hypot(*linear[0])
    if scale < 0.5:  # Bilinear sampling would skip pixels.
        old = np.array(image.shape[:2])
        new = np.maximum(old // 2 ** int(-math.log2(scale)), 1)
        image, linear = resize(image, (int(new[0]), int(new[1]))), linear * (old / new)[::-1]
    # OpenCV counts from the first pixel's centre, and we from its corner.
    indices = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
    # It warps four channels so much faster than three that both conversions pay.
    wide = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    wide = cv2.warpAffine(wide, indices, (crop, crop), borderValue=PADDING)
    return cast(Image, cv2.cvtColor(wide, cv2.COLOR_RGBA2RGB))


def _random_colours(rng: np.random.Generator, amount: float) -> Floats:
    """Brightness, contrast, saturation and balance as one (3, 4) matrix, for one pass."""
    brightness, contrast, saturation = 1 + rng.uniform(-amount, amount, 3)
    gains = brightness * (1 + rng.uniform(-amount, amount, 3) / 3)
    mix = contrast * (saturation * np.eye(3) + (1 - saturation) * _LUMA)
    return gains[:, None] * np.column_stack([mix, np.full(3, 128 * (1 - contrast))])
