"""Single glyphs, and whether a font draws the letters that it claims to."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from mt_labels.arrays import Array

FONT_SUFFIXES = (".ttf", ".otf", ".ttc")
PROBE_SIZE = 48
# Letters that Greek does not share, since Symbol fonts put that alphabet on the Latin keys.
_PROBES = "CDFGJLQRSUVWcdfghjlmnpqrswy"
_KNOWN = _PROBES + "HMN"
_UNASSIGNED = "\U0010fffe"


@dataclass(frozen=True, eq=False)
class Glyph:
    ink: Array
    """Coverage from 0 to 255, cut to the ink."""
    left: int
    top: int
    """The ink's corner, from the pen's place on the baseline."""
    advance: float


@dataclass(frozen=True)
class Font:
    path: Path | None = None
    """None is the font that Pillow bundles."""
    capitals_only: bool = False
    """It draws capitals on the lower-case keys, which would give those letters the wrong label."""

    def draws(self, text: str) -> bool:
        if self.capitals_only and text != text.upper():
            return False
        return all(_has(self.path, character) for character in text)


@lru_cache(maxsize=256)
def _face(path: Path | None, size: int) -> ImageFont.FreeTypeFont:
    if path is None:
        bundled = ImageFont.load_default(size)
        assert isinstance(bundled, ImageFont.FreeTypeFont)
        return bundled
    return ImageFont.FreeTypeFont(path, size, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=32768)
def glyph(path: Path | None, size: int, character: str) -> Glyph:
    """The character at ``size`` pixels to the em."""
    face = _face(path, size)
    left, top, right, bottom = map(int, face.getbbox(character, anchor="ls"))
    canvas = PIL.Image.new("L", (right - left + 1, bottom - top + 1))
    ImageDraw.Draw(canvas).text((-left, -top), character, 255, face, anchor="ls")
    ink = np.asarray(canvas)
    x, y, width, height = cv2.boundingRect((ink > 32).view(np.uint8))
    return Glyph(ink[y : y + height, x : x + width], left + x, top + y, face.getlength(character))


@lru_cache(maxsize=65536)
def _has(path: Path | None, character: str) -> bool:
    """A missing glyph is drawn as nothing, or as the box that an unassigned code point gets."""
    ink = glyph(path, PROBE_SIZE, character).ink
    return ink.size > 0 and not np.array_equal(ink, glyph(path, PROBE_SIZE, _UNASSIGNED).ink)


def open_font(path: Path) -> Font | None:
    """The font, or None if it is unreadable or has symbols in the place of letters."""
    try:
        letters = "".join(letter for letter in _PROBES if _has(path, letter))
        if not letters:
            return Font(path)
        likeness = np.max([_shapes(path, letters) @ known.T for known in _known_shapes()], 0)
    except OSError:
        return None
    pairs = list(zip(letters, (_KNOWN[best] for best in likeness.argmax(1)), strict=True))
    if np.mean([letter.lower() == guess.lower() for letter, guess in pairs]) < 0.3:
        return None
    raised = sum(letter in "dfghmnqr" and guess == letter.upper() for letter, guess in pairs)
    return Font(path, capitals_only=raised >= 4)


@cache
def _known_shapes() -> list[Array]:
    return [_shapes(None, _KNOWN, slant) for slant in (0, 0.2, 0.4)]


def _shapes(path: Path | None, letters: str, slant: float = 0) -> Array:
    """Unit vectors whose dot products say how alike two glyphs look."""
    rows = []
    for letter in letters:
        ink = glyph(path, PROBE_SIZE, letter).ink
        if slant:
            shear = np.array([[1, -slant, PROBE_SIZE], [0, 1, 0]])
            ink = cv2.warpAffine(ink, shear, (2 * PROBE_SIZE, len(ink)))
            ink = ink[:, ink.any(0)]
        small = cv2.resize(ink.astype(np.float32), (12, 12), interpolation=cv2.INTER_AREA)
        shape = cv2.GaussianBlur(small, (3, 3), 0).ravel() - small.mean()
        rows.append(shape / (np.linalg.norm(shape) + 1e-6))
    return np.array(rows)
