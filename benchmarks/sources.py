"""Joining, updating and comparing sets, and finding copies, at growing sizes."""

import hashlib
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw

import mt_labels as mt
from benchmarks.harness import Row, command, measure
from mt_labels.copies import Print, find_copies
from mt_labels.io.thumbnails import shrink

_BOX = np.array([[0, 0], [40, 0], [40, 12], [0, 12]])
_PAGE = (420, 320)


def run(data: Path | None) -> Iterator[Row]:
    for photos, words in ((1000, 10), (10_000, 10), (1, 10_000)):
        old, new = _versions(photos, words)
        case = f"{photos:,} x {words:,} words, one in 50 moved"
        yield measure("diff_datasets", case, partial(mt.diff_datasets, old, new), rounds=1)
        yield measure(
            "read_dataset, update", case, partial(mt.read_dataset, old, update=new), rounds=1
        )
    for count in (10_000, 100_000):
        yield _copies(count)
    if data:
        with tempfile.TemporaryDirectory() as scratch:
            mt.write_dataset(data / "total-text", scratch, "coco")
            yield command("Total-Text and its COCO form", "diff", data / "total-text", scratch)


def _versions(photos: int, words: int) -> tuple[list[mt.Sample], list[mt.Sample]]:
    grid = np.stack([np.arange(words) % 100 * 50, np.arange(words) // 100 * 20], axis=1)[:, None]
    texts = [f"w{row}" for row in range(words)]
    old = [mt.Sample(f"p{number}", _BOX + grid, texts) for number in range(photos)]
    shifts = 3 * (np.random.default_rng(0).random((photos, words, 1, 1)) < 0.02)
    return old, [replace(s, polygons=_BOX + grid + by) for s, by in zip(old, shifts, strict=True)]


def _copies(count: int) -> Row:
    """The worst case: all photos are one form. A tenth is held out, with some copies."""
    forms = [_print(seed, str(seed)) for seed in range(count)]
    held, others = forms[: count // 10], forms[count // 10 :]
    held[: count // 100] = [_print(count - 1 - n, f"copy {n}") for n in range(count // 100)]
    start = time.perf_counter()
    found = find_copies(held, others)
    seconds = time.perf_counter() - start
    right = sum(others[copy.other].name == str(count - 1 - copy.held) for copy in found)
    note = f"finds {right:,} of {count // 100:,}, and {len(found) - right:,} others"
    return Row("find_copies", f"{count:,} filled copies of one form", seconds, note=note)


def _print(seed: int, name: str) -> Print:
    picture = partial(_form, seed, name != str(seed))
    digest = hashlib.sha256(name.encode()).digest()
    return Print(name, digest, shrink(picture()[..., 0].copy(), _PAGE), 1, _PAGE, picture)


def _form(seed: int, noisy: bool) -> np.ndarray:
    random, page = np.random.default_rng(seed), _template().copy()
    for row, digits in enumerate(random.integers(10, size=(6, 6))):
        page[28 + 60 * row : 42 + 60 * row, 170:218] = np.hstack(_digits()[digits])
    if noisy:
        page = (page - random.integers(0, 6, page.shape).clip(max=page)).astype(np.uint8)
    return np.dstack([page] * 3)


@cache
def _template() -> np.ndarray:
    page = PIL.Image.new("L", _PAGE[::-1], 255)
    for row in range(6):
        ImageDraw.Draw(page).rectangle((20, 20 + 60 * row, 300, 50 + 60 * row), outline=0)
        ImageDraw.Draw(page).text((28, 28 + 60 * row), f"Field number {row}", 0)
    return np.array(page)


@cache
def _digits() -> np.ndarray:
    glyphs = [PIL.Image.new("L", (8, 14), 255) for _ in range(10)]
    for digit, glyph in enumerate(glyphs):
        ImageDraw.Draw(glyph).text((0, -1), str(digit), 0, font_size=13)
    return np.array(glyphs)
