"""Lines of words set on a flat sign, with the ink box of every character."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mt_labels.arrays import Array, Floats
from mt_labels.io.fonts import PROBE_SIZE, Font, glyph
from mt_labels.io.images import resize


@dataclass(frozen=True, eq=False)
class Lettering:
    ink: Array
    """Coverage from 0 to 255."""
    words: Sequence[str]
    word_boxes: Floats
    """(N, 4) as x0, y0, x1, y1: the ink and a margin."""
    character_boxes: Floats
    """One row for each character of ``"".join(words)``: the ink alone."""


def margin(size: float) -> float:
    """How far a word's label reaches past its ink, which leaves room for an outline."""
    return 1 + 0.06 * size


def set_line(rng: np.random.Generator, words: Sequence[str], font: Font, size: float) -> Lettering:
    """One line at ``size`` pixels to the em, in a random weight, width and letter spacing."""
    # Glyphs are kept at three sizes and scaled down, which also places them between pixels.
    em = PROBE_SIZE * (1 if size <= 32 else 2 if size <= 96 else 4)
    scale = size / em * np.array([np.exp(rng.normal(0, 0.13)), 1])
    bold = round(em * rng.choice([0, 0, 0, 0.02, 0.03]))
    # A hairline face would vanish at small sizes.
    bold = bold or round(em * 0.02 * (glyph(font.path, em, words[0][0]).ink.mean() < 40))
    tracking = 2 * bold + em * (
        rng.uniform(-0.03, 0.08) if rng.random() < 0.85 else rng.random() / 2
    )
    space = 2 * margin(size) / scale[0] + 1.5 * max(tracking, 0) + em * rng.uniform(0.15, 0.45)

    glyphs, corners, edge = [], [], 0.0
    for word in words:
        row = [glyph(font.path, em, character) for character in word]
        lefts = np.cumsum([0, *(g.advance + tracking for g in row[:-1])]) + [g.left for g in row]
        lefts += edge - lefts.min()
        edge = (lefts + [g.ink.shape[1] for g in row]).max() + 2 * bold + space
        glyphs += row
        corners += [(round(left), g.top) for left, g in zip(lefts, row, strict=True)]
    starts = np.array(corners) - np.min(corners, 0) + bold
    ends = starts + np.array([g.ink.shape[::-1] for g in glyphs])
    ink = np.zeros(ends.max(0)[::-1] + bold, np.uint8)
    for g, (x0, y0), (x1, y1) in zip(glyphs, starts.tolist(), ends.tolist(), strict=True):
        np.maximum(ink[y0:y1, x0:x1], g.ink, out=ink[y0:y1, x0:x1])
    if bold:
        ink = cv2.dilate(ink, np.ones((2 * bold + 1,) * 2, np.uint8))

    shape = np.maximum(np.rint(ink.shape[::-1] * scale), 1).astype(int)
    boxes = np.hstack([starts - bold, ends + bold]) * np.tile(shape / ink.shape[::-1], 2)
    firsts = np.cumsum([0, *map(len, words[:-1])])
    low = np.minimum.reduceat(boxes[:, :2], firsts) - margin(size)
    high = np.maximum.reduceat(boxes[:, 2:], firsts) + margin(size)
    ink = resize(ink, (int(shape[1]), int(shape[0])))
    # Strokes thinner than a pixel come out faint, and would lose the contrast that they are given.
    gain = 150 / max(cv2.mean(ink, ink)[0], 1)
    ink = cv2.convertScaleAbs(ink, alpha=gain) if gain > 1 else ink
    return Lettering(ink, words, np.hstack([low, high]), boxes)


def stack(lines: Sequence[Lettering], gap: int, border: int, align: float) -> Lettering:
    """The lines below one another; ``align`` is 0 for flush left and 0.5 for centred."""
    width = max(line.ink.shape[1] for line in lines)
    height = sum(line.ink.shape[0] + gap for line in lines) - gap
    ink = np.zeros((height + 2 * border, width + 2 * border), np.uint8)
    word_boxes, character_boxes, y = [], [], border
    for line in lines:
        rows, columns = line.ink.shape
        x = border + round((width - columns) * align)
        ink[y : y + rows, x : x + columns] = line.ink
        shift = np.array([x, y, x, y])
        word_boxes.append(line.word_boxes + shift)
        character_boxes.append(line.character_boxes + shift)
        y += rows + gap
    words = [word for line in lines for word in line.words]
    return Lettering(ink, words, np.vstack(word_boxes), np.vstack(character_boxes))
