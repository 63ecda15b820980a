"""Faults of the photos: missing, broken, of another size than their labels, or there twice."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import cv2
import numpy as np

from mt_labels.arrays import Array, Size
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.frames import check_size, no_photo
from mt_labels.io.files import File, shown
from mt_labels.io.images import fit_size, read_image, read_photo_bytes, thumbnail
from mt_labels.runtime.pool import map_in_threads
from mt_labels.sample import Sample

from .findings import STOPS, Finding, about_photo

# The most that a resized or re-saved copy differs, of 255: in an 8 x 8 thumbnail, and in detail.
_ROUGH_GAP = 6
_FINE_GAP = 24


@dataclass(frozen=True, eq=False)
class _Photo:
    size: Size
    digest: bytes
    thumbnail: Array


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
        if isinstance(photo, _Photo):
            sample = sample if sample.size else replace(sample, size=photo.size)
            photos[sample] = photo
            findings += _mismatch(sample, photo.size)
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
    return samples, [*findings, *_repeats(photos)]


def _inspect(sample: Sample) -> _Photo | str | None:
    """The photo, or why it cannot be read; None if there is none."""
    if sample.image_path is None:
        return None
    try:
        header, cells = thumbnail(data := read_photo_bytes(sample.image_path))
    except InputError as error:
        place = f"{shown(sample.image_path)}: "
        return place + str(error).removeprefix(place)
    rough = cv2.resize(cells, (8, 8), interpolation=cv2.INTER_AREA)
    return _Photo(header.size(sample.upright), hashlib.sha256(data).digest(), rough)


def _gray(photo: File | None, side: int) -> Array:
    assert photo is not None
    return cv2.cvtColor(read_image(photo, upright=True, size=(side, side)), cv2.COLOR_RGB2GRAY)


def _mismatch(sample: Sample, size: Size) -> list[Finding]:
    try:
        check_size(sample, size)
    except InputError as error:
        return [
            about_photo("size-mismatch", "error", str(error), STOPS, replace(sample, size=size))
        ]
    return []


def _repeats(photos: dict[Sample, _Photo]) -> Iterator[Finding]:
    """Equal files anywhere, and resized or re-saved copies across splits."""
    action = "stores both"
    firsts: dict[bytes, Sample] = {}
    for sample, photo in photos.items():
        first = firsts.setdefault(photo.digest, sample)
        if first is not sample:
            cause = f"{sample.full_name} is byte for byte the photo {first.full_name}"
            leak = first.split != sample.split
            kind, severity = ("leak", "error") if leak else ("repeated-photo", "warning")
            yield about_photo(kind, severity, cause, action, sample, first)
    by_split: dict[str | None, list[Sample]] = {}
    for sample in firsts.values():
        by_split.setdefault(sample.split, []).append(sample)
    for larger, smaller in combinations(sorted(by_split.values(), key=len, reverse=True), 2):
        for sample, other in _lookalikes(smaller, larger, photos):
            cause = (
                f"{sample.full_name} looks the same as {other.full_name}: resized or saved again"
            )
            yield about_photo("leak", "error", cause, action, sample, other)


def _lookalikes(
    samples: Sequence[Sample], others: Sequence[Sample], photos: dict[Sample, _Photo]
) -> Iterator[tuple[Sample, Sample]]:
    from scipy.spatial import KDTree

    ours, theirs = ([photos[s].thumbnail.ravel() for s in side] for side in (samples, others))
    gaps, nearest = KDTree(theirs).query(ours, p=np.inf, distance_upper_bound=_ROUGH_GAP + 0.5)
    for row in np.flatnonzero(np.isfinite(gaps)).tolist():
        pair = samples[row], others[nearest[row]]
        # Pages of one form, or scenes on one background, are alike until the words show.
        side = min(1024, *(min(photos[s].size) for s in pair))
        one, other = (cv2.GaussianBlur(_gray(s.image_path, side), (0, 0), 1.5) for s in pair)
        if cv2.absdiff(one, other).max() <= _FINE_GAP:
            yield pair
