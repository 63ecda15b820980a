"""Boxes, ellipses, curves and masks as polygons."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mt_labels.arrays import Array, Floats, Ints
from mt_labels.formats.record import check_range, coordinates
from mt_labels.geometry.ragged import to_shapely

_ELLIPSE_POINTS = 32
_BEZIER = np.array(
    [[math.comb(3, k) * t**k * (1 - t) ** (3 - k) for k in range(4)] for t in np.linspace(0, 1, 10)]
)


def numbers_in(text: str) -> list[str]:
    """The items of a list of coordinates, whichever of the usual marks divides them."""
    return re.findall(r"[^\s,;()\[\]]+", text)


def box(*corners: Any) -> list[float]:
    """Two opposite corners as four, clockwise from the top left."""
    x0, y0, x1, y1 = map(float, corners)
    x0, x1 = (x1, x0) if x1 < x0 else (x0, x1)
    y0, y1 = (y1, y0) if y1 < y0 else (y0, y1)
    return [x0, y0, x1, y0, x1, y1, x0, y1]


def turn(values: Sequence[float], degrees: Any, pivot: Sequence[float] = ()) -> Sequence[float]:
    """Flat coordinates turned clockwise on the screen, by default about their mean."""
    if not (angle := math.radians(float(degrees or 0))):
        return values
    xs, ys = values[::2], values[1::2]
    px, py = pivot or (sum(xs) / len(xs), sum(ys) / len(ys))
    cos, sin = math.cos(angle), math.sin(angle)
    return [
        value
        for x, y in zip(xs, ys, strict=True)
        for value in (px + (x - px) * cos - (y - py) * sin, py + (x - px) * sin + (y - py) * cos)
    ]


def ellipse(*centre_and_radii: Any) -> list[float]:
    x, y, rx, ry = map(float, centre_and_radii)
    angles = (2 * math.pi * k / _ELLIPSE_POINTS for k in range(_ELLIPSE_POINTS))
    return [value for a in angles for value in (x + rx * math.cos(a), y + ry * math.sin(a))]


def bezier_pair(control: Any) -> Floats:
    """The outline between a top and a bottom cubic curve, given as eight points."""
    check_range(values := coordinates(control))
    return (_BEZIER @ np.frombuffer(values).reshape(2, 4, 2)).reshape(-1, 2)


def stroke(points: Any) -> Floats:
    """An open line, walked there and back so that it encloses nothing."""
    line = np.reshape(coordinates(points), (-1, 2))
    return np.concatenate([line, line[-2:0:-1]])


def outlines(mask: Array, x: float = 0, y: float = 0) -> list[Floats]:
    """The outer edge of each blob of a mask's pixels, with the mask's top left corner at (x, y)."""
    import cv2

    # OpenCV traces through cell centres, so trace a lattice that has cells on the pixels' edges.
    lattice = np.zeros((2 * mask.shape[0] + 1, 2 * mask.shape[1] + 1), np.uint8)
    lattice[1::2, 1::2] = mask
    lattice = cv2.dilate(lattice, np.ones((3, 3), np.uint8))
    contours = cv2.findContours(lattice, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [contour[:, 0] / 2 + (x, y) for contour in contours] or [np.zeros((0, 2))]


def words_of(characters: Sequence[Floats], words: Sequence[Floats]) -> Ints:
    """For each character the word that covers most of it, and at least half; else -1."""
    import shapely

    small, large = (shapely.make_valid(to_shapely(polygons)) for polygons in (characters, words))
    rows, columns = shapely.STRtree(large).query(small)
    shared = shapely.area(shapely.intersection(small[rows], large[columns]))
    order = np.lexsort((-shapely.area(large[columns]), shared))
    order = order[(shared >= shapely.area(small[rows]) / 2)[order] & (shared[order] > 0)]
    found = np.full(len(characters), -1)
    found[rows[order]] = columns[order]
    return found
