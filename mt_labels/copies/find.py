"""Which photos of one group are copies of photos of another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from mt_labels.arrays import Array, Size
from mt_labels.io.exif import TURNS
from mt_labels.io.files import File
from mt_labels.io.images import read_photo_bytes, resize, thumbnail
from mt_labels.runtime.pool import map_in_threads

from .nearest import embed, nearest
from .prints import Print

_ROBOFLOW = re.compile(r"([^/]+)\.rf\.[0-9A-Za-z]+$")
_CANDIDATES = 24
_MISSES = 2
"""Of a photo's nearest, so many that prove to be no copies end the search."""
# The most that a copy differs, of 255: in a thumbnail's worst and typical cell, and in detail.
_ROUGH_GAP, _TYPICAL_GAP, _FINE_GAP = 32, 4, 22
_ALIASED_GAP = 60
_NEARBY = 15


class Copy(NamedTuple):
    held: int
    other: int
    how: str
    """Completes "the one ... the other"."""


def find_copies(held: Sequence[Print], others: Sequence[Print]) -> list[Copy]:
    """Pairs in which each photo that has a copy in the other group stands at least once.

    The search starts from ``held``, so that should be the smaller group. Crops and mirror images
    are found only by their names.
    """
    if not held or not others:
        return []
    found = [
        *_sharing([p.digest for p in held], [p.digest for p in others], "is byte for byte"),
        *_sharing(
            _roboflow_names(held), _roboflow_names(others), "is by its name a Roboflow variant of"
        ),
    ]
    unique = {(copy.held, copy.other): copy for copy in reversed(found)}
    return sorted([*unique.values(), *_lookalikes(held, others, found)])


