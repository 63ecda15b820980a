"""From a folder, file, zip or benchmark name to samples."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..arrays import Size
from ..errors import InputError, LabelError
from ..files import as_file
from ..sample import Dataset, OnDemand, Sample
from .benchmarks import benchmark_in, locate, not_found
from .joining import give_names, join_records
from .names import LABEL_SUFFIXES, pairing_key, split_named
from .record import Options, Record, collector_paused
from .registry import FORMATS, format_name
from .source import Source

StrPath = str | os.PathLike[str]


@collector_paused()
def read_dataset(
    path: StrPath,
    format: str | None = None,
    split: str | None = None,
    *,
    root: StrPath | None = None,
    images: StrPath | None = None,
    encoding: str = "utf-8-sig",
    skip_bad: bool = False,
    detections: bool = False,
    yx: bool = False,
    truth: Sequence[Sample] = (),
) -> Dataset:
    """Read the labels in a folder, file or zip, or of a benchmark by its name.

    Args:
        format: A key of `FORMATS`. By default each file's format is told from its content.
        split: Only ``train``, ``val`` or ``test``.
        root: The benchmark's own folder.
        images: A folder or zip with the photos, if they are not in or around the source.
        skip_bad: Leave out photos with unusable labels and list them in ``problems``, instead
            of raising `LabelError`. A missing photo is no problem: its ``image_path`` is None.
        detections: A number after the coordinates is a score, not a text.
        yx: The files give y before x.
        truth: The labels that detections belong to. COCO results need them to name their
            photos, and YOLO files without photos to know their sizes.
    """
    place, benchmark = locate(path, root)
    format = format and format_name(format)
    source = Source(place, format, encoding, Options(detections, truth=truth))
    if not source.records and not source.formats:
        if benchmark:
            raise not_found(benchmark, str(place.absolute()))
        raise InputError(
            f"{place}: no label files here. Looked for {', '.join(LABEL_SUFFIXES)} files in "
            f"the formats {format or ', '.join(sorted(FORMATS))}"
        )
    # Detections lie on the truth's photos. A namesake nearby would only lend a wrong size.
    if images is not None or not len(truth):
        source.find_photos(images)
    split = split and (split_named(split) or split)
    records = join_records(_of_split(source.records, split, place), place)
    give_names(records)
    if relative := [record for record in records if record.relative]:
        sizes = {pairing_key(sample.name): sample.size for sample in truth}
        for record in relative:
            _measure(record, sizes)
    problems = [problem for record in records if record.problems for problem in record.located()]
    if problems and not skip_bad:
        raise LabelError(problems, "Fix these, or pass --skip-bad to go on without their photos.")

    formats = sorted({record.format for record in records if record.format} or source.formats)
    implied = (FORMATS[name].benchmark for name in formats)
    named = benchmark_in(records[0].file.path) if records else None
    good = [record for record in records if not record.problems]
    samples: Sequence[Sample] = OnDemand(len(good), partial(_sample, good, detections, yx))
    return Dataset(
        samples if "synthtext" in formats else list(samples),
        "+".join(formats) or "unknown",
        benchmark or next(filter(None, implied), named),
        problems,
        [] if detections else source.unlabelled(split),
        source.passed_over,
    )


def _of_split(records: list[Record], split: str | None, source: Path) -> list[Record]:
    if split is None:
        return records
    if not any(record.split == split for record in records):
        found = ", ".join(sorted({record.split for record in records if record.split}))
        remedy = f"it has {found}" if found else "it has no splits, so leave out --split"
        raise InputError(f"{source} has no split {split!r}; {remedy}")
    # A file too broken to show its split may belong to this one.
    return [
        r for r in records if r.split == split or (r.split is None and r.problems and not r.photo)
    ]


def _measure(record: Record, sizes: Mapping[str, Size | None]) -> None:
    _read_header(record)
    record.size = record.size or sizes.get(pairing_key(record.name))
    if record.size is None and record.rows:
        record.fail(
            "the coordinates are shares of the photo's size, but the photo is missing or "
            "unreadable; name its folder with --images"
        )


def _read_header(record: Record) -> None:
    """Take the size from the photo, or tell from the file's size which way up it was labelled."""
    if record.photo is None or (record.size and record.size[0] == record.size[1]):
        return
    from ..images import photo_size

    with suppress(InputError):
        size = photo_size(photo := as_file(record.photo), upright=record.upright)
        record.size = record.size or size
        if size != record.size == photo_size(photo, upright=not record.upright):
            record.upright = not record.upright


def _sample(records: Sequence[Record], detections: bool, yx: bool, index: int) -> Sample:
    _read_header(records[index])
    sample = records[index].sample()
    if yx:
        sample = replace(sample, polygons=[polygon[:, ::-1].copy() for polygon in sample.polygons])
    if detections and not sample.polygons:
        sample = replace(sample, scores=np.zeros(0))
    return sample
