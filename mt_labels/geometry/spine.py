"""The line along which a word reads, from its outline alone: vertex order proves nothing."""

import cv2
import numpy as np

from mt_labels.arrays import Floats

from .rectangles import turned_rectangles

_STEPS = 64
_STARTS, _REACHES = np.ogrid[: _STEPS // 2, : _STEPS // 2 + 1]


def readings(word: Floats) -> list[tuple[Floats, float]]:
    """The lines that the word may read along, each with the log of how likely it is unseen.

    Text mostly runs along the word's length, and to the right or down. The likeliest comes first.
    """
    found = []
    for line, prior in _spines(word):
        way = line[-1] - line[0]
        right, down = way / max(np.hypot(*way), 1e-9)
        lean = 1.5 * right + 0.3 * down
        found += [(line, prior + lean), (line[::-1], prior - lean)]
    return sorted(found, key=lambda reading: -reading[1])


def _spines(word: Floats) -> list[tuple[Floats, float]]:
    origin = word.mean(0)
    outline = (word - origin).astype(np.float32)
    [corners] = turned_rectangles([word])
    middles = (corners + np.roll(corners, -1, 0)) / 2
    long, short = sorted([middles[::2], middles[1::2]], key=lambda line: -walk(line)[-1])
    length, width = walk(long)[-1], walk(short)[-1]
    area = cv2.contourArea(outline)
    if area < 0.8 * length * width and cv2.arcLength(outline, True) ** 2 > 20 * area:
        return [(middle_line(word), 0.0)]
    # A word of two letters can be higher than it is long.
    return (
        [(long, 0.0), (short, -0.8 * (length / width - 1))]
        if length < 2.5 * width
        else [(long, 0.0)]
    )


def middle_line(word: Floats) -> Floats:
    """Two walkers leave one end of a ribbon by its two sides; the line runs between them.

    The end is the start from which they stay closest together.
    """
    ring = np.vstack([word, word[:1]])
    walked = walk(ring)
    stops = np.arange(_STEPS) * walked[-1] / _STEPS
    points = np.interp(stops, walked, ring[:, 0] + 1j * ring[:, 1])
    one, other = points[_STARTS + _REACHES], points[_STARTS - _REACHES]
    start = np.abs(one - other).sum(1).argmin()
    line = (one[start] + other[start])[::4] / 2
    return np.column_stack([line.real, line.imag])


def walk(line: Floats) -> Floats:
    """How far along the line each of its points lies."""
    return np.concatenate([[0], np.hypot(*np.diff(line, axis=0).T).cumsum()])


def locate(points: Floats, line: Floats) -> tuple[Floats, Floats]:
    """How far along the line each point lies, from 0 to 1, and the line's way there.

    The way is scaled so that its dot product with a step gives the step's share of the length.
    """
    steps, walked = np.diff(line, axis=0), walk(line)
    lengths = np.maximum(np.diff(walked), 1e-9)
    relative = points[:, None] - line[:-1]
    shares = ((relative * steps).sum(2) / lengths**2).clip(0, 1)
    nearest = ((relative - shares[..., None] * steps) ** 2).sum(2).argmin(1)
    ways = (steps / lengths[:, None])[nearest]
    along = walked[nearest] + (relative[np.arange(len(points)), nearest] * ways).sum(1)
    return along / lengths.sum(), ways / lengths.sum()
