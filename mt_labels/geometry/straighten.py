"""Any outline's pixels as a level strip."""

import math
import unicodedata

import numpy as np
from numpy.typing import ArrayLike

from mt_labels.arrays import Array
from mt_labels.errors import InputError
from mt_labels.limits import MAX_PIXELS
from mt_labels.outcome import FIRST_IGNORED

from .repair import repair_polygons
from .ribbon import Ribbon
from .ribbon_fit import ribbons_of

MARGIN = 0.1
# Rough advances in a sans-serif face.
_WIDTHS = {
    **dict.fromkeys("iljI.,:;'!|", 0.3),
    **dict.fromkeys("ftr -()/", 0.38),
    **dict.fromkeys("mwMW", 0.88),
}


def straighten(
    image: Array, polygon: ArrayLike, height: int = 48, margin: float = MARGIN, *, text: str = ""
) -> Array:
    """The text in an outline as a level strip, ``height`` pixels high, in the text's proportions.

    The outline may be straight or bent, start at any vertex and wind either way. Its text is taken
    to run to the right, or else down. Beyond the image's edge, the edge is repeated.

    Args:
        margin: Room on all four sides, as a share of the text's height.
        text: What it says, if known. That tells a narrow word, such as "1", from a vertical one.

    >>> straighten(np.zeros((90, 90, 3), np.uint8), [(10, 30), (70, 30), (70, 10), (10, 10)]).shape
    (48, 128, 3)
    """
    ways = ways_to_read(polygon, text)
    if not ways:
        raise InputError("the outline has no area, or a coordinate that is no finite number")
    return level_strip(image, ways[0], height, margin)


def ways_to_read(polygon: ArrayLike, text: str = "") -> list[Ribbon]:
    """The ribbons that an outline may stand for, likeliest first; none if it is unusable."""
    [ring], [outcome] = repair_polygons([polygon])
    if outcome >= FIRST_IGNORED:
        return []
    return ribbons_of(ring, sum(map(letter_width, text)) / 0.8 + 0.1 if text else None)


def level_strip(image: Array, ribbon: Ribbon, height: int, margin: float) -> Array:
    check_strip(height, margin)
    if not isinstance(image, np.ndarray) or image.ndim not in (2, 3) or not image.size:
        raise InputError("the image must be an (H, W) or (H, W, channels) array")
    band = ribbon.padded(margin, margin)
    width = max(round(height * band.aspect), 1)
    if height * width > MAX_PIXELS // 10:
        raise InputError(f"the strip would be {width:,} x {height:,}; is the outline right?")
    return band.strip(image, (height, width)).reshape(height, width, *image.shape[2:])


def check_strip(height: int, margin: float) -> None:
    if not (isinstance(height, int | np.integer) and 1 <= height <= 4096):
        raise InputError(f"the height must be a whole number from 1 to 4096, not {height}")
    if not (math.isfinite(margin) and 0 <= margin <= 2):
        raise InputError(f"the margin is a share of the text's height, from 0 to 2, not {margin}")


def letter_width(letter: str) -> float:
    """About how wide a character is, in ems."""
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return _WIDTHS.get(letter, 0.68 if letter.isupper() else 0.56)
