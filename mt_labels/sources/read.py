"""From whatever a user has to a `Dataset`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from mt_labels.cache import Cache, CachedSample, is_cache
from mt_labels.classes import choose_classes
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError, LabelError
from mt_labels.formats.read import read_labels
from mt_labels.frames import map_polygons
from mt_labels.io.files import StrPath
from mt_labels.names import split_named
from mt_labels.sample import Sample

from .assign import assign_splits
from .cached import from_cache
from .join import join
from .options import Only, Reading, Source
from .review import is_review, read_review
from .select import only_named, only_split
from .update import updated


def read_dataset(
    source: Source,
    format: str | None = None,
    split: str | None = None,
    *,
    root: StrPath | None = None,
    images: StrPath | None = None,
    encoding: str = "utf-8-sig",
    skip_bad: bool = False,
    unit: str = "word",
    split_of: Mapping[str, str] | None = None,
    classes: str | Iterable[str] | None = None,
    only: Only | None = None,
    update: Source | None = None,
    detections: bool = False,
    yx: bool = False,
    truth: Sequence[Sample] = (),
) -> Dataset:
    """The labels of a folder, file, zip, benchmark, cache, review or samples, or of several.

    Args:
        format: By default each file's format is told from its content.
        split: Only ``train``, ``val`` or ``test``.
        root: The benchmark's own folder.
        images: A folder or zip with the photos, if they are not in or around the source.
        skip_bad: Leave out photos with unusable labels and list them in ``problems``, instead
            of raising `LabelError`. A missing photo is no problem: its ``image_path`` is None.
        unit: ``word`` or ``line``, where a format has both.
        split_of: The split of the photos in a folder or label file, by its name. It overrules
            what names suggest. ``*`` stands for all photos that have none.
        classes: Only these classes are text. ``"all"`` says that all are.
        only: Only the photos with these names, or those that a result flags.
        update: Corrections. Their labels replace those of the same photos, in the order given.
        detections: A number after the coordinates is a score, not a text.
        yx: The files give y before x.
        truth: Another set of the same photos. It lends its photos and their sizes, and the ids
            by which COCO results name them.
    """
    split = split and (split_named(split) or split)
    if unit not in ("word", "line"):
        raise InputError(f"the unit must be word or line, not {unit!r}")
    given = _listed(source)
    # Corrections and lists of names must see every split, or they would take a namesake.
    early_split = (
        split if len(given) == 1 and update is None and only is None and not split_of else None
    )

    def opened(each: Any) -> Dataset:
        if isinstance(each, Dataset):
            return each
        if not isinstance(each, str | os.PathLike) or is_cache(each):
            return from_cache(each, early_split, images)
        if is_review(each):
            return read_review(each, images, read_dataset)
        options: dict[str, Any] = {
            "root": root,
            "images": images,
            "encoding": encoding,
            "unit": unit,
        }
        return read_labels(each, format, early_split, detections=detections, truth=truth, **options)

    data = join(list(map(opened, given)), [_title(each) for each in given])
    if split_of:
        data = assign_splits(data, split_of)
    for fixes in () if update is None else _listed(update):
        data = updated(
            data, read_dataset(fixes, encoding=encoding, unit=unit, skip_bad=True, truth=data)
        )
    if only is not None:
        data = only_named(data, only, encoding)
    if split is not None:
        data = only_split(data, split)
    if classes is not None:
        data = choose_classes(data, classes)
    if yx:
        data = replace(data, samples=[map_polygons(s, lambda p: p[:, ::-1].copy()) for s in data])
    if data.problems and not skip_bad:
        # Whoever made a Dataset has already chosen to go on without its problems.
        accepted = {p for each in given if isinstance(each, Dataset) for p in each.problems}
        if problems := [problem for problem in data.problems if problem not in accepted]:
            raise LabelError(
                problems, "Fix these, or pass --skip-bad to go on without their photos."
            )
    return data


def read_leniently(source: Source, reading: Reading) -> Dataset:
    """The set with its ``problems``, for a caller that lists them along with what it finds."""
    lenient: Reading = {**reading, "skip_bad": True}
    return read_dataset(source, **lenient)


def _listed(source: Source) -> list[Any]:
    """The sources one by one, with each run of samples as a Dataset."""
    if isinstance(source, str | os.PathLike | Dataset | Cache):
        return [source]
    if isinstance(source, Sample | CachedSample):
        return _listed([source])
    if not isinstance(source, Iterable):
        raise InputError(f"expected a path, a cache, or a list of Sample, not {source!r:.60}")
    listed: list[Any] = []
    items = (each.labels() if isinstance(each, CachedSample) else each for each in source)
    for are_samples, run in groupby(items, lambda each: isinstance(each, Sample)):
        alike: list[Any] = list(run)
        listed += [Dataset(alike)] if are_samples else [s for each in alike for s in _listed(each)]
    return listed or [Dataset([])]


def _title(source: Any) -> str:
    """The path, by which to tell its photos from their namesakes in another."""
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "path", "")
    return os.fspath(path)
