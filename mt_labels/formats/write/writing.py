"""From samples to another tool's files."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.formats.codecs.outlines import with_polygons
from mt_labels.formats.record import collector_paused
from mt_labels.formats.registry import FORMATS
from mt_labels.formats.writer import Arrangement, Changes, Page, WholeSet, Writer
from mt_labels.frames import map_polygons, reframe, with_header
from mt_labels.io.output import Draft
from mt_labels.runtime.progress import Progress, tracked
from mt_labels.sample import Sample

from .blanks import blank_samples
from .copies import Copier
from .plan import Plan
from .unsupported import losses

_BATCH = 256
"""How many samples are rounded as one array."""


class Notes(list[str]):
    """A note on each thing that a format cannot hold or changes, and the rest of the account."""

    advice: Sequence[str] = ()
    """What the user must do or know to load the output."""
    samples: Sequence[Sample] | None = None
    """The labels as they were written."""
    blank_tasks: int = 0


@collector_paused()
def write_labels(
    dataset: Dataset,
    draft: Draft,
    format: str,
    *,
    file: str | None = None,
    copy_photos: bool | None = None,
    blank_tasks: bool = True,
    decimals: int = 4,
    progress: Progress | None = None,
) -> Notes:
    """Put the files of a format into the draft. The options are those of `write_dataset`.

    Each split gets a folder, unless ``file`` names the one label file.
    """
    copier, notes = _copier(format, copy_photos), Notes()
    writer = copier.writer
    samples = [s if s.size and not copier.copies(s) else with_header(s) for s in dataset]
    if "{prefix}" in writer.file:
        samples = _all_or_no_scores(samples, notes)
    notes[:0] = losses(samples, format)
    samples = [_in_frame(sample, copier.upright(sample)) for sample in samples]
    notes.samples = samples = _fitted(_rounded(samples, decimals), writer, decimals, notes)
    blanks: list[Sample] = []
    if blank_tasks and writer.photos == "served":
        blanks = list(map(with_header, blank_samples(dataset.unlabelled, samples)))

    whole = _whole([*samples, *blanks], draft.out, dataset.attributes)
    whole = replace(whole, decimals=decimals, file=file, unlabelled=frozenset(blanks))
    plan = Plan(whole.samples, copier, whole.out, file)
    arranged = _arranged(plan, writer, whole)
    draft.check_free(chain((page.name for page in arranged.pages), arranged.side_files))
    total = len(plan.copies) + len(arranged.pages)
    remade: dict[Sample, Path] = {}
    for sample, name in tracked(plan.copies.items(), total, progress):
        copier.copy(sample, place := draft.place(name))
        remade |= {sample: place} if sample.orientation != 1 else {}
    for page in tracked(arranged.pages, total, progress, done=len(plan.copies)):
        _write(draft, page.name, writer.dump(_on_copies(page, remade), page.photos, whole))
    for name, text in arranged.side_files.items():
        _write(draft, name, [text])
    notes += copier.changes(whole.samples)
    notes.advice = [*arranged.advice, *copier.advice(whole.samples)]
    notes.blank_tasks = len(blanks)
    return notes


def label_file_names(samples: Sequence[Sample], format: str) -> list[str]:
    """The files that these samples would get, besides copies of their photos."""
    copier, whole = _copier(format, None), _whole(samples, Path(), {})
    arranged = _arranged(Plan(samples, copier, whole.out, None), copier.writer, whole)
    return [*(page.name for page in arranged.pages), *arranged.side_files]


def _copier(format: str, wanted: bool | None) -> Copier:
    target = FORMATS[format]
    assert target.writer
    return Copier(target, target.writer, wanted)


def _whole(samples: Sequence[Sample], out: Path, attributes: Any) -> WholeSet:
    classes = dict.fromkeys(chain.from_iterable(sample.classes for sample in samples))
    characters = any(sample.characters is not None for sample in samples)
    return WholeSet(samples, list(classes), characters, attributes, out.resolve())


def _arranged(plan: Plan, writer: Writer, whole: WholeSet) -> Arrangement:
    return writer.arrange(plan.pages, whole) if writer.arrange else Arrangement(plan.pages)


def _all_or_no_scores(samples: list[Sample], notes: list[str]) -> list[Sample]:
    """A set of text files has a score on every line or on none, or no reader could tell."""
    scored = sum(len(sample.scores) for sample in samples if sample.scores is not None)
    if scored == sum(len(sample.polygons) for sample in samples):
        if all(sample.scores is None for sample in samples):
            return samples
        return [s if s.scores is not None else replace(s, scores=np.zeros(0)) for s in samples]
    if scored:
        notes.append(f"only {scored:,} instances have a score, so the scores are left out")
    return [s if s.scores is None else replace(s, scores=None) for s in samples]


def _in_frame(sample: Sample, upright: bool) -> Sample:
    """Where the photo has no turn, or there is no telling, both frames are the same."""
    alike = sample.orientation == 1 or not (sample.orientation or sample.image_path)
    return sample if alike else reframe(sample, upright)


def _rounded(samples: Sequence[Sample], decimals: int) -> Iterator[Sample]:
    for start in range(0, len(samples), _BATCH):
        batch = samples[start : start + _BATCH]
        polygons = [polygon for sample in batch for polygon in sample.polygons]
        points = np.concatenate([np.zeros((0, 2)), *polygons])
        sound, rounded = np.isfinite(points).all(), points.round(decimals)
        ends = pairwise(accumulate(map(len, polygons), initial=0))
        if np.array_equal(rounded, points) and sound and not any(s.characters for s in batch):
            yield from batch
            continue
        polygons = [rounded[first:last] for first, last in ends]
        rows = pairwise(accumulate((len(sample.polygons) for sample in batch), initial=0))
        for sample, (first, last) in zip(batch, rows, strict=True):
            if sample.characters or not sound:
                yield map_polygons(sample, partial(_round, sample.name, decimals))
            else:
                yield with_polygons(sample, polygons[first:last])


def _round(name: str, decimals: int, points: Floats) -> Floats:
    if not np.isfinite(points).all():
        raise InputError(f"{name}: a coordinate is not a finite number")
    return points.round(decimals)


def _fitted(
    samples: Iterable[Sample], writer: Writer, decimals: int, notes: list[str]
) -> list[Sample]:
    if writer.fit is None:
        return list(samples)
    changes: Changes = Counter()
    fitted = [writer.fit(sample, decimals, changes) for sample in samples]
    notes += (note.format(f"{count:,}") for note, count in changes.items() if count)
    return [sample for sample in fitted if sample is not None]


def _on_copies(page: Page, copies: dict[Sample, Path]) -> Sequence[Sample]:
    """What a file says of a photo's bytes must be true of a copy that has other bytes."""
    return [replace(s, image_path=copies[s]) if s in copies else s for s in page.samples]


def _write(draft: Draft, name: str, pieces: Iterable[str]) -> None:
    draft.write(name, (piece.encode(errors="backslashreplace") for piece in pieces))
