"""Matching a word's glyphs to the letters of its transcription, in order."""

from collections.abc import Sequence

import numpy as np

from mt_labels.arrays import Flags, Floats, Ints
from mt_labels.geometry.ragged import pack
from mt_labels.geometry.spine import locate, readings
from mt_labels.geometry.straighten import letter_width
from mt_labels.runtime.jit import kernel


def order_glyphs(word: Floats, glyphs: Sequence[Floats]) -> Ints:
    """The glyphs' indices in the order that the word most likely reads."""
    along = locate(_middles(*pack(glyphs)), readings(word)[0][0])[0]
    return np.argsort(along, kind="stable")


def align_glyphs(
    word: Floats, text: str, glyphs: Sequence[Floats], scores: Floats, votes: Floats, clash: Flags
) -> Ints:
    """For each character of ``text``, the index of its glyph or -1. No two chosen glyphs clash.

    A pairing earns by the glyph's score and by its ``votes`` (glyphs, characters) for the letter,
    and pays for lying or being sized otherwise than the letter should. Every way that the word may
    read is tried. A pairing that would not pay is not made, so a letter may go without a glyph.
    """
    widths = np.array([letter_width(letter) for letter in text])
    # The ends allow for the margin that labels leave around the ink.
    total = widths.sum() + 0.2
    places = (widths.cumsum() - widths / 2 + 0.1) / total
    # In ems. Errors in the widths add up along a line.
    slack = 0.2 + 0.15 * np.sqrt(total * places * (1 - places))
    merit = 2.0 + 1.5 * np.sqrt(scores)[:, None] + 3 * np.sqrt(votes)
    merit[:, [letter.isspace() for letter in text]] = -np.inf

    points, offsets = pack(glyphs)
    middles = _middles(points, offsets)
    best, chosen = -np.inf, np.full(len(text), -1)
    for line, prior in readings(word):
        along, ways = locate(middles, line)
        reach = (points * ways.repeat(np.diff(offsets), 0)).sum(1)
        spans = np.maximum.reduceat(reach, offsets[:-1]) - np.minimum.reduceat(reach, offsets[:-1])
        misplaced = np.log1p(((along[:, None] - places) * total / slack) ** 2)
        missized = np.log((spans[:, None] * total + 0.2) / (0.9 * widths + 0.2)) ** 2
        gains = merit - 1.5 * misplaced - 5 * missized
        order = np.argsort(along, kind="stable")
        earned, picks = _best_chain(gains[order], clash[np.ix_(order, order)])
        if earned + prior > best:
            best, chosen = earned + prior, np.where(picks < 0, -1, order[picks])
    return chosen


def _middles(points: Floats, offsets: Ints) -> Floats:
    low, high = np.minimum.reduceat(points, offsets[:-1]), np.maximum.reduceat(points, offsets[:-1])
    return (low + high) / 2


@kernel
def _best_chain(gains: Floats, clash: Flags) -> tuple[float, Ints]:
    """The pairs, rising in both glyph and letter, that gain most; as the glyph of each letter."""
    glyphs, letters = gains.shape
    # Cell (i, j): the best chain that ends in glyph i at some letter before j, and that letter.
    value = np.zeros((glyphs, letters + 1))
    last = np.full((glyphs, letters + 1), -1)
    before = np.full((glyphs, letters), -1)
    for i in range(glyphs):
        for j in range(letters):
            value[i, j + 1], last[i, j + 1] = value[i, j], last[i, j]
            if gains[i, j] <= 0:
                continue
            carried = 0.0
            for k in range(i):
                if value[k, j] > carried and not clash[k, i]:
                    carried, before[i, j] = value[k, j], k
            if carried + gains[i, j] > value[i, j]:
                value[i, j + 1], last[i, j + 1] = carried + gains[i, j], j
    picks = np.full(letters, -1)
    i, j = int(np.argmax(value[:, letters])), letters
    earned = value[i, letters]
    while i >= 0 and last[i, j] >= 0:
        j = last[i, j]
        picks[j] = i
        i = before[i, j]
    return earned, picks
