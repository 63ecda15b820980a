"""Outlines whose texts are known, each with the way that it reads and its letters' places."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mt_labels.arrays import Floats, Image
from mt_labels.geometry.ribbon import Ribbon
from mt_labels.geometry.straighten import letter_width, ways_to_read

from .alignment import Alignment, align, letters_of
from .recogniser import FRAME, HEIGHT, Recogniser

ALONG, ACROSS = 0.15, 0.12
"""The margins of the band that is read, as shares of the outline's height."""
_NARROW, _WIDE = 1.45, 3.0
"""Frames for each letter."""
_MOST_LETTERS = 1000


@dataclass(frozen=True, eq=False)
class Spelled:
    ribbon: Ribbon
    letters: Sequence[str]
    alignment: Alignment
    """Its places are along `band`."""

    @property
    def is_sure(self) -> bool:
        """Whether the recogniser sees this text here, or one that differs in a letter of several."""
        return self.alignment.doubt < 1 and self.alignment.scores.mean() > 0.6

    @property
    def band(self) -> Ribbon:
        return self.ribbon.padded(ALONG, ACROSS)


def spell_out(
    recogniser: Recogniser, image: Image, polygons: Sequence[Floats], texts: Sequence[str]
) -> list[Spelled | None]:
    """For each outline, the way in which it best spells its text; None where it has none.

    The likeliest way is tried on a narrow strip first, which settles most words at half the cost.
    """
    letters = [letters_of(text) for text in texts]
    tries = {}
    for row, (polygon, text) in enumerate(zip(polygons, texts, strict=True)):
        if 0 < len(letters[row]) <= _MOST_LETTERS and (ways := ways_to_read(polygon, text)):
            tries[row] = [(ways[0], _NARROW), *((way, _WIDE) for way in ways)]
    found: list[Spelled | None] = [None] * len(texts)
    least = np.full(len(texts), np.inf)
    while tries:
        rows = list(tries)
        now = [tries[row].pop(0) for row in rows]
        strips = [_strip(image, texts[row], *way) for row, way in zip(rows, now, strict=True)]
        for index, frames in recogniser.probabilities(strips):
            row, way = rows[index], now[index][0]
            if alignment := align(frames, letters[row], recogniser.classes):
                # It half reads text that is upside down, so a turn must be clearly better.
                earlier = found[row]
                turned = earlier is not None and earlier.ribbon is not way
                if alignment.doubt < least[row] - 0.1 * turned:
                    found[row], least[row] = Spelled(way, letters[row], alignment), alignment.doubt
        tries = {row: rest for row, rest in tries.items() if rest and not _settled(found[row])}
    return found


def _settled(spelled: Spelled | None) -> bool:
    return spelled is not None and spelled.alignment.scores.mean() > 0.9 and spelled.is_sure

def _strip(image: Image, text: str, way: Ribbon, frames_a_letter: float) -> Image:
    band = way.padded(ALONG, ACROSS)
    letters = sum(max(letter_width(letter) / 0.62, 1) for letter in text)
    twins = sum(one == other for one, other in pairwise(text))
    frames = round(frames_a_letter * letters * band.length / way.length + twins / 2)
    return band.strip(image, (HEIGHT, FRAME * int(np.clip(frames, 3, 6 * letters + 6))))
