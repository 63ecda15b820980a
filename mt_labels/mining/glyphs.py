"""One word's candidates, gathered into the glyphs that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mt_labels.arrays import Flags, Floats, Ints
from mt_labels.geometry.overlap import Overlaps

_SAME_IOU = 0.6
_CLASH_SHARE = 0.55
"""Neighbours in italics or kerned pairs share less than this of the smaller one."""


@dataclass(frozen=True, eq=False)
class Rivals:
    """Which of a word's n candidates compete, as (n, n) tables. Rows go by falling score."""

    same: Flags
    """Nearly one shape: the two differ in little but category."""
    clash: Flags
    """They cannot both be characters, such as a glyph and a box around it and the next."""


def find_rivals(pairs: Overlaps, start: int, stop: int) -> Rivals:
    """The tables for rows ``start`` to ``stop`` of candidates paired with themselves."""
    ours = pairs.select(np.arange(*np.searchsorted(pairs.first, [start, stop])))
    same, clash = np.zeros((2, stop - start, stop - start), bool)
    cells = ours.first - start, ours.second - start
    same[cells] = ours.iou > _SAME_IOU
    clash[cells] = np.maximum(ours.first_share, ours.second_share) > _CLASH_SHARE
    return Rivals(same, clash)


def leaders(rivalry: Flags) -> Ints:
    """For each candidate, the best one that suppresses it, or else itself."""
    leader = np.full(len(rivalry), -1)
    for row in range(len(rivalry)):
        if leader[row] < 0:
            leader[rivalry[row] & (leader < 0)] = row
    return leader


def votes(leader: Ints, guesses: Sequence[str], scores: Floats, letters: str) -> Floats:
    """(n, letters): each leader's best score, among those it leads, for each letter.

    The other case of a letter counts nearly as much, since c, o, s and more look alike in both.
    """
    said = np.array(guesses, str)[:, None]
    wanted = np.array(list(letters), str)
    agreement = np.where(said == wanted, 1, 0.8 * (np.char.lower(said) == np.char.lower(wanted)))
    best = np.zeros(agreement.shape)
    np.maximum.at(best, leader, agreement * scores[:, None])
    return best
