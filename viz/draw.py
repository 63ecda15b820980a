"""Smooth lines, fills and tags on photos, in our pixel convention."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw

from mt_labels.arrays import Array, Image, Polygons, Size
from mt_labels.errors import InputError
from mt_labels.geometry.ragged import pack, unpack
from mt_labels.limits import MAX_COORDINATE

from .typefaces import setting

Colour = tuple[int, int, int]
GREEN: Colour = (52, 226, 150)
GREY: Colour = (165, 172, 186)
INK: Colour = (15, 18, 26)
_SHIFT = 4
_MOST_COVERED = 0.08
"""So much of a chip may lie on polygons: the corner of a slanted word, but no letters."""
_SIDES = np.array([(0.15, 1), (0.15, -1), (1, 0.3), (-1, 0.3)]).T


def draw_polygons(
    image: Image,
    polygons: Polygons,
    *,
    color: Colour = GREEN,
    thickness: int | None = None,
    fill: float = 0.18,
    labels: Sequence[str] = (),
) -> Image:
    """A copy of an RGB image with the polygons on it.

    ``fill`` is the opacity of their insides, and ``labels`` puts a tag above each. The default
    thickness suits the image's size. Polygons with a coordinate that is not finite are left out.
    """
    if len(labels) not in (0, len(polygons)):
        raise InputError(f"{len(polygons)} polygons but {len(labels)} labels")
    drawn = np.array(image, order="C")
    thickness = thickness or max(1, round(np.sqrt(image.shape[0] * image.shape[1]) / 400))
    if fill:
        shade(drawn, polygons, color, fill)
    stroke(drawn, polygons, color, thickness)
    return tag(drawn, polygons, labels, color, 9 + 2 * thickness) if len(labels) else drawn


def stroke(
    image: Image, lines: Polygons, colour: Colour, thickness: int, *, closed: bool = True
) -> None:
    """Draw the outlines in place."""
    cv2.polylines(image, _fixed(lines), closed, colour, thickness, cv2.LINE_AA, _SHIFT)


def shade(image: Image, polygons: Polygons, colour: Colour, opacity: float) -> None:
    """Tint the insides in place."""
    layer = image.copy()
    # In a single call, OpenCV would leave holes where polygons overlap.
    for points in _fixed(polygons):
        cv2.fillPoly(layer, [points], colour, cv2.LINE_8, _SHIFT)
    cv2.addWeighted(layer, opacity, image, 1 - opacity, 0, image)


def tint(image: Image, cover: Array, colour: Colour, opacity: float) -> None:
    """Blend a colour in, in place, by a map of shares from 0 to 1."""
    weight = np.asarray(cover, np.float32) * np.float32(opacity)
    solid = cv2.merge([np.full(cover.shape, value, np.uint8) for value in colour])
    image[:] = cv2.blendLinear(solid, image, weight, 1 - weight)


def tag(image: Image, polygons: Polygons, texts: Sequence[str], colour: Colour, size: int) -> Image:
    """A copy with each text on a chip by its polygon. One that has no room is left out."""
    picture = PIL.Image.fromarray(image)
    pen = ImageDraw.Draw(picture)
    for text, (left, top, right, bottom) in chips(image.shape[:2], polygons, texts, size):
        line, face = setting(text, size)
        pen.rounded_rectangle((left, top, right, bottom), size // 4, INK)
        pen.text(((left + right) / 2, (top + bottom) / 2), line, colour, face, anchor="mm")
    return np.array(picture)


def chips(
    frame: Size, polygons: Polygons, texts: Sequence[str], size: int
) -> Iterator[tuple[str, tuple[int, int, int, int]]]:
    """Each text that has room, with a box by its polygon that covers no polygon or other box."""
    cost = np.zeros(frame, np.float32)
    for points in _fixed(polygons):
        cv2.fillPoly(cost, [points], 1, cv2.LINE_8, _SHIFT)
    for points, text in zip(unpack(*pack(polygons)), texts, strict=True):
        if not text.strip() or not len(points) or not np.isfinite(points).all():
            continue
        if (points.max(0) < 0).any() or (points.min(0) > frame[::-1]).any():
            continue
        line, face = setting(text, size)
        width, height = round(face.getlength(line) + 0.7 * size), round(1.3 * size)
        # On level text the leftmost of the top vertices wins, and so on round the word.
        top, bottom, left, right = points[(points @ _SIDES).argmin(0)]
        steps = [(0, -height - 3), (0, 3), (-width - 3, 0), (3, 0)]
        corners = np.add([top, bottom, left, right], steps)
        places = np.minimum(corners, np.subtract(frame[::-1], (width, height))).clip(0).astype(int)
        costs = [cost[y : y + height, x : x + width].mean() for x, y in places]
        if min(costs) <= _MOST_COVERED:
            x, y = places[np.argmin(np.round(costs, 2))].tolist()
            cost[y : y + height, x : x + width] = np.inf
            yield text, (x, y, x + width, y + height)


def inscribe(image: Image, polygons: Polygons, texts: Sequence[str], colour: Colour) -> Image:
    """A copy with each text written level in the middle of its polygon, as large as fits."""
    picture = PIL.Image.fromarray(image)
    pen = ImageDraw.Draw(picture)
    for points, text in zip(unpack(*pack(polygons)), texts, strict=True):
        if text.strip() and len(points) and (np.abs(points) <= MAX_COORDINATE).all():
            (x, y), sides, _ = cv2.minAreaRect(points.astype(np.float32))
            line, face = setting(text, 32, most=200)
            # One letter is often higher than it is wide.
            long, high = np.ptp(points, axis=0) if len(line) < 3 else (max(sides), min(sides))
            fits = min(0.85 * high, 32 * long / max(face.getlength(line), 1))
            face = setting(text, int(np.clip(fits, 6, 40)), most=200)[1]
            pen.text((x, y), line, colour, face, anchor="mm")
    return np.array(picture)


def _fixed(polygons: Polygons) -> list[Array]:
    """OpenCV's fixed-point coordinates, in which pixel centres are whole numbers."""
    points, offsets = pack(polygons)
    sane = np.abs(points).max(1) <= 64 * MAX_COORDINATE
    fixed = np.rint((np.where(sane[:, None], points, 0) - 0.5) * 2**_SHIFT).astype(np.int32)
    faults = np.diff(np.concatenate([[0], np.cumsum(~sane)])[offsets])
    rows = zip(unpack(fixed, offsets), faults, strict=True)
    return [row for row, fault in rows if len(row) and not fault]
