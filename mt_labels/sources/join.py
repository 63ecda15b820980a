"""Several sources as one set, in which each photo stands once and has a name of its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from mt_labels.dataset import Dataset, joined_attributes
from mt_labels.errors import InputError
from mt_labels.frames import onto
from mt_labels.matching import instance_changes
from mt_labels.names import stem_of
from mt_labels.phrases import counted, some
from mt_labels.sample import Sample
from mt_labels.split_names import guessed_splits

from .same_photo import PhotoFinder, still_unlabelled


def join(parts: Sequence[Dataset], paths: Sequence[str]) -> Dataset:
    """``paths`` says where each part came from, and is empty for one that was in memory."""
    if len(parts) == 1:
        return parts[0]
    titles = [path or f"source {number}" for number, path in enumerate(paths, 1)]
    samples: list[Sample] = []
    notes = [
        f"{title}: {note}" for part, title in zip(parts, titles, strict=True) for note in part.notes
    ]
    for part, title, prefix in zip(parts, titles, _prefixes(paths), strict=True):
        new, repeated = _new_photos(samples, part, title)
        taken = {(sample.split, sample.name) for sample in samples}
        renamed = [sample.name for sample in new if (sample.split, sample.name) in taken]
        samples += [
            replace(s, name=f"{prefix}/{s.name}") if (s.split, s.name) in taken else s for s in new
        ]
        if repeated:
            notes.append(
                f"{title}: {counted(repeated, 'photo')} already read with the same labels count "
                "once"
            )
        if renamed:
            notes.append(
                f"{title}: names that were taken now start with {prefix}/ ({some(renamed)})"
            )
    benchmarks = {part.benchmark for part in parts}
    settings = [part.settings for part in parts]
    return Dataset(
        samples,
        "+".join(dict.fromkeys(name for part in parts for name in part.format.split("+"))),
        benchmarks.pop() if len(benchmarks) == 1 else None,
        [problem for part in parts for problem in part.problems],
        still_unlabelled((path for part in parts for path in part.unlabelled), samples),
        list(dict.fromkeys(path for part in parts for path in part.passed_over)),
        notes,
        joined_attributes(part.attributes for part in parts),
        {k: v for k, v in settings[0].items() if all(each.get(k) == v for each in settings)},
        all(part.classes_chosen for part in parts),
        guessed_splits(name for part in parts for name in part.guessed_splits),
    )


def _new_photos(samples: list[Sample], part: Dataset, title: str) -> tuple[list[Sample], int]:
    """The part's photos that are not among the samples yet, and how many are."""
    finder, new, conflicts = PhotoFinder(list(samples)), [], []
    for sample in part:
        rows = finder.find(sample, proven=True)
        # One photo in two splits stays in both, as it does within one source.
        rows = [row for row in rows if len({samples[row].split, sample.split} - {None}) < 2]
        if not rows:
            rows = [
                row for row in finder.names.find(sample.name) if _same_record(samples[row], sample)
            ]
        if not rows:
            new.append(sample)
        elif instance_changes(known := samples[rows[0]], onto(sample, known)):
            conflicts.append(sample.name)
        elif known.split is None and sample.split is not None:
            samples[rows[0]] = replace(known, split=sample.split)
    if conflicts:
        raise InputError(
            f"{title} gives other labels to {counted(len(conflicts), 'photo')} of an earlier "
            f"source ({some(conflicts)}). If they are corrections, give them with --update"
        )
    return new, len(part) - len(new)


def _same_record(one: Sample, other: Sample) -> bool:
    """Without photos, only coming from the same file shows that two samples are one."""
    same_place = (one.split, one.label_path) == (other.split, other.label_path)
    return same_place and one.label_path is not None and other.image_path is None


def _prefixes(paths: Sequence[str]) -> list[str]:
    """A different word for each source: its own name, its folder's, or its number."""
    for level in (-1, -2):
        parts = [PurePath(path).parts for path in paths]
        words = [stem_of(each[level]) if len(each) >= -level else "" for each in parts]
        if all(word.strip("./") for word in words) and len(set(words)) == len(words):
            return words
    return [f"source{number}" for number in range(1, len(paths) + 1)]
