"""TextFuseNet's weak supervision (Eq. 3 and 4): which proposed characters to believe."""

from collections.abc import Sequence
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mt_labels.alphabet import ALPHABET, categories_of
from mt_labels.arrays import Array, Floats, Ints, Polygons
from mt_labels.errors import InputError
from mt_labels.formats.coco.rle import Mask
from mt_labels.geometry.fill import fill_polygons
from mt_labels.geometry.overlap import overlaps
from mt_labels.geometry.repair import repair_polygons


class Verdict(IntEnum):
    """What became of a candidate. The first test that it fails gives the reason."""

    KEPT = 0
    NOT_A_CHARACTER = 1
    LOW_SCORE = 2
    OUTSIDE_WORDS = 3
    IN_IGNORED_WORD = 4
    IN_LABELLED_WORD = 5
    DUPLICATE = 6
    NOT_IN_TRANSCRIPTION = 7
    OUTSIDE_ALPHABET = 8
    TOO_MANY_IN_WORD = 9
    IN_UNSURE_WORD = 10

    @property
    def reason(self) -> str:
        return self.name.lower().replace("_", " ")


def mine_characters(
    words: Polygons,
    candidates: Polygons,
    scores: ArrayLike,
    *,
    masks: Sequence[ArrayLike] | Array | None = None,
    categories: ArrayLike | None = None,
    min_score: float = 0.1,
    min_share: float = 0.8,
    alphabet: str = ALPHABET,
) -> Ints:
    """For each candidate, the index of the word that it is a character of, or -1.

    A candidate is kept when its score is over ``min_score`` (S), over ``min_share`` (T) of it lies
    in one word, and its category, if ``categories`` are given, is one of ``alphabet``'s. Both tests
    are strict. The share is of the polygon's area or, with ``masks``, of the pixels over 0.5 in the
    candidate's (H, W) mask. Of several words, the one that holds most wins, and then the smallest.

    >>> word = [(0, 0), (100, 0), (100, 20), (0, 20)]
    >>> boxes = [[(x, 0), (x + 10, 0), (x + 10, 20), (x, 20)] for x in (5, 20, 92)]
    >>> mine_characters([word], boxes, [0.9, 0.1, 0.9])
    array([ 0, -1, -1])
    """
    verdicts = screen(len(candidates), scores, categories, min_score, alphabet)
    rows = np.flatnonzero(verdicts == Verdict.KEPT)
    owners = np.full(len(candidates), -1)
    if masks is not None and len(masks) != len(candidates):
        raise InputError(f"{len(candidates)} candidates but {len(masks)} masks")
    patches = [] if masks is None else [_patch(masks[row]) for row in rows.tolist()]
    shapes = repair_polygons(take(candidates, rows))[0]
    owners[rows] = assign(repair_polygons(words)[0], shapes, min_share, patches)
    return owners


def screen(
    count: int, scores: ArrayLike, categories: ArrayLike | None, min_score: float, alphabet: str
) -> Ints:
    """The verdicts of the two tests that need no geometry."""
    check_threshold("min_score", min_score)
    verdicts = np.zeros(count, np.int64)
    # Compared in the scores' own precision: as a double, a single's 0.1 would be over 0.1.
    verdicts[~(_column("scores", scores, count) > float(min_score))] = Verdict.LOW_SCORE
    if categories is not None:
        known = np.isin(_column("categories", categories, count), categories_of(alphabet, alphabet))
        verdicts[~known] = Verdict.NOT_A_CHARACTER
    return verdicts


def take(polygons: Polygons, rows: Ints) -> Polygons:
    if isinstance(polygons, np.ndarray):
        return polygons[rows]
    return [polygons[row] for row in rows.tolist()]


def assign(
    words: Polygons, candidates: Polygons, min_share: float, masks: Sequence[Mask | None] = ()
) -> Ints:
    """The word that holds over ``min_share`` of each candidate, or -1. Polygons must be simple.

    Where a candidate has a mask, that is measured instead of its polygon.
    """
    check_threshold("min_share", min_share)
    if any(masks):
        candidates = [_frame(m) if m else p for p, m in zip(candidates, masks, strict=True)]
    pairs = overlaps(candidates, words)
    shares = pairs.first_share
    if any(masks):
        for pair, (row, word) in enumerate(zip(pairs.first, pairs.second, strict=True)):
            if mask := masks[row]:
                moved = np.subtract(words[word], (mask.x, mask.y))
                inside = fill_polygons([moved], mask.pixels.shape)[mask.pixels]
                shares[pair] = inside.sum() / max(inside.size, 1)
    over = np.flatnonzero(shares > min_share)
    sizes = pairs.second_areas[pairs.second[over]]
    ranked = over[np.lexsort((sizes, -shares[over], pairs.first[over]))]
    winners = ranked[np.diff(pairs.first[ranked], prepend=-1) > 0]
    owners = np.full(len(candidates), -1)
    owners[pairs.first[winners]] = pairs.second[winners]
    return owners


def _patch(mask: ArrayLike) -> Mask:
    values = np.asarray(mask)
    if values.ndim != 2:
        raise InputError(f"each mask must be (H, W), in the photo's frame, not {values.shape}")
    pixels = np.ascontiguousarray(values if values.dtype == bool else values > 0.5)
    x, y, width, height = cv2.boundingRect(pixels.view(np.uint8))
    return Mask(x, y, pixels[y : y + height, x : x + width].copy())


def _frame(mask: Mask) -> Floats:
    height, width = mask.pixels.shape
    return np.add([(0.0, 0), (width, 0), (width, height), (0, height)], (mask.x, mask.y))


def _column(name: str, values: ArrayLike, count: int) -> Array:
    column = np.asarray(values)
    if column.shape != (count,) or column.dtype.kind not in "fiu":
        raise InputError(
            f"{name} must be {count} numbers, one for each candidate; "
            f"got {column.dtype} of shape {column.shape}"
        )
    return column


def check_threshold(name: str, value: float) -> None:
    if not 0 <= value < 1:
        raise InputError(f"{name} must be at least 0 and under 1, not {value}")
