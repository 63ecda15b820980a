"""From a folder, file, zip or benchmark name to samples."""

import codecs
import gc
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..errors import InputError, LabelError
from ..files import Entry, as_file, children, is_zip, walk
from ..sample import Dataset, OnDemand, Sample
from .benchmarks import benchmark_in, locate, not_found
from .joining import give_names, join_records
from .label_file import LabelFile, posix
from .names import LABEL_SUFFIXES, name_pattern, names_labels, split_named, split_of, stem_of
from .photos import PhotoIndex, attach_photos, clean_reference, photos_around, set_folder
from .record import Options, Record
from .registry import FORMATS, format_name
from .sorting import is_companion, lost_labels, recognise, sort_files, unrecognised

StrPath = str | os.PathLike[str]
_NEIGHBOURS = 200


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
    source, benchmark = locate(path, root)
    with _collector_paused():
        records, index, passed_over = read_records(
            source,
            format and format_name(format),
            images,
            encoding,
            Options(detections, truth=truth),
        )
        if not records and benchmark:
            raise not_found(benchmark, str(source.absolute()))
        if not records and not passed_over.keys() & {"empty"}:
            raise InputError(
                f"{source}: no label files here. Looked for {', '.join(LABEL_SUFFIXES)} files in "
                f"the formats {', '.join(sorted(FORMATS))}"
            )
        unlabelled = _unlabelled(records, index, source, split and split_named(split))
        records = join_records(_of_split(records, split, source), source)
        give_names(records)
        sizes = (
            {sample.name: sample.size for sample in truth}
            if any(r.relative for r in records)
            else {}
        )
        for record in records:
            if record.relative:
                _measure(record, sizes)
        problems = [problem for record in records for problem in record.located()]
        if problems and not skip_bad:
            raise LabelError(
                problems, "Fix these, or pass --skip-bad to go on without their photos."
            )
        formats = Counter(record.format for record in records if record.format)
        implied = (FORMATS[name].benchmark for name in formats)
        named = benchmark_in(records[0].file.path) if records else None
        good = [record for record in records if not record.problems]
        samples: Sequence[Sample] = OnDemand(len(good), partial(_sample, good, detections, yx))
        return Dataset(
            samples if "synthtext" in formats else list(samples),
            "+".join(sorted(formats)) or "unknown",
            benchmark or next(filter(None, implied), named),
            problems,
            unlabelled,
            sorted(passed_over.get("files", [])),
        )


def read_records(
    source: Path, format: str | None, images: StrPath | None, encoding: str, options: Options
) -> tuple[list[Record], PhotoIndex | None, dict[str, list[str]]]:
    """Every record with its photo and split, the photos they were matched to, and unread files."""
    try:
        b"".decode(encoding), codecs.lookup(encoding)
    except LookupError:
        raise InputError(
            f"{encoding!r} is no text encoding; try utf-8, cp1252 or gb18030"
        ) from None
    full = posix(os.path.abspath(source))  # noqa: PTH100
    single = not source.is_dir() and not is_zip(full)
    folder = full if source.is_dir() else full.rpartition("/")[0] or "/"
    entries: list[Entry] = [full] if single else list(walk(full))

    def label_files(entries: Sequence[Entry]) -> list[LabelFile]:
        return [
            LabelFile(entry, os.path.normpath(f"{source}/{posix(entry)[len(full) :]}"), encoding)
            for entry in entries
            if single or str(entry).lower().endswith(LABEL_SUFFIXES)
        ]

    groups, strays, unwanted = sort_files(label_files(entries), format)
    if not groups and source.is_dir():
        # Downloads that were never unpacked.
        entries += [m for e in entries if isinstance(e, str) and is_zip(e) for m in walk(e)]
        groups, strays, unwanted = sort_files(label_files(entries), format)
    if single and any(FORMATS[name].per_photo for name in groups):
        options = replace(options, neighbours=_neighbours(full, encoding))
    records = []
    for name, files in groups.items():
        for record in FORMATS[name].read(sorted(files, key=lambda file: file.path), options):
            record.format, record.upright = record.format or name, FORMATS[name].upright
            records.append(record)
    own = PhotoIndex([] if single else entries, top := set_folder(folder))
    stems = {stem_of(path).casefold() for path in own.entries} if strays else set()
    lost = lost_labels(strays, records, stems)
    if not groups:
        lost = [unrecognised(file) for file in strays if single or not is_companion(file)]
    records += lost
    for record in records:
        per_photo = not record.format or FORMATS[record.format].per_photo
        record.split = record.split or split_of(
            record.file.folder if per_photo else record.file.path, top
        )
        if record.reference is not None:
            record.reference = clean_reference(record.reference)
            record.name = stem_of(record.reference)
    if images is not None:
        if not Path(images).is_dir() and not is_zip(os.fspath(images)):
            raise InputError(f"{images}: no such folder or zip of photos")
        place = posix(os.path.abspath(images))  # noqa: PTH100
        indexes = iter([PhotoIndex(walk(place), place)])
    else:
        indexes = chain([own], photos_around(folder))
    seekers = [record for record in records if record.format != "coco-results"]
    index = attach_photos(
        seekers, indexes, follow_paths=images is None, strict=not options.detections
    )
    for record in seekers:
        if record.photo is not None and index is not None:
            record.name = stem_of(path := posix(record.photo))
            record.split = record.split or (None if options.detections else index.split(path))
        elif record.reference and not options.detections:
            record.split = record.split or split_named(("/" + record.reference).split("/")[-2])
    read = {record.file for record in lost}
    unread = {"files": [file.shown for file in (*strays, *unwanted) if file not in read]}
    return records, index, unread | ({"empty": []} if groups else {})


