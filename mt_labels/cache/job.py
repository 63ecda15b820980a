"""The work for one run of photos. It is the same in this process, a worker or a cluster."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Size
from ..errors import InputError, Problem
from ..images import fit_photo, read_photo_bytes, rescale
from ..sample import Sample
from .manifest import Settings
from .parts import DamageError, Record, load_part, write_part
from .records import encode_labels, encode_targets, split_points
from .store import Store

PHOTOS_VERSION = 1
"""Raise this when a photo would be stored differently, so that rebuilds redo the photos."""
TARGETS_VERSION = 1
"""Raise this when repair or ``make_targets`` gives other results, so that rebuilds redo them."""


@dataclass(frozen=True)
class Job:
    store: Store
    settings: Settings
    samples: Sequence[Sample]
    anchor: str
    """Hash of the first photo's name. It is in the parts' names, so that rebuilds find them."""
    earlier: Sequence[str]
    """Existing parts that may hold records worth keeping."""
    skip_bad: bool
    check_only: bool
    """The build is bound to fail, and only wants to list every bad photo."""
    threads: int


@dataclass
class Result:
    parts: dict[str, str] = field(default_factory=dict)
    """The photos part and the labels part; empty if nothing was written."""
    names: list[str] = field(default_factory=list)
    splits: list[str | None] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """By the name of the summary's field."""
    outcomes: Counter[int] = field(default_factory=Counter)
    marks: Counter[str] = field(default_factory=Counter)
    split_masks: list[dict[str, Any]] = field(default_factory=list)


class _Shelf:
    """Earlier records of one kind, by the hash of everything that they were made from."""

    def __init__(self, job: Job, kind: str) -> None:
        self.job, self.kind = job, kind
        self.records: dict[bytes, Record] = {}
        self.parts: dict[tuple[bytes, ...], str] = {}
        for name in job.earlier:
            if name.startswith(kind):
                with suppress(DamageError):
                    records = load_part(job.store, name).records()
                    self.parts[_keys(records)] = name
                    self.records.update(zip(_keys(records), records, strict=True))

    def count_new(self, records: Sequence[Record]) -> int:
        return sum(key not in self.records for key in _keys(records))

    def save(self, records: Sequence[Record]) -> str:
        prefix = f"{self.kind}-{self.job.anchor}"
        return self.parts.get(_keys(records)) or write_part(self.job.store, prefix, records)


def run_job(job: Job) -> Result:
    """Make a photos part and a labels part, reusing each record whose inputs are unchanged."""
    result = Result()
    old_photos = _Shelf(job, "photos")

    def attempt(sample: Sample) -> Record | Problem:
        try:
            return _photo_record(sample, job.settings, old_photos)
        except InputError as error:
            return _problem(sample, error)

    with ThreadPoolExecutor(job.threads) as pool:
        attempts = list((pool.map if job.threads > 1 else map)(attempt, job.samples))
    if job.check_only:
        return Result(problems=[photo for photo in attempts if isinstance(photo, Problem)])

    old_labels = _Shelf(job, "labels")
    photos, labels = [], []
    for sample, photo in zip(job.samples, attempts, strict=True):
        if not isinstance(photo, Problem):
            try:
                labels.append(_label_record(sample, photo, job.settings, old_labels))
                photos.append(photo)
                _count(result, sample, labels[-1])
                continue
            except InputError as error:
                photo = _problem(sample, error)
        result.problems.append(photo)
        result.counts["skipped_instances"] += len(sample.polygons)
    if photos and (job.skip_bad or not result.problems):
        result.counts["photos_made"] = old_photos.count_new(photos)
        result.counts["targets_made"] = old_labels.count_new(labels)
        result.parts = {"photos": old_photos.save(photos), "labels": old_labels.save(labels)}
    return result


def _photo_record(sample: Sample, settings: Settings, old: _Shelf) -> Record:
    if sample.image_path is None:
        raise InputError(f"no photo found for {sample.name}; if it is elsewhere, give --images")
    # The content is hashed every time: sizes and dates can stay the same when a photo changes.
    data = read_photo_bytes(sample.image_path)
    key = _key((PHOTOS_VERSION, settings.short_side, bool(sample.upright)), data)
    record = old.records.get(key)
    if record is None:
        jpeg, *sizes = fit_photo(data, settings.short_side, upright=sample.upright)
        record = {
            "key": np.frombuffer(key, np.uint8),
            "jpeg": np.frombuffer(jpeg, np.uint8),
            "sizes": np.array(sizes, "<i4"),
        }
    (height, width), _ = _sizes(record)
    if sample.size is not None and tuple(sample.size) != (height, width):
        raise InputError(
            f"the photo is {width} x {height}, but {sample.label_path or 'its label record'} says "
            f"{sample.size[1]} x {sample.size[0]}; use the photo that was labelled, or fix the size"
        )
    return record


def _label_record(sample: Sample, photo: Record, settings: Settings, old: _Shelf) -> Record:
    original, size = _sizes(photo)
    labels = encode_labels(sample, original, size)
    shapes = [rows.shape for rows in labels.values()]
    key = _key((TARGETS_VERSION, settings, shapes), *(rows.tobytes() for rows in labels.values()))
    if key in old.records:
        return old.records[key]
    # Imported here, so that a build with nothing to do does not wait for numba.
    from ..targets import make_targets

    polygons = rescale(split_points(labels["points"], labels["instances"][:, 0]), original, size)
    targets = make_targets(polygons, size, sample.ignore, settings.mu, settings.stride)
    return {"key": np.frombuffer(key, np.uint8), **labels, **encode_targets(targets)}


def _count(result: Result, sample: Sample, labels: Record) -> None:
    result.names.append(sample.name)
    result.splits.append(sample.split)
    result.counts["negatives"] += len(sample.polygons) == 0
    if sample.characters is not None:
        result.counts["characters"] += len(sample.characters)
        result.counts["mined_characters"] += int(np.count_nonzero(sample.characters.mined))
    for row, (outcome, pieces) in enumerate(labels["outcomes"].tolist()):
        result.outcomes[outcome] += 1
        if sample.ignore[row]:
            result.marks[sample.marks[row] or "ignore"] += 1
        if pieces > 1:
            place = {"photo": sample.name, "split": sample.split, "instance": row}
            result.split_masks.append({**place, "pieces": pieces})


def _problem(sample: Sample, error: InputError) -> Problem:
    file = str(sample.image_path or sample.label_path or sample.name)
    message = str(error).removeprefix(f"{file}: ")
    return Problem(file, message, photo=sample.name, split=sample.split)


def _sizes(photo: Record) -> tuple[Size, Size]:
    original, size = map(tuple, photo["sizes"].tolist())
    return original, size


def _key(settings: object, *contents: bytes) -> bytes:
    digest = hashlib.sha256(repr(settings).encode())
    for content in contents:
        digest.update(content)
    return digest.digest()[:16]


def _keys(records: Sequence[Record]) -> tuple[bytes, ...]:
    return tuple(record["key"].tobytes() for record in records)
