"""Reading lines whichever way up they are."""

from collections.abc import Sequence
from dataclasses import dataclass

from mt_labels.arrays import Image
from mt_labels.geometry.ribbon import Ribbon

from .recogniser import HEIGHT, Recogniser, Spelling, width_for

_SQUEEZE = 0.75
"""The recogniser's time goes with a strip's width, and it reads narrowed letters as well."""
_CROWDED = 15
"""Columns for each letter, under which it starts to lose some."""
_UNREAD, _SURE = 0.7, 0.97
_STEEP = 50
_CLEARLY = 0.3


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


def read_either_way(recogniser: Recogniser, image: Image, ribbons: Sequence[Ribbon]) -> list[Line]:
    """Each ribbon, read in the direction in which it reads better.

    The recogniser half reads text that is upside down, so a fair score proves nothing. A few such
    lines are therefore tried both ways, and if one gains, so are all that run as it did.
    """
    ways = [ribbon if -80 < ribbon.angle <= 100 else ribbon.reversed() for ribbon in ribbons]
    lines = read_ribbons(recogniser, image, ways, _SQUEEZE)

    def turn(rows: Sequence[int]) -> list[int]:
        turned = read_ribbons(recogniser, image, [ways[row].reversed() for row in rows], _SQUEEZE)
        gained = []
        for row, line in zip(rows, turned, strict=True):
            if line.spelling.merit > lines[row].spelling.merit + _CLEARLY:
                gained += [row] * (line.spelling.score > 0.9)
                lines[row] = line
        return gained

    long = [row for row, way in enumerate(ways) if way.aspect > 1.3]
    unsure = [row for row in long if lines[row].spelling.score < _SURE]
    unsure.sort(key=lambda row: lines[row].spelling.score - 0.02 * min(ways[row].aspect, 6))
    tried = [row for row in long if abs(ways[row].angle) > _STEEP]
    tried += [row for row in unsure if row not in tried][:PROBES]
    if angles := [ways[row].angle for row in turn(tried) if abs(ways[row].angle) <= _STEEP]:
        alike = (row for row in long if min(abs(ways[row].angle - a) for a in angles) < _STEEP)
        rest = [row for row in alike if row not in tried]
        turned = read_ribbons(recogniser, image, [ways[row].reversed() for row in rest], _SQUEEZE)
        for row, line in zip(rest, turned, strict=True):
            if line.spelling.merit > lines[row].spelling.merit - 0.05:
                lines[row] = line
    return _with_room(recogniser, image, lines)

PROBES = 1
ROOM = 0.9

def _with_room(recogniser: Recogniser, image: Image, lines: list[Line]) -> list[Line]:
    """The lines, with those read again wider whose narrow letters left it in doubt."""
    for row, line in enumerate(lines):
        letters = len(line.spelling.letters)
        if letters > 2 and line.spelling.score > _UNREAD and line.spelling.scores.min() < ROOM:
            pitch = line.spelling.pitch * line.strip.shape[1]
            if pitch < _CROWDED:
                squeeze = _SQUEEZE * min(1.3 * _CROWDED / pitch, 2)
                [wider] = read_ribbons(recogniser, image, [line.ribbon], squeeze)
                lines[row] = max(line, wider, key=lambda each: each.spelling.merit)
    return lines