def _neighbours(path: str, encoding: str) -> list[LabelFile]:
    """Other files of the same series, which show what the set's lines are like."""
    pattern = name_pattern(path)
    others = (e.path for e in children(path.rpartition("/")[0] or "/") if e.is_file())
    series = (
        other for other in others if posix(other) != path and name_pattern(posix(other)) == pattern
    )
    files = (LabelFile(other, other, encoding) for other in islice(series, _NEIGHBOURS))
    return [file for file in files if recognise(file) == "icdar"]


def _of_split(records: list[Record], split: str | None, source: Path) -> list[Record]:
    if split is None:
        return records
    wanted = split_named(split) or split
    if not any(record.split == wanted for record in records):
        found = ", ".join(sorted({record.split for record in records if record.split}))
        remedy = f"it has {found}" if found else "it has no splits, so leave out --split"
        raise InputError(f"{source} has no split {split!r}; {remedy}")
    # A file too broken to show its split may belong to this one.
    return [
        r for r in records if r.split == wanted or (r.split is None and r.problems and not r.photo)
    ]


def _unlabelled(
    records: Sequence[Record], index: PhotoIndex | None, source: Path, split: str | None
) -> list[str]:
    """Photos without a record, other than the masks and crops that come with some sets."""
    used = {posix(record.photo) for record in records if record.photo is not None}
    lone = (
        source.is_file()
        and len(records) == 1
        and records[0].file.path == posix(str(source.absolute()))
    )
    if (
        index is None
        or not used
        or (lone and FORMATS.get(records[0].format, FORMATS["icdar"]).per_photo)
    ):
        return []
    folders = {path.rpartition("/")[0] for path in used}
    inside = posix(os.path.abspath(source)) + "/"  # noqa: PTH100
    found = []
    for path in index.entries:
        if path in used or (split and index.split(path) not in (split, None)):
            continue
        parts = path.removeprefix(inside).split("/")[:-1]
        beside = path.startswith(inside) and not any(
            names_labels(p) or p == "crop_img" for p in parts
        )
        if path.rpartition("/")[0] in folders or beside:
            found.append(path)
    return sorted(found)


def _measure(record: Record, sizes: dict[str, tuple[int, int] | None]) -> None:
    _read_header(record)
    record.size = record.size or sizes.get(record.name)
    if record.size is None and record.rows:
        record.fail(
            "the coordinates are shares of the photo's size, but the photo is missing or "
            "unreadable; name its folder with --images"
        )


def _read_header(record: Record) -> None:
    """Take the size from the photo, or learn from the labelled size which way up it was labelled."""
    if record.photo is None:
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


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes millions of objects and no cycles; collecting among them doubles its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