def families(photos: Sequence[Print]) -> list[str]:
    """For each photo, the first name among those that share its bytes or its Roboflow name."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    keys = [photo.digest for photo in photos], _roboflow_names(photos)
    links = [pair[:2] for each in keys for pair in _sharing(each, each, "") if pair[0] != pair[1]]
    if not links:
        return [photo.name for photo in photos]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(photos),) * 2)
    labels = connected_components(graph, directed=False)[1].tolist()
    first: dict[int, str] = {}
    for label, photo in zip(labels, photos, strict=True):
        first[label] = min(first.get(label, photo.name), photo.name)
    return [first[label] for label in labels]


def look_alike(one: File, other: File) -> bool:
    """Whether the files are equal, or their pictures are at a glance, in either EXIF frame."""
    first, second = read_photo_bytes(one), read_photo_bytes(other)
    if first == second:
        return True
    (header, cells), (other_header, other_cells) = thumbnail(first), thumbnail(second)
    stored = TURNS[header.orientation].back.pixels(cells)
    other_stored = TURNS[other_header.orientation].back.pixels(other_cells)
    return _roughly_alike(cells, other_cells) or _roughly_alike(stored, other_stored)


def _roboflow_names(photos: Sequence[Print]) -> list[str | None]:
    return [match[1] if (match := _ROBOFLOW.search(photo.name)) else None for photo in photos]


def _sharing(held: Sequence[object], others: Sequence[object], how: str) -> Iterator[Copy]:
    """Each row with the first row of the other group that has its key."""
    firsts: tuple[dict[object, int], ...] = {}, {}
    for first, keys in zip(firsts, (held, others), strict=True):
        first.update((keys[row], row) for row in reversed(range(len(keys))) if keys[row])
    yield from (Copy(row, firsts[1][key], how) for row, key in enumerate(held) if key in firsts[1])
    yield from (
        Copy(firsts[0][key], row, how) for row, key in enumerate(others) if key in firsts[0]
    )


def _lookalikes(
    held: Sequence[Print], others: Sequence[Print], known: list[Copy]
) -> Iterator[Copy]:
    """Each copy that is found is searched from in turn, so that a long series is found whole."""
    twins = defaultdict(list)
    for row, photo in enumerate(others):
        twins[photo.digest].append(row)
    views = [(rows[0], view) for rows in twins.values() for view in _views(others[rows[0]])]
    points = embed([view.thumbnail for _, view in views])
    asking = [(row, view) for row, photo in enumerate(held) for view in _views(photo)]
    paired, taken = {copy[:2] for copy in known}, {copy.other for copy in known}
    free = np.arange(len(views))
    while asking and len(free):
        near = nearest(embed([view.thumbnail for _, view in asking]), points[free], _CANDIDATES)
        choices = ([views[n] for n in free[rows[rows >= 0]]] for rows in near)
        jobs = zip((view for _, view in asking), choices, strict=True)
        fresh = []
        for (row, _), matches in zip(asking, map_in_threads(_matches, jobs), strict=True):
            for first, view in matches:
                fresh += [] if first in taken else [(row, view)]
                new = [other for other in twins[view.digest] if (row, other) not in paired]
                yield from (Copy(row, other, "looks the same as") for other in new)
                paired.update((row, other) for other in new)
                taken.update(twins[view.digest])
        asking, free = fresh, np.array([n for n in free.tolist() if views[n][0] not in taken], int)


def _views(photo: Print) -> list[Print]:
    """A tool that saves a turned photo again may keep its pixels and drop its tag."""
    if photo.orientation in (0, 1):
        return [photo]
    back = TURNS[photo.orientation].back
    picture = partial(lambda load: back.pixels(load()), photo.picture)
    cells, size = back.pixels(photo.thumbnail), back.size(photo.size)
    return [photo, photo._replace(thumbnail=cells, size=size, picture=picture)]


def _matches(job: tuple[Print, list[tuple[int, Print]]]) -> list[tuple[int, Print]]:
    """Pages of one form, or scenes on one background, are alike until the words show."""
    photo, candidates = job
    matches: list[tuple[int, Print]] = []
    misses, picture = 0, None
    near = [c for c in candidates if _roughly_alike(photo.thumbnail, c[1].thumbnail)]
    for row, other in sorted(
        near, key=lambda c: np.var(photo.thumbnail - c[1].thumbnail.astype(int))
    ):
        if other.digest == job[0].digest:
            continue
        picture = photo.picture() if picture is None else picture
        if _alike_in_detail(picture, photo.size, theirs := other.picture(), other.size):
            if not matches:
                # A tiny copy can look like many forms. Only the nearest, and its like, count.
                photo, picture = other, theirs
            matches.append((row, other))
        elif (misses := misses + 1) == _MISSES:
            break
    return matches


def _roughly_alike(one: Array, other: Array) -> bool:
    gaps = cv2.absdiff(one, other)
    return bool(gaps.max() <= _ROUGH_GAP and cv2.mean(gaps)[0] <= _TYPICAL_GAP)


def _alike_in_detail(one: Array, size: Size, other: Array, other_size: Size) -> bool:
    height, width = np.min([one.shape[:2], size, other.shape[:2], other_size], axis=0).tolist()
    greys = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (one, other))
    first, second = (cv2.GaussianBlur(resize(grey, (height, width)), (0, 0), 1.5) for grey in greys)
    if np.ptp(first) <= _FINE_GAP:  # A blank page shows nothing by which it would be a copy.
        return False
    gaps = cv2.absdiff(first, second)
    if gaps.max() <= _FINE_GAP or gaps.max() > _ALIASED_GAP or size == other_size:
        return bool(gaps.max() <= _FINE_GAP)
    # A careless resize disturbs every stroke, and other entries in a form only their own.
    around = np.ones((_NEARBY, _NEARBY), np.uint8)
    inked = cv2.morphologyEx(first, cv2.MORPH_GRADIENT, around) > 2 * _FINE_GAP
    return bool(inked.any() and gaps.max() <= 4 * np.median(cv2.dilate(gaps, around)[inked]))
