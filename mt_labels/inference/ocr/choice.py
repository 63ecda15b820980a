"""From readings that overlap to one for each place, and the places that stay unread."""

from collections.abc import Iterator, Sequence

import numpy as np

from mt_labels.arrays import Size
from mt_labels.geometry.overlap import overlaps
from mt_labels.geometry.repair import repair_polygons
from mt_labels.geometry.ribbon import Ribbon

from .cover import Cover
from .recogniser import Spelling
from .search import Sighting
from .words import Piece, pieces_of

_WORD, _LONE_LETTER, _ON_A_PAGE = 0.9, 0.95, 0.75
"""The least score of what counts as read. The recogniser is overconfident."""
_SEEN = 0.45
"""The detector's score for a line that is text, though it cannot be read."""
_UNBENT = 1.15
"""An unbent reading beats an equal one, whose outline is a box around the whole arc."""
_RIVALS = 0.4
"""Two outlines that share over this much of the smaller are of one place."""
_CLEARLY = 0.2

Shares = dict[int, tuple[float, float]]
"""For each earlier shape that a shape overlaps, the part of this one and of that one in both."""


def is_legible(spelling: Spelling, *, on_a_page: bool = False) -> bool:
    """In a scene, a stray shape is often taken for one letter, and seldom for a word."""
    several = sum(letter.isalnum() for letter in spelling.letters) > 1
    return spelling.score > (_ON_A_PAGE if on_a_page else _WORD if several else _LONE_LETTER)


def choose(
    sightings: Sequence[Sighting], unit: str, size: Size
) -> tuple[list[Piece], list[Ribbon]]:
    """The words or lines that are read, and the bands of text that is seen but not read."""
    clear = [each.line.spelling.score > 0.85 for each in sightings]
    page = len(clear) >= 15 and sum(clear) > 0.7 * len(clear)
    ranked = sorted(sightings, key=lambda each: -_merit(each.line.spelling, each))
    read: list[tuple[Piece, Sighting]] = []
    unread: list[Ribbon] = []
    for sighting in ranked:
        line, first = sighting.line, sighting.look == "first"
        # What only a second look shows must spell something.
        trusted = len(line.spelling.letters) > 2 or (sighting.blob.score > 0.6 and first)
        doubtful = list(_unspelled(line.ribbon, line.spelling))
        for piece in pieces_of(line, unit):
            if trusted and is_legible(piece.spelling, on_a_page=page and first):
                read.append((piece, sighting))
            else:
                doubtful.append(piece.ribbon)
        if (first and sighting.blob.score >= _SEEN) or line.spelling.merit > 0.5:
            unread += doubtful
    pieces = [read[row][0] for row in sorted(_best_readings(read))]
    return pieces, _left_over(unread, [piece.ribbon for piece in pieces], size)


def _merit(spelling: Spelling, sighting: Sighting) -> float:
    return spelling.merit * (_UNBENT if sighting.look == "unbent" else 1)


def _shares(ribbons: Sequence[Ribbon]) -> list[Shares]:
    shapes = repair_polygons([ribbon.edge for ribbon in ribbons])[0]
    pairs = overlaps(shapes, shapes)
    found: list[Shares] = [{} for _ in shapes]
    columns = pairs.first, pairs.second, pairs.first_share, pairs.second_share
    for row, other, own, theirs in zip(*(column.tolist() for column in columns), strict=True):
        if other < row:
            found[row][other] = own, theirs
    return found


def _best_readings(read: Sequence[tuple[Piece, Sighting]]) -> set[int]:
    """The best lines come first. A later word gets a place that is free, or that it earns."""
    merits = [_merit(piece.spelling, sighting) for piece, sighting in read]
    shares, kept = _shares([piece.ribbon for piece, _ in read]), set[int]()
    for row, (_, sighting) in enumerate(read):
        near = (other for other, pair in shares[row].items() if max(pair) > _RIVALS)
        rivals = [other for other in near if other in kept and read[other][1] is not sighting]
        if not rivals or merits[row] > sum(merits[rival] for rival in rivals) + _CLEARLY:
            kept.difference_update(rivals)
            kept.add(row)
    return kept


def _unspelled(ribbon: Ribbon, spelling: Spelling) -> Iterator[Ribbon]:
    """Long ends with no letter, as where a line goes on in a script that the model lacks."""
    if not spelling.letters:
        yield ribbon
        return
    em = 1 / ribbon.aspect
    ends = (0, spelling.places[0] - em / 2), (spelling.places[-1] + em / 2, 1)
    yield from (ribbon.cut(start, stop) for start, stop in ends if stop - start > 1.5 * em)


def _left_over(unread: Sequence[Ribbon], read: Sequence[Ribbon], size: Size) -> list[Ribbon]:
    """The stretches of the unread bands that nothing else accounts for."""
    cover, regions = Cover(size), []
    for ribbon in read:
        cover.add(ribbon)
    for ribbon in unread:
        # A box around an arc is crossed all along by the words that were then read on it.
        steps = int(np.clip(4 * ribbon.aspect, 8, 400))
        u, v = (np.arange(steps)[:, None] + 0.5) / steps, np.linspace(0.1, 0.9, 9)
        free = cover.has(ribbon.at(u, v)).mean(1) < 0.3
        ends = np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(-1, 2) / steps
        for start, stop in ends.tolist():
            if stop - start > min(0.7, 0.8 / ribbon.aspect):
                regions.append(ribbon.cut(start, stop))
                cover.add(regions[-1])
    return regions
