"""From about where each letter of a word is to a box around its ink."""

import unicodedata

import cv2
import numpy as np

from mt_labels.arrays import Array, Floats, Image, Ints
from mt_labels.geometry.straighten import letter_width
from mt_labels.inference.ocr.ink import inkiness
from mt_labels.inference.ocr.spelled import ACROSS, Spelled
from mt_labels.runtime.jit import kernel

_HEIGHT = 56
_INK = 0.58
"""A little over half-way, since blur makes strokes look wider than they are."""
_THROUGH_INK, _ODD_WIDTH, _GAP_WITHIN, _INK_LEFT_OVER = 12.0, 3.0, 10.0, 18.0
"""What cutting a word pays for each."""
_SLACK = 0.6
"""How far the recogniser usually places a letter from its middle, in letters."""


def letter_boxes(image: Image, word: Spelled) -> list[Floats]:
    """Four corners in the photo for each letter, clockwise from its top left."""
    band, count = word.band, len(word.letters)
    width = int(np.clip(_HEIGHT * band.aspect, 16 * count, 32 * count + 32))
    shade = inkiness(band.strip(image, (_HEIGHT, width)))
    rim = _HEIGHT * ACROSS / (1 + 2 * ACROSS)
    ends = width * (1 - word.ribbon.length / band.length) / 2
    strokes = _strokes(shade > _INK, rim, ends)
    ink = strokes > 0
    ems = np.array([letter_width(letter[0]) for letter in word.letters])
    widths = ems * (width - 2 * ends) / ems.sum()
    # Chinese characters and quotation marks have gaps of their own.
    whole = np.array(
        [unicodedata.east_asian_width(c[0]) not in "WF" and c.isalnum() for c in word.letters]
    )
    depth = np.where(ink, shade.clip(max=1), 0).sum(0, dtype=np.float64) / _HEIGHT
    cuts = _cuts(depth, word.alignment.places * width, widths, whole * _GAP_WITHIN)
    owners = _owners(strokes, cuts)
    boxes = np.column_stack(
        [cuts[:-1], np.full(count, rim), cuts[1:], np.full(count, _HEIGHT - rim)]
    )
    for letter in range(count):
        x, y, w, h = cv2.boundingRect((owners == letter).view(np.uint8))
        if w:
            boxes[letter] = x, y, x + w, y + h
    return list(band.at(boxes[:, [0, 2, 2, 0]] / width, boxes[:, [1, 1, 3, 3]] / _HEIGHT))


def _strokes(ink: Array, rim: float, ends: float) -> Array:
    """Numbered pieces of ink, without those that belong to what lies around the outline."""
    height, width = ink.shape
    count, numbers, stats, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    strokes = np.asarray(numbers, np.int32)
    inner = np.s_[round(rim) : height - round(rim), round(ends) : width - round(ends)]
    areas = stats[:, cv2.CC_STAT_AREA]
    inside = np.bincount(strokes[inner].ravel(), minlength=count)
    # Of a border that has run into a letter, only the part within the outline stays.
    leaky = inside < 0.85 * areas
    outside = np.ones(ink.shape, bool)
    outside[inner] = False
    flat = stats[:, cv2.CC_STAT_HEIGHT] < 0.3 * height
    dropped = (inside < 0.25 * areas) | (inside < 6) | (leaky & flat & (inside < 0.6 * areas))
    return np.where(dropped[strokes] | (leaky[strokes] & outside), 0, strokes)


def _owners(strokes: Array, cuts: Ints) -> Array:
    """Each inked pixel's letter, or -1. A stroke that only leans over a cut stays whole."""
    count = len(cuts) - 1
    cells = np.searchsorted(cuts, np.arange(strokes.shape[1]), side="right")
    shares = np.bincount(
        (strokes * (count + 2) + cells).ravel(), minlength=(strokes.max() + 1) * (count + 2)
    )
    shares = shares.reshape(-1, count + 2)
    main = shares.argmax(1)
    others = shares[1:].sum(0) - shares
    # Unless that would rob a neighbour of most of its ink.
    robbed = (shares > others)[:, 1:-1] & (np.arange(1, count + 1) != main[:, None])
    whole = (shares.max(1) >= 0.8 * shares.sum(1)) & ~robbed.any(1)
    return np.where(strokes > 0, np.where(whole[strokes], main[strokes], cells) - 1, -1)


@kernel
def _cuts(depth: Floats, places: Floats, widths: Floats, holes: Floats) -> Ints:
    """The columns that part the letters best, with one before the first and one after the last.

    A cut pays for the ink that it goes through. A letter pays for lying away from its place, for
    an odd width, and for gaps within it. Ink beyond the ends is paid for too.
    """
    columns, count = len(depth), len(places)
    pitch = widths.mean()
    mass, inked = np.zeros(columns + 1), np.zeros(columns + 1)
    next_ink, last_ink = np.full(columns + 1, columns), np.zeros(columns + 1, np.int64)
    toll = np.zeros(columns + 1)
    for x in range(columns):
        mass[x + 1], inked[x + 1] = mass[x] + depth[x] / pitch, inked[x] + (depth[x] > 0)
        last_ink[x + 1] = x + 1 if depth[x] > 0 else last_ink[x]
        back = columns - 1 - x
        next_ink[back] = back if depth[back] > 0 else next_ink[back + 1]
        toll[x] = _THROUGH_INK * min(depth[x], depth[max(x - 1, 0)])
    cost = np.full((count + 1, columns + 1), np.inf)
    start = np.zeros((count + 1, columns + 1), np.int64)
    cost[0] = _INK_LEFT_OVER * mass + toll
    reach = int(2.5 * pitch) + 2
    for i in range(count):
        low, high = max(int(places[i]) - reach, 0), min(int(places[i]) + reach, columns)
        for a in range(0 if i == 0 else max(min(low, int(places[i - 1])), 0), high):
            for b in range(max(a + 2, low), high + 1 if cost[i, a] < np.inf else 0):
                left, right, own = next_ink[a], last_ink[b], cost[i, a] + toll[b]
                if left >= right:
                    left, right, own = a, b, own + 8
                else:
                    own += holes[i] * (right - left - inked[b] + inked[a]) / pitch
                odd = (right - left + 0.2 * pitch) / (0.85 * widths[i] + 0.2 * pitch)
                own += (((left + right) / 2 - places[i]) / (_SLACK * pitch)) ** 2
                own += _ODD_WIDTH * (odd + 1 / odd - 2)
                if own < cost[i + 1, b]:
                    cost[i + 1, b], start[i + 1, b] = own, a
    cuts = np.zeros(count + 1, np.int64)
    cuts[count] = np.argmin(cost[count] + _INK_LEFT_OVER * (mass[-1] - mass))
    for i in range(count, 0, -1):
        cuts[i - 1] = start[i, cuts[i]]
    return cuts
