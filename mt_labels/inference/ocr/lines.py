"""Reading lines whichever way up they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mt_labels.arrays import Image
from mt_labels.geometry.ribbon import Ribbon

from .recogniser import HEIGHT, Recogniser, Spelling, width_for

_SQUEEZE = 0.8
"""The recogniser's time goes with a strip's width, and it reads narrowed letters nearly as well."""
_LITTLE_TEXT = 30
"""Lines that are no longer than so many heights in all are not worth narrowing."""
_STEEP = 50


@dataclass(frozen=True, eq=False)
class Line:
    """A ribbon that has been read."""

    ribbon: Ribbon
    strip: Image
    spelling: Spelling


def read_ribbons(
    recogniser: Recogniser, image: Image, ribbons: Sequence[Ribbon], squeeze: float = 1
) -> list[Line]:
    strips = [each.strip(image, (HEIGHT, width_for(squeeze * each.aspect))) for each in ribbons]
    return list(map(Line, ribbons, strips, recogniser.read(strips)))


def read_either_way(
    recogniser: Recogniser, image: Image, ribbons: Sequence[Ribbon], *, wary: bool
) -> list[Line]:
    """Each ribbon, read in the direction in which it reads better.

    Steep lines are read both ways, and of the others only the most doubtful. If that one gains, so
    are all the rest. ``wary`` doubts even a fair score, since text that is upside down gets those.
    """
    ways = [ribbon if -80 < ribbon.angle <= 100 else ribbon.reversed() for ribbon in ribbons]
    squeeze = 1 if wary and sum(way.aspect for way in ways) < _LITTLE_TEXT else _SQUEEZE
    lines = read_ribbons(recogniser, image, ways, squeeze)

    def turn(rows: Sequence[int], gain: float) -> bool:
        turned = read_ribbons(recogniser, image, [ways[row].reversed() for row in rows], squeeze)
        for row, line in zip(rows, turned, strict=True):
            if line.spelling.merit > lines[row].spelling.merit + gain:
                lines[row] = line
        return any(lines[row] in turned and lines[row].spelling.score > 0.9 for row in rows)

    long = [row for row, way in enumerate(ways) if way.aspect > 1.3]
    steep = [row for row in long if abs(ways[row].angle) > _STEEP]
    level = [row for row in long if abs(ways[row].angle) <= _STEEP]
    turn(steep, 0)
    if level:
        probe = min(level, key=lambda row: _trust(lines[row]))
        toll = turn_toll(lines[probe].spelling)
        if lines[probe].spelling.score < (0.995 if wary else 0.8) and turn([probe], toll):
            turn([row for row in level if row != probe], -0.02)
    return lines


def turn_toll(spelling: Spelling) -> float:
    """The merit that turning a text over must gain. A short one, such as 6, may read both ways."""
    return 0.02 if len(spelling.letters) > 3 else 0.2


def _trust(line: Line) -> float:
    """Least for a long line that is half read, which tells most about the way up."""
    return max(line.spelling.score, 0.7) - 0.03 * min(len(line.spelling.letters), 8)


def proofread(recogniser: Recogniser, image: Image, ribbon: Ribbon, first: Spelling) -> Spelling:
    """A whole line with a doubtful letter, read again from its fitted outline.

    One wrong letter spoils a long text, and two readings seldom err in the same place.
    """
    if first.scores.min() > 0.9:
        return first
    [line] = read_ribbons(recogniser, image, [ribbon.padded(0.15, 0.12)])
    second = line.spelling
    if len(second.letters) == len(first.letters):
        rows = zip(first.letters, second.letters, first.scores >= second.scores, strict=True)
        letters = [own if surer else other for own, other, surer in rows]
        return replace(first, letters=letters, scores=np.maximum(first.scores, second.scores))
    surer = (
        second.merit > 0.8 * first.merit and (1 - second.scores).sum() < (1 - first.scores).sum()
    )
    return second if second.letters and surer else first
