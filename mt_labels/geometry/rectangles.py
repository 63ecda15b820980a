"""The smallest turned rectangle around a polygon."""

import math

import cv2
import numpy as np

from mt_labels.arrays import Floats, Polygons

from .ragged import pack, unpack

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def turned_rectangles(polygons: Polygons) -> list[Floats]:
    """(4, 2) corners, clockwise from the one nearest the top left, as the ICDAR scripts want them.

    Each polygon needs at least one point. A point or a line gives a rectangle with no area.

    >>> turned_rectangles([[(4, 0), (8, 2), (8, 0), (0, 2), (0, 0)]])[0].tolist()
    [[0.0, 0.0], [8.0, 0.0], [8.0, 2.0], [0.0, 2.0]]
    """
    points, offsets = pack(polygons)
    if len(offsets) == 1:
        return []
    starts, counts = offsets[:-1], np.diff(offsets)
    origins = points[starts]
    local = points - origins.repeat(counts, axis=0)
    # OpenCV works in float32, so only its angle is taken.
    axes = np.array([_axes(ring) for ring in unpack(local.astype(np.float32), offsets)])
    along = np.einsum("pij,pj->pi", axes.repeat(counts, axis=0), local)
    low, high = np.minimum.reduceat(along, starts), np.maximum.reduceat(along, starts)
    corners = (low[:, None] + _CORNERS * (high - low)[:, None]) @ axes + origins[:, None]
    order = (corners.sum(axis=2).argmin(axis=1)[:, None] + np.arange(4)) % 4
    return list(corners[np.arange(len(corners))[:, None], order])


def _axes(ring: Floats) -> list[tuple[float, float]]:
    angle = math.radians(cv2.minAreaRect(ring)[2] % 90)
    cos, sin = math.cos(angle), math.sin(angle)
    return [(cos, sin), (-sin, cos)]
