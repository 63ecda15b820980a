"""The text in a photo that no label covers, beside the text that has one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import shapely
from scipy.spatial import KDTree

from mt_labels.arrays import Array, Flags, Floats
from mt_labels.geometry.overlap import overlaps
from mt_labels.geometry.repair import repair_polygons

from .words import Word

TRAITS = ("sure", "read", "letters", "size", "relative size", "level", "whole", "own", "company")
_NEIGHBOURS = 4


@dataclass(frozen=True, eq=False)
class Sightings:
    """The words of a photo outside its ignored regions. Only unlabelled ones are kept whole."""

    traits: Array
    """(N, `TRAITS`): what may decide whether a set's authors would label each."""
    labelled: Flags
    unlabelled: Sequence[Word]


def sightings_of(
    words: Sequence[Word],
    own: Floats,
    outlines: Sequence[Floats],
    ignore: Flags,
    claimed: Sequence[Floats],
) -> Sightings:
    """``claimed`` are the places of labels' texts, which one that has slipped does not cover."""
    covers = [*outlines, *repair_polygons(claimed)[0]]
    ignored = np.append(ignore, np.zeros(len(claimed), bool))
    shapes = np.array([shapely.Polygon(c if len(c) > 2 else None) for c in covers], object)
    tree = shapely.STRtree(shapes)
    pieces = [(p, at) for at, word in enumerate(words) for p in _pieces(word, tree)]
    cores = repair_polygons([piece.ribbon.cut(0, 1, 0.2, 0.8).edge for piece, _ in pieces])[0]
    pairs = overlaps(cores, covers)
    covered = np.bincount(pairs.first, pairs.first_share, len(pieces))
    hidden = np.bincount(pairs.first, pairs.first_share * ignored[pairs.second], len(pieces))
    kept = np.flatnonzero(hidden < 0.15)
    if not len(kept):
        return Sightings(np.zeros((0, len(TRAITS)), np.float32), np.zeros(0, bool), [])
    labelled, seen = covered[kept] > 0.35, [pieces[at][0] for at in kept]
    heights = np.log([max(word.ribbon.height, 1) for word in seen])
    usual = np.median(heights[labelled]) if labelled.any() else heights.max()
    traits = [
        [-np.log(1.003 - min(word.score, 1)) for word in seen],
        [bool(word.letters) for word in seen],
        np.log([np.clip(len(word.letters), 1, 5) for word in seen]),
        heights,
        np.minimum(heights - usual, 0),
        [abs(word.ribbon.angle) < 30 for word in seen],
        [pieces[at][0] is words[pieces[at][1]] for at in kept],
        [own[pieces[at][1]] for at in kept],
        _company(seen, heights, labelled),
    ]
    # Copies, without what they have cached, since these are kept for the whole set.
    loose = [
        replace(w, ribbon=replace(w.ribbon))
        for w, has in zip(seen, labelled, strict=True)
        if not has
    ]
    return Sightings(np.array(traits, np.float32).T, labelled, loose)


def _pieces(word: Word, covers: shapely.STRtree) -> Iterator[Word]:
    """The word, cut where its labels end: what is read as one word may be labelled as two."""
    if len(word.letters) < 3:
        yield word
        return
    middles = shapely.points(word.ribbon.at(word.spans.mean(1), 0.5))
    inside = np.zeros(len(middles), bool)
    inside[covers.query(middles, "dwithin", 0.1 * word.ribbon.height)[0]] = True
    runs = [list(run) for _, run in groupby(range(len(inside)), inside.__getitem__)]
    yield from (word.part(run[0], run[-1] + 1) for run in runs)


def _company(words: Sequence[Word], log_heights: Floats, labelled: Flags) -> Floats:
    """Of the nearest legible words that are not much smaller than each, the share with labels."""
    legible = np.flatnonzero([len(word.letters) > 1 for word in words])
    if not len(legible):
        return np.ones(len(words))
    middles = np.array([word.ribbon.middle.mean(0) for word in words])
    ranks = list(range(1, min(_NEIGHBOURS + 1, len(legible)) + 1))
    nearest = legible[KDTree(middles[legible]).query(middles, ranks)[1]]
    others = nearest != np.arange(len(words))[:, None]
    others &= (others.cumsum(1) <= _NEIGHBOURS) & (
        log_heights[nearest] > log_heights[:, None] - 0.5
    )
    return 1 - (others & ~labelled[nearest]).sum(1) / (others.sum(1) + 1)
