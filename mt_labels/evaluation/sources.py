"""Truth and detections from wherever they are kept."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..errors import InputError, LabelError
from ..formats import read_dataset
from ..formats.names import split_named
from ..sample import Sample

Source = str | PathLike[str] | Sequence[Any]
"""A path, a benchmark's name, a Dataset, a Cache, or any sequence of Sample."""


def opened(source: Source, **options: Any) -> Sequence[Any]:
    """The cache or the label set at a path, read with ``options``; anything else as it is."""
    if not isinstance(source, str | PathLike):
        return source
    # zarr is slow to import, so only a path that could be a cache is asked.
    if "://" in str(source) or (Path(source) / "zarr.json").exists():
        from ..cache import open_cache

        return open_cache(str(source), options.get("split"))
    try:
        return read_dataset(source, **options)
    except LabelError as error:
        remedy = "Fix these: a score that leaves out their photos would be wrong."
        raise LabelError(error.problems, remedy) from None


def samples(source: Source, **options: Any) -> list[Sample]:
    """The labels of each photo. No pixel of a cache is read."""
    held = opened(source, **options)
    if hasattr(held, "labels"):
        return [held.labels(index) for index in range(len(held))]
    if isinstance(held, Sample) or not all(isinstance(sample, Sample) for sample in held):
        raise InputError("expected a path, a cache, or a list of Sample(name, polygons)")
    return list(held)


def read_truth(source: Source, split: str | None) -> list[Sample]:
    split = _spelled(split)
    truth = samples(source, split=split)
    chosen = [sample for sample in truth if split in (None, sample.split)]
    if truth and not chosen:
        held = ", ".join(sorted({str(sample.split) for sample in truth}))
        raise InputError(f"the truth has no split {split!r}; it has {held}")
    return chosen


def read_detections(
    source: Source, split: str | None, truth: Sequence[Sample], **options: Any
) -> list[Sample]:
    found = samples(source, detections=True, truth=truth, **options)
    split = _spelled(split)
    if split is None:
        return found
    if len({sample.split for sample in found}) > 1:
        return [sample for sample in found if sample.split in (split, None)]
    return [replace(sample, split=split) for sample in found]


def _spelled(split: str | None) -> str | None:
    return split and (split_named(split) or split)
