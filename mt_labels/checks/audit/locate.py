"""Where a label's text really is, among the words that were read near its outline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.geometry.ribbon import Ribbon

from .letters import stretches
from .words import Word

_EDITS = 0.34
"""The share of a text's letters that may differ in a stretch that is taken for it."""
_FARTHEST = 1.6
"""How far a label is looked for, in its own lengths and heights."""


@dataclass(frozen=True, eq=False)
class Match:
    """A stretch of the photo's letters that may be what a label stands for."""

    letters: Sequence[tuple[Word, int]]
    parts: Sequence[Word]
    edits: int
    whole: bool
    """Whether it starts and stops with a word, so that its ends were seen and not estimated."""
    margins: Floats
    """Pixels by which the outline reaches beyond it: at its start, end, top and bottom."""
    height: float
    cost: float
    spelled: bool = True
    """Whether it was found by its letters, rather than by its place alone."""


def in_frame(way: Ribbon, points: Floats) -> Floats:
    """(..., 2) pixels along a ribbon from its start, and down from its middle."""
    places = np.linspace(0, 1, 2 if len(way.top) == 2 else 25)
    middle = way.at(places, 0.5) @ (1, 1j)
    steps = np.diff(middle)
    lengths = np.maximum(abs(steps), 1e-9)
    spots = points @ (1, 1j)
    nearest = abs(spots[..., None] - (middle[:-1] + steps / 2)).argmin(-1)
    local = (spots - middle[nearest]) * np.conj(steps / lengths)[nearest]
    return np.stack([local.real + (lengths.cumsum() - lengths)[nearest], local.imag], -1)


def count_rows(way: Ribbon, words: Sequence[Word]) -> int:
    """How many lines of text these words make, across an outline."""
    read = [word.ribbon for word in words if word.text]
    levels = sorted((in_frame(way, each.middle.mean(0))[1], each.height) for each in read)
    return bool(levels) + sum(b - a > 0.7 * max(h, k) for (a, h), (b, k) in pairwise(levels))


def reach_of(way: Ribbon) -> Floats:
    """The corners of an upright box that holds all places where a label's text is looked for."""
    points = way.padded(max(way.aspect, 1), 1.2).edge
    return Ribbon.of_box(*points.min(0), *points.max(0)).edge


def matches(way: Ribbon, letters: str, words: Sequence[Word]) -> Iterator[Match]:
    """The stretches that spell ``letters``, or nearly, in each row of these words."""
    for row in _rows(way, [word for word in words if word.letters]):
        spelled = [(word, at) for word in row for at in range(len(word.letters))]
        edits, starts = stretches(letters, "".join(word.letters for word in row))
        most = min(int(_EDITS * len(letters)), edits.min() + 1)
        for stop in np.flatnonzero(edits <= most).tolist():
            # A wrong first letter ties with a missing one, so the start of the word is tried too.
            start = int(starts[stop])
            for first in {start, start - (spelled[start][1] == 1 and most > edits[stop])}:
                count = int(edits[stop]) + start - first
                if match := _match(way, spelled[first:stop], count, len(letters)):
                    yield match


def covered_by(way: Ribbon, words: Sequence[Word]) -> Match | None:
    """For a label with no text to go by, the words that lie most nearly in its outline."""
    found = []
    for row in _rows(way, [word for word in words if word.letters]):
        spans = [in_frame(way, word.ribbon.middle[[0, -1]])[:, 0] for word in row]
        inside = [
            word
            for word, (start, stop) in zip(row, spans, strict=True)
            if min(stop, way.length) - max(start, 0) > 0.3 * max(stop - start, way.length)
            or 0 < (start + stop) / 2 < way.length
        ]
        spelled = [(word, at) for word in inside for at in range(len(word.letters))]
        match = _match(way, spelled, 0, len(spelled)) if spelled else None
        if match and match.margins[2:].min() > -0.8 * match.height:
            found.append(replace(match, spelled=False))
    return min(found, key=lambda match: match.cost, default=None)


def _rows(way: Ribbon, words: Sequence[Word]) -> set[tuple[Word, ...]]:
    """Words that run as the outline does and are level with one another, in reading order."""
    if not words:
        return set()
    ends = in_frame(way, np.array([word.ribbon.middle[[0, -1]] for word in words]))
    (x, y), heights = ends.mean(1).T, np.array([word.ribbon.height for word in words])
    run = ends[:, 1] - ends[:, 0]
    near = (run[:, 0] > abs(run[:, 1])) & (abs(y) < _FARTHEST * way.height)
    order = [at for at in np.argsort(x).tolist() if near[at]]
    level = abs(y[:, None] - y) < 0.45 * np.maximum(heights[:, None], heights)
    return {tuple(words[at] for at in order if level[seed, at]) for seed in order}


def _match(
    way: Ribbon, spelled: Sequence[tuple[Word, int]], edits: int, count: int
) -> Match | None:
    """None if the stretch is too far off to be what a label of ``count`` letters stands for."""
    (first, start), (last, end) = spelled[0], spelled[-1]
    opens, closes = start == 0, end + 1 == len(last.letters)
    parts = [
        word.part(start if word is first else 0, end + 1 if word is last else len(word.letters))
        for word in dict.fromkeys(word for word, _ in spelled)
    ]
    left = _nearest(way, 0, first, first.spans[start, 0], 0 if opens else None)
    right = _nearest(way, way.length, last, last.spans[end, 1], 1 if closes else None)
    top, bottom = _top_and_bottom(way, parts)
    margins = np.array([left, way.length - right, way.height / 2 + top, way.height / 2 - bottom])
    length, whole = max(way.length, way.height), opens and closes
    off = abs(margins[:2]).mean() / length + abs(margins[2:]).mean() / way.height
    # A few letters, or nearly the right ones, are found by chance in other text.
    if bottom <= top or off > (_FARTHEST if count > (2 if whole else 4) else 1):
        return None
    if edits and not (0.4 < (bottom - top) / way.height < 2 and margins[:2].min() >= -0.8 * length):
        return None
    cost = off + 2 * edits / count + 0.1 * (2 - opens - closes)
    return Match(spelled, parts, edits, whole, margins, float(bottom - top), float(cost))


def _nearest(way: Ribbon, drawn: float, word: Word, letter: float, rim: float | None) -> float:
    """Where along an outline its text ends. Punctuation up to a word's ``rim`` may be in or out."""
    places = word.ribbon.at([letter, letter if rim is None else rim], 0.5)
    return float(np.clip(drawn, *np.sort(in_frame(way, places)[:, 0])))


def _top_and_bottom(way: Ribbon, parts: Sequence[Word]) -> Floats:
    """Tall words count most, since a line's outline follows them."""
    places = np.linspace(0.1, 0.9, 5)[:, None]
    sides = [in_frame(way, part.ribbon.at(places, (0, 1)))[..., 1].mean(0) for part in parts]
    weights = [part.ribbon.length * part.ribbon.height**2 + 1e-9 for part in parts]
    return np.average(sides, 0, weights)
