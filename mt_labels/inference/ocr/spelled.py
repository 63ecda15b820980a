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
_NARROW, _WIDE = 1.35, 2.5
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
        """Whether the recogniser sees this text, but for perhaps one letter of several."""
        return self.alignment.doubt < 1 and self.alignment.scores.mean() > 0.6

    @property
    def fit(self) -> float:
        return float(self.alignment.scores.mean()) - self.alignment.doubt

    @property
    def band(self) -> Ribbon:
        return self.ribbon.padded(ALONG, ACROSS)


def spell_out(
    recogniser: Recogniser, image: Image, polygons: Sequence[Floats], texts: Sequence[str]
) -> list[Spelled | None]:
    """For each outline, the way in which it best spells its text; None where it has none.

    Time goes with the strips' widths, so narrow ones come first, and settle most words.
    """
    letters = [letters_of(text) for text in texts]
    tries: dict[int, list[tuple[Ribbon, float, float]]] = {}
    for row, (polygon, text) in enumerate(zip(polygons, texts, strict=True)):
        if 0 < len(letters[row]) <= _MOST_LETTERS and (ways := ways_to_read(polygon, text)):
            # Each with the mean score that ends the search. Text that is upside down is half read.
            tries[row] = [(ways[0], _NARROW, 0.9), (ways[1], _NARROW, 0.75)]
            tries[row] += [(way, _WIDE, 0.9) for way in ways]
    found: list[Spelled | None] = [None] * len(texts)
    while tries:
        now = {row: rest.pop(0) for row, rest in tries.items()}
        strips = [_strip(image, texts[row], way, frames) for row, (way, frames, _) in now.items()]
        for row, frames in zip(now, recogniser.side_by_side(strips), strict=True):
            (way, _, enough), best = now[row], found[row]
            if alignment := align(frames, letters[row], recogniser.classes):
                new = Spelled(way, letters[row], alignment)
                if not best or new.fit > best.fit + 0.05 * (way is not best.ribbon):
                    found[row] = best = new
            if not tries[row] or (best and best.is_sure and best.alignment.scores.mean() > enough):
                del tries[row]
    return found


def _strip(image: Image, text: str, way: Ribbon, frames_a_letter: float) -> Image:
    band = way.padded(ALONG, ACROSS)
    letters = sum(max(letter_width(letter) / 0.62, 1) for letter in text)
    twins = sum(one == other for one, other in pairwise(text))
    frames = round(frames_a_letter * letters * band.length / way.length + twins / 2)
    return band.strip(image, (HEIGHT, FRAME * int(np.clip(frames, 3, 6 * letters + 6))))
