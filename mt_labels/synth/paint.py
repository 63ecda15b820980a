"""Pixels: backgrounds, clutter, painted signs, and what a camera does to them."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from mt_labels.arrays import Array, Size
from mt_labels.io.images import fit_size, photo_size, read_image

from .materials import Materials

_LUMA = np.array([0.299, 0.587, 0.114])
CONTRAST = 70
"""The least difference in luma between letters and what surrounds them, before the camera."""


def background(rng: Generator, size: Size, materials: Materials) -> Array:
    """A part of a photo, or a colour wash, under the edges and grids of a street."""
    own = materials.own_backgrounds
    if own or (materials.backgrounds and rng.random() < 0.75):
        path = materials.backgrounds[int(rng.integers(len(materials.backgrounds)))]
        image = _crop(rng, _photo(path, max(size)), size)
        if own:
            return image
        tint = np.column_stack([np.eye(3) * rng.uniform(0.4, 1.1), _colour(rng) - 128.0])
        tint[:, 3] = tint[:, 3] / 3 + 128 * (1 - tint[0, 0])
        image = cv2.transform(image, tint)
    else:
        wash = _colour(rng) + rng.normal(0, 35, (3, 3, 1)) + rng.normal(0, 10, (3, 3, 3))
        image = cv2.resize(wash.clip(0, 255).astype(np.uint8), size[::-1])
    return _clutter(rng, image)


@lru_cache(maxsize=32)
def _photo(path: Path, short_side: int) -> Array:
    size = photo_size(path, upright=True)
    return read_image(path, upright=True, size=fit_size(size, min(*size, 2 * short_side)))


def _crop(rng: Generator, photo: Array, size: Size) -> Array:
    whole = np.array(photo.shape[:2])
    part = np.ceil(np.array(size) * (whole / size).min() * rng.uniform(0.45, 0.99)).astype(int)
    y, x = rng.integers(whole - part + 1)
    crop = cv2.resize(photo[y : y + part[0], x : x + part[1]], size[::-1])
    return cv2.flip(crop, 1) if rng.random() < 0.5 else crop


def _clutter(rng: Generator, image: Array) -> Array:
    """Walls, wires, railings and windows: what a detector must learn is not a letter."""
    layer = image.copy()
    extent = np.array(image.shape[1::-1])
    unit = extent.min()
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    for _ in range(rng.integers(0, 12)):
        colour, kind, place = _colour(rng).tolist(), rng.random(), rng.random(2) * extent
        axes = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 12) + 90 * rng.integers(4), 1)[:, :2]
        if kind < 0.15:
            radii = (rng.uniform(0.02, 0.15, 2) * unit).astype(int).tolist()
            cv2.ellipse(
                layer, place.astype(int).tolist(), radii, 0, 0, 360, colour, -1, cv2.LINE_AA
            )
            continue
        if kind < 0.45:
            cell, counts = rng.uniform(0.1, 0.7, 2), (1, 1)
        elif kind < 0.8:
            cell, counts = rng.uniform([0.003, 0.3], [0.015, 1]), (rng.choice([1, 1, 3, 9]), 1)
        else:
            cell, counts = (
                rng.uniform(0.02, 0.07, 2),
                (int(rng.integers(3, 7)), int(rng.integers(2, 5))),
            )
        pitch = cell + rng.uniform(0.008, 0.04)
        for index in np.ndindex(*counts):
            corners = (square * cell + pitch * index) * unit @ axes + place
            cv2.fillConvexPoly(layer, corners.astype(np.int32), colour, cv2.LINE_AA)
    opacity = rng.uniform(0.55, 1)
    return cv2.addWeighted(layer, opacity, image, 1 - opacity, 0)


def paint_sign(
    rng: Generator, window: Array, ink: Array, sources: tuple[Array, Array], size: float
) -> None:
    """Paint flat ``ink`` into ``window``, with a panel, a shadow or an outline now and then."""

    def seen(flat: Array) -> Array:
        return cv2.remap(flat, sources[0], sources[1], cv2.INTER_LINEAR)

    def coat(cover: Array, colour: Array, opacity: float = 1) -> None:
        weight = cover * np.float32(opacity / 255)
        solid = cv2.merge([np.full(cover.shape, value, np.uint8) for value in colour])
        window[:] = cv2.blendLinear(solid, window, weight, 1 - weight)

    def readable() -> Array | None:
        behind = np.sort(cv2.cvtColor(window, cv2.COLOR_RGB2GRAY)[letters > 0], kind="stable")
        return _contrasting(rng, behind[behind.size // 50], behind[-1 - behind.size // 50])

    letters = seen(ink)
    colour = readable()
    # Over a busy background, large letters can do with an outline but small ones need a panel.
    if rng.random() < 0.4 or (colour is None and size < 36):
        panel = np.full_like(ink, 255)
        if rng.random() < 0.4:
            coat(seen(panel), _colour(rng))
            panel = np.pad(panel[2:-2, 2:-2], 2)
        coat(seen(panel), _colour(rng), rng.uniform(0.88, 1))
        colour = readable()
    outlined = colour is None or (size > 24 and rng.random() < 0.15)
    colour = _colour(rng) if colour is None else colour
    rim = _contrasting(rng, colour @ _LUMA, colour @ _LUMA)
    assert rim is not None
    if rng.random() < 0.2 and colour @ _LUMA > CONTRAST:
        drop = np.column_stack([np.eye(2), rng.uniform(-0.06, 0.06, 2) * size])
        shadow = cv2.warpAffine(letters, drop, letters.shape[::-1])
        coat(cv2.blur(shadow, (3, 3)), np.zeros(3), rng.uniform(0.4, 0.9))
    if outlined:
        reach = 2 * max(1, round(size * rng.uniform(0.02, 0.06))) + 1
        coat(cv2.dilate(letters, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach,) * 2)), rim)
    coat(letters, colour)


def _colour(rng: Generator, luma: float | None = None) -> Array:
    """Mostly muted, sometimes vivid, and of the given brightness."""
    luma = rng.beta(0.8, 0.8) * 255 if luma is None else luma
    hue = rng.normal(0, 90 if rng.random() < 0.5 else 15, 3)
    hue -= hue @ _LUMA
    room = np.where(hue > 0, 255 - luma, luma) / (np.abs(hue) + 1e-9)
    return np.rint(luma + hue * min(1, room.min())).astype(np.uint8)


def _contrasting(rng: Generator, darkest: float, lightest: float) -> Array | None:
    """A colour that stands out from that whole range of luma, if there is one."""
    below, above = max(float(darkest) - CONTRAST, 0), max(255 - CONTRAST - float(lightest), 0)
    if below + above == 0:
        return None
    pick = rng.random() * (below + above)
    return _colour(rng, pick if pick < below else 255 - (pick - below))


def photograph(rng: Generator, image: Array) -> Array:
    """Uneven light, blur, sensor noise and JPEG blocks. None of them moves an edge."""
    height, width = image.shape[:2]
    light = (rng.uniform(165, 225, (3, 3, 1)) + rng.normal(0, 4, 3)).astype(np.uint8)
    image = cv2.multiply(image, cv2.resize(light, (width, height)), scale=1 / 200)
    if rng.random() < 0.6:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.4, 1.2))
    if rng.random() < 0.6:
        noise = np.frombuffer(rng.bytes(image.size), np.uint8).reshape(image.shape)
        strength = rng.uniform(0.01, 0.09)
        image = cv2.addWeighted(image, 1, noise, strength, -127.5 * strength)
    if rng.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))]
        image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
    return image
