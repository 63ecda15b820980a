"""A line that has been read, cut into words and fitted to their ink."""

import unicodedata
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from mt_labels.arrays import Array, Floats
from mt_labels.geometry.ribbon import Ribbon

from .ink import inkiness
from .lines import Line
from .recogniser import Spelling

_SPACE_ODDS = np.array([0.46, 4.8, 0.84]), 0.6
"""A logistic fit's weights for the three signs of a space, and its bias."""
_COLUMN_GAP = 1.4
"""A line ends where the next letter is so many of the strip's heights away."""


@dataclass(frozen=True, eq=False)
class Piece:
    """A word, or a whole line."""

    ribbon: Ribbon
    spelling: Spelling


def pieces_of(line: Line, unit: str) -> list[Piece]:
    """The line's words, or else its parts that lie in different columns."""
    if not line.spelling.letters:
        return []
    ink = _strokes(line)
    spelling = replace(line.spelling, spaces=_spaces(line, ink))
    steps = np.diff(spelling.places) * line.ribbon.aspect
    if unit == "word":
        apart = spelling.spaces[1:] > 0.5
    else:
        apart = steps > max(_COLUMN_GAP, 2 * steps.min(initial=np.inf))
    spans = pairwise([0, *(np.flatnonzero(apart) + 1).tolist(), len(spelling.letters)])
    return [Piece(_fitted(line, ink, start, stop), spelling[start:stop]) for start, stop in spans]


def _strokes(line: Line) -> Array:
    """The strip's ink, without the rules that underline it."""
    ink = (inkiness(line.strip) > 0.5).view(np.uint8)
    long = round(1.5 * ink.shape[1] / line.ribbon.aspect) | 1
    rules = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, long), np.uint8), borderValue=0)
    return ink * (cv2.dilate(rules, np.ones((3, 1), np.uint8)) == 0)


def _spaces(line: Line, ink: Array) -> Floats:
    """The probability of a space before each letter.

    The recogniser leaves out many spaces, so its word is weighed against the gaps in the ink.
    """
    spelling, (height, width) = line.spelling, ink.shape
    if len(spelling.letters) < 2:
        return np.zeros(1)
    columns = np.arange(width)
    inked = ink[height // 4 : -height // 4].any(0)
    since_ink = columns - np.maximum.accumulate(np.where(inked, columns, 0))
    places = (spelling.places * width).astype(int)
    gaps = np.maximum.reduceat(since_ink, places)[:-1] * line.ribbon.aspect / width
    wider = np.clip(gaps - np.median(gaps), -0.1, 0.4)
    farther = np.log(np.diff(spelling.places) / spelling.pitch)
    said = spelling.spaces[1:].clip(1e-6, 1 - 1e-3)
    odds = np.log(said / (1 - said))
    evidence = np.column_stack([odds, wider, farther]) @ _SPACE_ODDS[0] + _SPACE_ODDS[1]
    # Chinese and Japanese have no spaces, and the gaps around their stops are wide.
    wide = np.array([unicodedata.east_asian_width(c[0]) in "WF" for c in spelling.letters])
    return np.append(0, np.where(wide[1:] & wide[:-1], said, 1 / (1 + np.exp(-evidence))))


def _fitted(line: Line, ink: Array, start: int, stop: int) -> Ribbon:
    """The part of the line that holds these letters, with a small margin."""
    height, width = ink.shape
    places, em = line.spelling.places * width, width / line.ribbon.aspect
    first, last = places[start], places[stop - 1]
    pitch = (last - first) / (stop - start - 1) if stop - start > 1 else 0.5 * em
    reach = max(pitch, 0.5 * em)
    left = max(first - reach, (first + places[start - 1]) / 2 if start else 0)
    right = min(last + reach, (last + places[stop]) / 2 if stop < len(places) else width)
    usual = np.array(
        [
            max(left, first - 0.6 * pitch),
            min(right, last + 0.6 * pitch),
            0.18 * height,
            0.82 * height,
        ]
    )
    x = int(left)
    box = _ink_box(ink[:, x : int(np.ceil(right))], first - x, last - x, em)
    # A word with no tall letter keeps some of its line's height, as people draw it.
    box = usual if box is None else box + (x, x, 0, 0) + 0.4 * (usual - box) * (0, 0, 1, 1)
    word = line.ribbon.cut(*box / (width, width, height, height))
    # Blur and a pointer's aim add a pixel or so, whatever the size.
    return word.padded(0.08 + 1 / word.height, 0.04 + 1.5 / word.height)


def _ink_box(ink: Array, first: float, last: float, em: float) -> Floats | None:
    """Left, right, top and bottom of the strokes of the letters from ``first`` to ``last``."""
    height, width = ink.shape
    x, y, w, h, area = cv2.connectedComponentsWithStats(np.ascontiguousarray(ink))[2][1:].T
    own = (y < 0.68 * height) & (y + h > 0.32 * height) & (area > 6)
    own &= ~((x == 0) & (x + w < first - 0.05 * em)) & ~((x + w == width) & (x > last + 0.05 * em))
    if not own.any():
        return None
    left, right, top, bottom = x[own].min(), (x + w)[own].max(), y[own].min(), (y + h)[own].max()
    if left > first + 0.25 * em or right < last - 0.25 * em or bottom - top < 0.3 * height:
        return None
    # Ink that reaches the rim has run into something else.
    return np.array([left, right, top or 0.1 * height, bottom if bottom < height else 0.9 * height])


def spaced(line: Line) -> Spelling:
    """The line's letters, with the spaces that its ink shows too."""
    return replace(line.spelling, spaces=_spaces(line, _strokes(line)))
