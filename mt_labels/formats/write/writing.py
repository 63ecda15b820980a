"""From samples to another tool's files."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.formats.record import Format, collector_paused
from mt_labels.formats.registry import FORMATS
from mt_labels.formats.writer import WholeSet
from mt_labels.frames import map_polygons, reframe, with_header
from mt_labels.io.files import PHOTO_SUFFIXES, READ_ERRORS, File, shown
from mt_labels.io.output import Draft
from mt_labels.names import legal_name
from mt_labels.runtime.progress import Progress, tracked
from mt_labels.sample import Sample

from .unsupported import losses


@dataclass(frozen=True)
class _LabelFile:
    """Paths are from the output folder."""

    name: str
    samples: Sequence[Sample]
    copies: Sequence[str]
    """Where each sample's photo goes, if it is copied."""


@collector_paused()
def write_labels(
    dataset: Dataset,
    draft: Draft,
    format: str,
    *,
    file: str | None = None,
    copy_photos: bool = False,
    decimals: int = 4,
    progress: Progress | None = None,
) -> list[str]:
    """Put the files of a format into the draft, and return a note on each thing that it lacks.

    Each split gets a folder, unless ``file`` names the one label file.
    """
    target, notes = FORMATS[format], list[str]()
    assert target.writer
    samples = [sample if sample.size else with_header(sample) for sample in dataset]
    if "{prefix}" in target.writer.file:
        samples = _all_or_no_scores(samples, notes)
    notes[:0] = losses(samples, format)
    classes = dict.fromkeys(name for sample in samples for name in sample.classes)
    characters = any(sample.characters is not None for sample in samples)
    whole = WholeSet(list(classes), characters, dataset.attributes)
    files = list(_plan(samples, target, file))
    draft.check_free(label_file.name for label_file in files)
    pointer = _Pointer(draft.out, copy_photos)
    pairs = (pair for each in files for pair in zip(each.samples, each.copies, strict=True))
    copies = [(s.image_path, copy) for s, copy in pairs if s.image_path and copy_photos]
    total = len(copies) + len(files)
    for photo, copy in tracked(copies, total, progress):
        _copy(photo, draft.place(copy))
    for each in tracked(files, total, progress, done=len(copies)):
        ready = [_prepared(sample, target.upright, decimals) for sample in each.samples]
        pieces = target.writer.dump(ready, pointer.paths(each), whole)
        draft.write(each.name, (piece.encode(errors="backslashreplace") for piece in pieces))
    return notes


def label_file_names(samples: Sequence[Sample], format: str) -> list[str]:
    """The label files that these samples would get."""
    return [label_file.name for label_file in _plan(samples, FORMATS[format], None)]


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


def _plan(samples: Sequence[Sample], format: Format, file: str | None) -> Iterator[_LabelFile]:
    assert format.writer
    by_split = defaultdict(list)
    for sample in samples:
        by_split[legal_name(sample.split) if sample.split else ""].append(sample)
    for split, group in by_split.items() or [("", [])]:
        names = [legal_name(sample.name) for sample in group]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"two photos of one split are named {repeated[0]!r}; rename one")
        home = f"{split}/" if split else ""
        images = f"images/{home}" if file else f"{home}images/"
        copies = [images + _photo_name(*pair) for pair in zip(names, group, strict=True)]
        if format.per_photo:
            for name, sample, copy in zip(names, group, copies, strict=True):
                folder, slash, stem = name.rpartition("/")
                prefix = "gt" if sample.scores is None else "res"
                own = format.writer.file.format(prefix=prefix, name=stem)
                yield _LabelFile(home + folder + slash + own, [sample], [copy])
        elif file and split and len(by_split) > 1:
            path = PurePosixPath(file)
            yield _LabelFile(f"{path.stem}_{split.replace('/', '_')}{path.suffix}", group, copies)
        else:
            yield _LabelFile(file or home + format.writer.file, group, copies)


def _photo_name(name: str, sample: Sample) -> str:
    if sample.image_path is None:
        return name if name.lower().endswith(PHOTO_SUFFIXES) else f"{name}.jpg"
    suffix = PurePosixPath(sample.image_path.name).suffix
    return name if name.lower().endswith(suffix.lower()) else name + suffix


class _Pointer:
    """Spells the path from a label file to its photos."""

    def __init__(self, out: Path, copied: bool) -> None:
        self.out, self.copied = out.resolve(), copied
        self._between = cache(self._find_way)

    def paths(self, file: _LabelFile) -> list[str]:
        here = file.name.rpartition("/")[0]
        return [self._path(here, *pair) for pair in zip(file.samples, file.copies, strict=True)]

    def _path(self, here: str, sample: Sample, copy: str) -> str:
        photo = sample.image_path
        if photo is not None and self.copied:
            folder, _, name = copy.rpartition("/")
            return self._between(here, folder) + name
        if isinstance(photo, Path):
            return self._between(here, photo.parent.absolute()) + photo.name
        # There is nothing to point to, so the photo is only named.
        name = _photo_name(legal_name(sample.name), sample)
        return name.rpartition("/")[2] if here.endswith(name.rpartition("/")[0]) else name

    def _find_way(self, here: str, there: str | Path) -> str:
        place = (self.out / there).resolve()
        try:
            way = Path(os.path.relpath(place, self.out / here)).as_posix()
        except ValueError:  # No relative path leads to another Windows drive.
            way = place.as_posix()
        return "" if way == "." else f"{way}/"


def _prepared(sample: Sample, upright: bool, decimals: int) -> Sample:
    return map_polygons(reframe(sample, upright), partial(_rounded, sample.name, decimals))


def _rounded(name: str, decimals: int, points: Floats) -> Floats:
    if not np.isfinite(points).all():
        raise InputError(f"{name}: a coordinate is not a finite number")
    return points.round(decimals)


def _copy(photo: File, place: Path) -> None:
    if isinstance(photo, Path) and photo.is_file():
        shutil.copyfile(photo, place)
        return
    try:
        data = photo.read_bytes()
    except READ_ERRORS as error:
        raise InputError(f"{shown(photo)}: cannot read the photo ({error})") from None
    place.write_bytes(data)
