"""Faults of the photos: missing, broken, of another size than their labels, or there twice."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations, groupby

from mt_labels.arrays import Size
from mt_labels.copies import Print, find_copies, print_of_file
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.frames import check_size
from mt_labels.io.exif import TURNS
from mt_labels.io.images import fit_size
from mt_labels.runtime.pool import map_in_threads
from mt_labels.sample import Sample
from mt_labels.sample_files import no_photo

from .findings import STOPS, Finding, about_photo


def check_photos(
    dataset: Dataset, short_side: int, step: Callable[[int], None]
) -> tuple[list[Sample], list[Finding]]:
    """The samples, each with its size where that can be known, and the findings."""
    findings = [
        Finding("unlabelled", "note", "no label record", "counts it and leaves it out", photo=name)
        for name in map(str, dataset.unlabelled)
    ]
    given = list(dataset)
    labels_only = not dataset.unlabelled and not any(sample.image_path for sample in given)
    if labels_only and len(dataset):
        cause = "none of the photos was found, so only the labels are checked"
        findings.append(Finding("no-photos", "warning", cause, "stops; name them with --images"))
    samples, photos = [], {}
    for sample, photo in zip(given, map_in_threads(_inspect, given), strict=True):
        if isinstance(photo, Print):
            size = photo.size if sample.upright else TURNS[photo.orientation].size(photo.size)
            sample = sample if sample.size else replace(sample, size=size)
            photos[sample] = photo
            findings += _mismatch(sample, size)
        elif photo:
            findings.append(about_photo("broken-photo", "error", photo, STOPS, sample))
        elif not labels_only:
            findings.append(about_photo("missing-photo", "error", no_photo(sample), STOPS, sample))
        try:
            if sample.size:
                fit_size(sample.size, short_side)
        except InputError as error:
            findings.append(about_photo("too-large", "error", str(error), STOPS, sample))
            sample = replace(sample, size=None)
        samples.append(sample)
        step(1)
    return samples, [*findings, *_repeats(photos), *_leaks(photos)]


def _inspect(sample: Sample) -> Print | str | None:
    """The photo, or why it cannot be read; None if there is none."""
    if sample.image_path is None:
        return None
    try:
        return print_of_file(sample.name, sample.image_path)
    except InputError as error:
        return str(error)


def _mismatch(sample: Sample, size: Size) -> list[Finding]:
    try:
        check_size(sample, size)
    except InputError as error:
        return [
            about_photo("size-mismatch", "error", str(error), STOPS, replace(sample, size=size))
        ]
    return []


def _repeats(photos: dict[Sample, Print]) -> Iterator[Finding]:
    firsts: dict[tuple[str | None, bytes], Sample] = {}
    for sample, photo in photos.items():
        first = firsts.setdefault((sample.split, photo.digest), sample)
        if first is not sample:
            cause = f"{sample.full_name} is byte for byte {first.full_name}"
            yield about_photo("repeated-photo", "warning", cause, "stores both", sample, first)


def _leaks(photos: dict[Sample, Print]) -> Iterator[Finding]:
    """One finding for each photo of a smaller split that has a copy in a larger one."""
    by_split: dict[str | None, list[Sample]] = {}
    for sample in photos:
        by_split.setdefault(sample.split, []).append(sample)
    for larger, smaller in combinations(sorted(by_split.values(), key=len, reverse=True), 2):
        trained = {larger[0].split, smaller[0].split} & {"train", None}
        action = "stores both" + (", and training leaves its copy out" if trained else "")
        copies = find_copies([photos[s] for s in smaller], [photos[s] for s in larger])
        for row, own in groupby(copies, lambda copy: copy.held):
            first, *more = own
            sample, other = smaller[row], larger[first.other]
            cause = f"{sample.full_name} {first.how} {other.full_name}"
            cause += f", and has {len(more):,} more copies there" if more else ""
            yield about_photo("leak", "error", cause, action, sample, other)
