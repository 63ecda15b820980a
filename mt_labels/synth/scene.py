"""One scene: signs are set, posed, placed where there is room, and painted."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import shapely
from numpy.random import Generator

from mt_labels.arrays import Floats, Image, Size
from mt_labels.errors import InputError
from mt_labels.io.fonts import Font
from mt_labels.sample import Characters, Sample

from .materials import Materials, load_materials
from .paint import background, paint_sign, photograph
from .typeset import Lettering, margin, set_line, stack
from .vocabulary import invent_line
from .warp import Warp, random_warp

SIDES = range(64, 4097)
SMALLEST_EM = 16
_bundled = cache(load_materials)


def make_scene(
    seed: int, size: int | Size = 512, *, index: int = 0, materials: Materials | None = None
) -> tuple[Image, Sample]:
    """Scene ``index`` of the series ``seed``: an RGB image, and its word and character labels.

    ``size`` is a side or (height, width). Every word lies wholly in the image and apart from the
    others. A character's polygon is its glyph's ink box, bent and turned as the glyph is.
    """
    size = check_size(size)
    if seed < 0 or index < 0:
        raise InputError(f"the seed and the index cannot be negative; got {seed} and {index}")
    materials = materials or _bundled()
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[index]))
    image = background(rng, size, materials)
    texts: list[str] = []
    words: list[Floats] = []
    characters: list[Floats] = []
    for sign, warp, em, footprint in _place_signs(rng, size, materials):
        low, high = np.floor(footprint.min(0)).astype(int), np.ceil(footprint.max(0)).astype(int)
        window = image[low[1] : high[1], low[0] : high[0]]
        paint_sign(rng, window, sign.ink, warp.sources(low, window.shape[:2]), em)
        texts += sign.words
        # The tolerances add up to less than the margin, so characters stay inside their word.
        words += [outline.round(2) for outline in warp.outlines(sign.word_boxes, 0.7)]
        characters += [outline.round(2) for outline in warp.outlines(sign.character_boxes, 0.3)]
    count = len(characters)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts] or 0)
    no = np.zeros(count, bool)
    labels = Characters(characters, list("".join(texts)), owners, no, np.ones(count), no.copy())
    sample = Sample(f"scene_{seed}_{index:06d}", words, texts, size=size, characters=labels)
    return photograph(rng, image), sample


def check_size(size: int | Size) -> Size:
    height, width = (size, size) if isinstance(size, int) else size
    if height not in SIDES or width not in SIDES:
        raise InputError(
            f"a scene's sides must be from {SIDES[0]} to {SIDES[-1]}, not {width} x {height}"
        )
    return height, width


def _place_signs(
    rng: Generator, size: Size, materials: Materials
) -> Iterator[tuple[Lettering, Warp, float, Floats]]:
    """Signs that fit the image and keep clear of each other, large ones first."""
    extent = np.array(size[::-1])
    largest = max(min(size) / 4.5, 1.5 * SMALLEST_EM)
    smallest = max(SMALLEST_EM, min(size) / 40)
    ems = np.exp(rng.uniform(np.log(smallest), np.log(largest), rng.integers(4, 10)))
    taken: list[shapely.Polygon] = []
    for attempt, wish in enumerate([*np.sort(ems)[::-1], *[smallest] * 30]):
        if taken and attempt >= len(ems):
            return
        sign, em = _write_sign(rng, wish, size[1], materials)
        height, width = sign.ink.shape
        warp = random_warp(rng, (height, width))
        (outline,) = warp.outlines(np.array([[-1, -1, width + 1, height + 1]]), 0.5)
        room = extent - np.ptp(outline, axis=0)
        if (room < 0).any():
            continue
        shifts = rng.random((24, 2)) * room - outline.min(0)
        places = shapely.polygons(outline + shifts[:, None])
        free = np.flatnonzero(~shapely.intersects(np.array(taken)[:, None], places).any(0))
        if free.size:
            taken.append(places[free[0]])
            shapely.prepare(taken[-1])
            yield sign, warp.moved(shifts[free[0]]), em, (outline + shifts[free[0]]).clip(0, extent)


def _write_sign(
    rng: Generator, em: float, width: int, materials: Materials
) -> tuple[Lettering, float]:
    """One to three lines at about ``em`` pixels, and the size that they got."""
    lines = [_choose_line(rng, materials) for _ in range(rng.choice([1, 1, 1, 2, 2, 3]))]
    longest = max(len(" ".join(words)) for words, _ in lines)
    em = max(min(em, 1.15 * width / longest), SMALLEST_EM)
    sizes = [em, *np.maximum(em * rng.uniform(0.55, 1, len(lines) - 1), SMALLEST_EM)]
    rows = [set_line(rng, *line, size) for line, size in zip(lines, sizes, strict=True)]
    gap = int(2 * margin(em) + 3 + em * rng.uniform(0, 0.25))
    border = int(margin(em) + 4 + em * rng.uniform(0.05, 0.35))
    return stack(rows, gap, border, 0.5 if rng.random() < 0.75 else 0), em


def _choose_line(rng: Generator, materials: Materials) -> tuple[list[str], Font]:
    """Words, and a font that has all their letters."""
    fonts, given = materials.fonts, materials.words
    for _ in range(1000):
        count = int(rng.choice([1, 1, 1, 2, 2, 3]))
        picks = rng.integers(len(given), size=count).tolist() if given else []
        words = [given[pick] for pick in picks] or invent_line(rng, count)
        for choice in rng.permutation(len(fonts)):
            if fonts[choice].draws("".join(words)):
                return words, fonts[choice]
    raise InputError("the fonts lack the letters of nearly all the words; name others")
