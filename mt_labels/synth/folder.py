"""A series of scenes as photos and a TextFuseNet-style COCO file."""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2

from ..arrays import Size
from ..errors import InputError
from ..folders import claim_folder
from ..formats import write_dataset
from ..images import encode_image
from ..sample import Sample
from .materials import Materials, load_materials
from .scene import check_size, make_scene

_SCENE = re.compile(r"scene_\d+_\d{6,}\.jpg")
_SCENES_PER_WORKER = 40
"""Fewer are made sooner than another process starts."""


def write_scenes(
    out: str | Path,
    count: int,
    *,
    seed: int = 0,
    size: int | Size = 512,
    materials: Materials | None = None,
    workers: int | None = 1,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[list[Sample], list[str]]:
    """Write scenes 0 to ``count - 1`` of the series ``seed``; return their labels, and notes.

    ``out`` must be new or empty, or hold earlier scenes, which are then replaced. The bytes do not
    depend on ``workers``; None means all cores.
    """
    out, size, materials = Path(out), check_size(size), materials or load_materials()
    if count < 1:
        raise InputError(f"the count must be at least 1, not {count}")
    _clear(out)
    work = partial(_write_scene, out / "images", seed, size, materials)
    samples = []
    for sample in _run(work, count, workers or os.cpu_count() or 1):
        samples.append(sample)
        if progress:
            progress(len(samples), count)
    notes = [*materials.notes, *write_dataset(samples, out, "coco", overwrite=True)]
    if empty := sum(not sample.polygons for sample in samples):
        notes.append(f"{empty:,} scenes have no text, since the words did not fit; raise --size")
    return samples, notes


def _clear(out: Path) -> None:
    claim_folder(out, "synth")
    (out / "images").mkdir(exist_ok=True)
    for photo in (out / "images").iterdir():
        if _SCENE.fullmatch(photo.name):
            photo.unlink()


def _run(work: Callable[[int], Sample], count: int, workers: int) -> Iterator[Sample]:
    workers = min(workers, count // _SCENES_PER_WORKER)
    if workers < 2:
        yield from map(work, range(count))
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"), partial(cv2.setNumThreads, 1))
    try:
        yield from pool.map(work, range(count), chunksize=20)
    finally:
        pool.shutdown(cancel_futures=True)


def _write_scene(folder: Path, seed: int, size: Size, materials: Materials, index: int) -> Sample:
    image, sample = make_scene(seed, size, index=index, materials=materials)
    path = folder / f"{sample.name}.jpg"
    path.write_bytes(encode_image(image, ".jpg", quality=92))
    return replace(sample, image_path=path)
