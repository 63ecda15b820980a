"""The words that the models see in a photo, whatever its labels say."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mt_labels.arrays import Floats, Image
from mt_labels.geometry.ribbon import Ribbon
from mt_labels.geometry.straighten import letter_width, ways_to_read
from mt_labels.inference.ocr import Texts
from mt_labels.inference.ocr.lines import read_ribbons
from mt_labels.inference.ocr.recogniser import Recogniser
from mt_labels.inference.ocr.words import pieces_of

from .letters import shapes, sources_of


@dataclass(frozen=True, eq=False)
class Word:
    ribbon: Ribbon
    text: str
    """Empty if it is seen but cannot be read."""
    score: float

    @cached_property
    def letters(self) -> str:
        return "".join(map(shapes, self.text))

    @cached_property
    def sources(self) -> list[int]:
        """Where in the text each of `letters` is."""
        return sources_of(self.text)

    @cached_property
    def spans(self) -> Floats:
        """(letters, 2): about where along the ribbon each starts and stops."""
        edges = np.cumsum([0, *map(letter_width, self.text)])
        return edges[np.array(self.sources, int)[:, None] + (0, 1)] / max(edges[-1], 1e-9)

    def part(self, start: int, stop: int) -> "Word":
        """These of its letters, with the punctuation at an end that they reach."""
        first, last = start == 0, stop == len(self.letters)
        if first and last:
            return self
        left, right = 0 if first else self.spans[start, 0], 1 if last else self.spans[stop - 1, 1]
        text = self.text[0 if first else self.sources[start] : None if last else self.sources[stop]]
        return Word(self.ribbon.cut(left, right), text, self.score)


def ribbon_of(edge: Floats) -> Ribbon:
    """From the ends of its rungs, clockwise from the top left, as the reader gives outlines."""
    return Ribbon(edge[: len(edge) // 2], edge[len(edge) // 2 :][::-1])


def words_of(found: Texts) -> list[Word]:
    """Those that were read, and then those that were not."""
    words = []
    for outline, text, score in zip(found.polygons, found.texts, found.scores, strict=True):
        if text:
            words.append(Word(ribbon_of(outline), text, float(score)))
    unread = [o for o, text in zip(found.polygons, found.texts, strict=True) if not text]
    words += [Word(way, "", 0.0) for o in (*unread, *found.unread) for way in ways_to_read(o)[:1]]
    return [word for word in words if min(word.ribbon.height, word.ribbon.length) >= 1]


def words_around(
    recogniser: Recogniser, image: Image, way: Ribbon, levels: Sequence[float]
) -> list[list[Word]]:
    """The words in rows so many heights below an outline, read without the detector."""
    reach = max(0.6 * way.aspect, 1)
    bands = [way.cut(0, 1, level, 1 + level).padded(reach, 0.3) for level in levels]
    return [
        [Word(each.ribbon, each.spelling.text, each.spelling.score) for each in pieces]
        for pieces in (pieces_of(line, "word") for line in read_ribbons(recogniser, image, bands))
    ]


def joined(ribbons: Sequence[Ribbon]) -> Ribbon:
    """One band through ribbons that follow one another. It is straight if they are in line."""
    if len(ribbons) == 1:
        return ribbons[0]
    top = np.concatenate([ribbon.top for ribbon in ribbons])
    bottom = np.concatenate([ribbon.bottom for ribbon in ribbons])
    # Short words tilt and differ in height, so the line is fitted through them all.
    middle = (top + bottom) / 2
    along = np.linalg.svd(middle - middle.mean(0), full_matrices=False)[2][0]
    along *= np.sign(along @ (middle[-1] - middle[0])) or 1
    axes = np.array([along, (-along[1], along[0])])
    if np.ptp(middle @ axes[1]) < 0.5 * max(ribbon.height for ribbon in ribbons):
        points = np.concatenate([top, bottom]) @ axes.T
        return Ribbon.of_corners(Ribbon.of_box(*points.min(0), *points.max(0)).edge @ axes)
    walked = np.append(0, np.hypot(*np.diff(middle, axis=0).T).cumsum())
    even = np.linspace(0, walked[-1], len(walked))
    sides = (np.column_stack([np.interp(even, walked, x) for x in s.T]) for s in (top, bottom))
    return Ribbon(*sides)
