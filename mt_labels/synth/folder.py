"""A series of scenes as photos and a TextFuseNet-style COCO file."""

from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from mt_labels.arrays import Size
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.formats.write.writing import write_labels
from mt_labels.io.files import StrPath
from mt_labels.io.images import encode_image
from mt_labels.io.output import output_folder
from mt_labels.runtime.pool import core_count, map_in_processes
from mt_labels.runtime.progress import Progress, tracked
from mt_labels.sample import Sample

from .materials import Materials, load_materials
from .scene import check_size, make_scene

_SCENES_PER_WORKER = 40
"""Fewer are made sooner than another process starts."""
_SCENES_PER_JOB = 10


def write_scenes(
    out: StrPath,
    count: int,
    *,
    seed: int = 0,
    size: int | Size = 512,
    materials: Materials | None = None,
    workers: int | None = 1,
    progress: Progress | None = None,
) -> Dataset:
    """Write scenes 0 to ``count - 1`` of the series ``seed``, and return their labels.

    ``out`` must be new or empty, or hold earlier scenes, which are replaced once all the new ones
    are made. The bytes do not depend on ``workers``; None means all cores.
    """
    size, materials = check_size(size), materials or load_materials()
    if count < 1:
        raise InputError(f"the count must be at least 1, not {count}")
    processes = min(workers or core_count(), count // _SCENES_PER_WORKER)
    jobs = (range(count)[at : at + _SCENES_PER_JOB] for at in range(0, count, _SCENES_PER_JOB))
    with output_folder(out, "synth", sources=materials.backgrounds) as draft:
        (photos := draft.place("images").absolute()).mkdir()
        made = map_in_processes(partial(_write, photos, seed, size, materials), jobs, processes)
        by_index = dict(tracked(chain.from_iterable(made), count, progress))
        samples = [
            replace(sample, image_path=Path(out, "images", f"{sample.name}.jpg"))
            for _, sample in sorted(by_index.items())
        ]
        notes = [*materials.notes, *write_labels(Dataset(samples), draft, "coco")]
    if empty := sum(not sample.polygons for sample in samples):
        notes.append(f"{empty:,} scenes have no text, since the words did not fit; raise --size")
    return Dataset(samples, "coco", notes=notes)


def _write(
    folder: Path, seed: int, size: Size, materials: Materials, indices: range
) -> list[tuple[int, Sample]]:
    made = []
    for index in indices:
        image, sample = make_scene(seed, size, index=index, materials=materials)
        (folder / f"{sample.name}.jpg").write_bytes(encode_image(image, ".jpg", quality=92))
        made.append((index, sample))
    return made
