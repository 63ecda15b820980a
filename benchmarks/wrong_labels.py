"""Known errors, put into a label set, and the average precision of a list that looks for them."""

import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.random import Generator

from mt_labels.arrays import Floats
from mt_labels.frames import with_header
from mt_labels.geometry.straighten import ways_to_read
from mt_labels.sample import Sample

KINDS = ("missing-label", "wrong-text", "misplaced", "no-text")


class Flag(NamedTuple):
    """An error that was put in, or one that is suspected."""

    photo: str
    kind: str
    instance: int | None
    polygon: Floats | None
    """Of a missing label."""
    score: float = 1.0


def spoil(
    samples: Sequence[Sample], seed: int, share: float = 0.02
) -> tuple[list[Sample], list[Flag]]:
    """The set with ``share`` of its labels each dropped, mistyped, shifted and invented."""
    rng = np.random.default_rng(seed)
    labels = [
        (photo, row)
        for photo, sample in enumerate(samples)
        for row, text in enumerate(sample.texts)
        if not sample.ignore[row] and any(map(str.isalnum, text))
        if ways_to_read(sample.polygons[row])
    ]
    count = max(round(share * len(labels)), 1)
    chosen = [labels[at] for at in rng.permutation(len(labels))[: 4 * count]]
    spoiled, errors = [], []
    for photo, sample in enumerate(map(with_header, samples)):
        kinds = {row: KINDS[at % 4] for at, (own, row) in enumerate(chosen) if own == photo}
        kept = [row for row in range(len(sample.texts)) if kinds.get(row) != "missing-label"]
        polygons, texts = [sample.polygons[r] for r in kept], [sample.texts[r] for r in kept]
        for row, kind in kinds.items():
            at = kept.index(row) if row in kept else None
            if at is not None and kind == "wrong-text":
                texts[at] = _mistyped(texts[at], rng)
            elif at is not None and kind == "misplaced":
                polygons[at] = _shifted(polygons[at], texts[at], rng)
            elif kind == "no-text":
                if (place := _elsewhere(sample, row, polygons, rng)) is None:
                    continue
                other, word = labels[rng.integers(len(labels))]
                at, polygons, texts = (
                    len(texts),
                    [*polygons, place],
                    [*texts, samples[other].texts[word]],
                )
            errors.append(Flag(sample.full_name, kind, at, sample.polygons[row]))
        ignore = np.append(sample.ignore[kept], np.zeros(len(texts) - len(kept), bool))
        frame = {name: getattr(sample, name) for name in ("split", "image_path", "size", "upright")}
        spoiled.append(Sample(sample.name, polygons, texts, ignore, **frame))
    return spoiled, errors


def hits(
    flags: Iterable[Flag], errors: Sequence[Flag], *, strict: bool = False
) -> list[Flag | None]:
    """For each flag in turn, the error that it is the first to point at.

    A missing label needs an IoU of 0.3. If ``strict`` it needs 0.5, and the kind must be right.
    """
    left, found = defaultdict(list), list[Flag | None]()
    for error in errors:
        left[error.photo, error.instance].append(error)
    for flag in flags:
        own = left[flag.photo, flag.instance]
        at = next((at for at, error in enumerate(own) if _points_at(flag, error, strict)), None)
        found.append(None if at is None else own.pop(at))
    return found


def average_precision(found: Sequence[Flag | None], errors: int) -> float:
    """An error that is never found counts as 0."""
    ranks = np.flatnonzero([error is not None for error in found]) + 1
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / errors)


def _points_at(flag: Flag, error: Flag, strict: bool) -> bool:
    if flag.instance is not None:
        return flag.kind == error.kind or not strict
    a, b = (shapely.Polygon(each.polygon).buffer(0) for each in (flag, error))
    return bool(a.intersection(b).area > (0.5 if strict else 0.3) * a.union(b).area)


def _mistyped(text: str, rng: Generator) -> str:
    """One letter or digit is replaced, dropped, added, or swapped with the next."""
    while True:
        at = rng.choice([at for at, character in enumerate(text) if character.isalnum()])
        old, rest = text[at], text[at + 1 :]
        new = rng.choice(list(string.digits if old.isdigit() else string.ascii_lowercase))
        new = new.upper() if old.isupper() else new
        typed = (
            text[:at]
            + [new + rest, rest, old + new + rest, rest[:1] + old + rest[1:]][rng.integers(4)]
        )
        before, after = ([c for c in each.lower() if c.isalnum()] for each in (text, typed))
        if after and after != before:
            return typed


def _shifted(polygon: Floats, text: str, rng: Generator) -> Floats:
    """In any direction, by 0.3 to 0.7 of its own extent that way."""
    way, angle = ways_to_read(polygon, text)[0], rng.uniform(0, 2 * np.pi)
    step = complex(way.length * np.cos(angle), way.height * np.sin(angle))
    step *= rng.uniform(0.3, 0.7) * np.exp(1j * np.radians(way.angle))
    return polygon + np.array([step.real, step.imag])


def _elsewhere(sample: Sample, row: int, now: Sequence[Floats], rng: Generator) -> Floats | None:
    """A copy of an outline at a place in the photo that no label touches, if there is room."""
    assert sample.size
    taken = shapely.union_all([shapely.MultiPoint(p).convex_hull for p in (*sample.polygons, *now)])
    shape = sample.polygons[row] - sample.polygons[row].min(0)
    for attempt in range(200):
        small = shape * 0.8 ** (attempt // 40)
        place = small + rng.random(2) * np.maximum(sample.size[::-1] - small.max(0), 0)
        if not taken.intersects(shapely.MultiPoint(place).convex_hull):
            return place
    return None
