"""From readings that overlap to one for each place, and the places that stay unread."""

from collections.abc import Iterator, Sequence

import numpy as np

from mt_labels.geometry.overlap import overlaps
from mt_labels.geometry.repair import repair_polygons
from mt_labels.geometry.ribbon import Ribbon

from .recogniser import Spelling
from .search import Sighting
from .words import Piece, pieces_of

MIN, ONE, LOW = 0.9, 0.95, 0.0
_UNBENT = 1.15
"""An unbent reading beats an equal one, whose outline is a box around the whole arc."""
_RIVALS = 0.4
"""Two outlines that share over this much of the smaller are of one place."""
REP = 0.2
PUN = 0.95
_SEEN = 0.5
"""The detector's score for a line that is surely text, though it cannot be read."""


EASY, CTX, BS = 0.75, 0.93, 0.6

def is_legible(spelling: Spelling, *, plain: bool = False) -> bool:
    """A stray shape is more often taken for one letter than for a word, unless print is ``plain``."""
    count = sum(letter.isalnum() for letter in spelling.letters)
    return spelling.score > (EASY if plain else MIN if count > 1 else ONE if count else PUN) and spelling.scores.min() > LOW


def choose(sightings: Sequence[Sighting], unit: str) -> tuple[list[Piece], list[Ribbon]]:
    """The words or lines that are read, and the bands of text that is seen but not read."""
    pieces, weights, owners, doubtful = [], [], [], []
    scores = [each.line.spelling.score for each in sightings]
    plain = len(scores) >= 15 and np.mean(np.greater(scores, CTX)) > 0.6
    ranked = sorted(sightings, key=lambda each: -each.line.spelling.merit * _weight(each))
    for row, sighting in enumerate(ranked):
        own = pieces_of(sighting.line, unit)
        legible = [piece for piece in own if is_legible(piece.spelling, plain=plain and not sighting.unbent)]
        legible = legible if sighting.blob.score > BS or len(sighting.line.spelling.letters) > 3 else []
        pieces += legible
        weights += [piece.spelling.merit * _weight(sighting) for piece in legible]
        owners += [row] * len(legible)
        if sighting.blob.score >= _SEEN:
            doubtful += [piece.ribbon for piece in own if piece not in legible]
            doubtful += _unspelled(sighting.line.ribbon, sighting.line.spelling)
    shapes = repair_polygons([*(p.ribbon.edge for p in pieces), *(r.edge for r in doubtful)])[0]
    pairs = overlaps(shapes, shapes)
    earlier: list[list[tuple[int, float, float]]] = [[] for _ in shapes]
    for a, b, *shares in zip(pairs.first, pairs.second, pairs.first_share, pairs.second_share, strict=True):
        earlier[a] += [(b, *shares)] * int(b < a)
    kept: set[int] = set()
    for row in range(len(pieces)):
        rivals = [b for b, *shares in earlier[row] if b in kept and owners[b] != owners[row] and max(shares) > _RIVALS]
        if not rivals or weights[row] > sum(weights[rival] for rival in rivals) + REP:
            kept = kept.difference(rivals) | {row} if rivals else kept
            kept.add(row)
    for row in range(len(pieces), len(shapes)):
        if sum(share for b, share, _ in earlier[row] if b in kept) < _RIVALS:
            kept.add(row)
    rows = sorted(kept)
    return [pieces[r] for r in rows if r < len(pieces)], [doubtful[r - len(pieces)] for r in rows if r >= len(pieces)]


def _weight(sighting: Sighting) -> float:
    return _UNBENT if sighting.unbent else 1


def _unspelled(ribbon: Ribbon, spelling: Spelling) -> Iterator[Ribbon]:
    """Long stretches with no letter, as where a line goes on in a script that it does not know."""
    if not spelling.letters:
        yield ribbon
        return
    em = 1 / ribbon.aspect
    starts, stops = np.append(0, spelling.places + em / 2), np.append(spelling.places - em / 2, 1)
    yield from (ribbon.cut(a, b) for a, b in zip(starts, stops, strict=True) if b - a > 2 * em)
