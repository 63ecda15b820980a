"""Labels to time: the public test sets where they are at hand, and generated extremes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import mt_labels as mt
from mt_labels.arrays import Array, Size
from mt_labels.io.images import fit_size, rescale


class Labels(NamedTuple):
    polygons: list[Array]
    size: Size
    ignore: Array


def public_sets(data: Path | None, *, short_side: int | None = None) -> dict[str, list[Labels]]:
    """Each set's labels at that short side, or squeezed to 640 x 640 as in a training crop."""
    if data is None:
        return {}
    sets = {
        "CTW1500": mt.read_dataset(data / "labels" / "ctw1500-test-mmocr.json"),
        "Total-Text": mt.read_dataset(data / "total-text", split="test"),
        "ICDAR2015": mt.read_dataset(data / "labels" / "icdar2015-train.zip")[:500],
    }

    def resized(sample: mt.Sample) -> Labels:
        old = sample.size or (720, 1280)
        new = fit_size(old, short_side) if short_side else (640, 640)
        return Labels(rescale(sample.polygons, old, new), new, sample.ignore)

    return {name: [resized(sample) for sample in samples] for name, samples in sets.items()}


def page(words: int, size: Size, vertices: int = 4) -> Labels:
    """A grid of gently bent words that fills the canvas."""
    rng = np.random.default_rng(words)
    rows = max(round((3 * words * size[0] / size[1]) ** 0.5), 1)
    columns = -(-words // rows)
    cell = np.array([size[1] / columns, size[0] / rows])
    along = np.linspace(0, 1, vertices // 2)
    polygons = []
    for i in range(words):
        x = 0.05 + rng.uniform(0.6, 0.9) * along
        y = 0.15 + rng.uniform(-0.1, 0.1) * np.sin(4 * along)
        outline = np.concatenate([np.column_stack([x, y]), np.column_stack([x, y + 0.7])[::-1]])
        polygons.append((outline + np.array([i % columns, i // columns])) * cell)
    return Labels(polygons, size, np.zeros(words, bool))


def extremes() -> dict[str, list[Labels]]:
    return {
        "one word": [page(1, (640, 640))] * 50,
        "1,000 words, 1280 x 1280": [page(1000, (1280, 1280))],
        "10,000 words, 3500 x 2500": [page(10_000, (3500, 2500))],
        "20 polygons of 1,000 vertices": [page(20, (640, 640), 1000)],
        "50 words, 24 megapixels": [page(50, (4000, 6000), 14)],
    }
