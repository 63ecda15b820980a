"""From samples to another tool's files."""

import filecmp
import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..files import READ_ERRORS, File
from ..sample import Sample
from .frames import map_polygons, reframe
from .losses import losses
from .record import Format, collector_paused
from .registry import FORMATS, format_name

_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]|^\.')


@dataclass(frozen=True)
class _Output:
    path: Path
    content: Callable[[], Iterable[str]] | File
    """Makes the text, or is the photo to copy."""


@collector_paused()
def write_dataset(
    samples: Sequence[Sample],
    out: str | os.PathLike[str],
    format: str,
    *,
    copy_photos: bool = False,
    decimals: int = 4,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> list[str]:
    """Write labels or detections into the folder ``out``, with a folder for each split.

    Returns a note for each thing that the format cannot hold.

    Args:
        out: For a format of one file, this may also be that file's name.
        copy_photos: Copy the photos into ``images`` beside the labels. Otherwise the labels
            point to where the photos are.
        decimals: Coordinates are rounded to this many places.
        overwrite: Replace files of the same names. The samples' own sources are never replaced.
    """
    name = format_name(format, writing=True)
    target, out = FORMATS[name], Path(out)
    assert target.writer
    everything = list(samples)
    notes = list(losses(everything, name))
    if "{prefix}" in target.writer.file:
        everything = _all_or_no_scores(everything, notes)
    by_split = defaultdict(list)
    for sample in everything:
        by_split[sample.split].append(sample)
    one_file = not target.per_photo and out.suffix.lower() == Path(target.writer.file).suffix
    folder = out.parent if one_file else out
    outputs: list[_Output] = []
    for split, group in by_split.items() or [(None, [])]:
        part = _safe(split) if split else ""
        if one_file:
            file = out.with_stem(f"{out.stem}_{part}") if part and len(by_split) > 1 else out
            photos = folder / "images" / part
        else:
            file, photos = folder / part / target.writer.file, folder / part / "images"
        outputs += _plan(group, file, photos if copy_photos else None, target, decimals)
    _check(outputs, folder, everything, overwrite=overwrite, per_photo=target.per_photo)
    folder.mkdir(parents=True, exist_ok=True)
    for done, output in enumerate(outputs, 1):
        _save(output)
        if progress:
            progress(done, len(outputs))
    return notes


def _all_or_no_scores(samples: list[Sample], notes: list[str]) -> list[Sample]:
    """A set of text files has a score on every line or on none, or no reader could tell."""
    scored = sum(len(sample.scores) for sample in samples if sample.scores is not None)
    if scored == sum(len(sample.polygons) for sample in samples):
        if all(sample.scores is None for sample in samples):
            return samples
        return [s if s.scores is not None else replace(s, scores=np.zeros(0)) for s in samples]
    if scored:
        notes.append(f"only {scored:,} instances have a score, so the scores are left out")
    return [replace(sample, scores=None) for sample in samples]


def _plan(
    samples: Sequence[Sample], file: Path, photos: Path | None, format: Format, decimals: int
) -> Iterator[_Output]:
    assert format.writer
    dump = format.writer.dump
    names = [_safe(sample.name) for sample in samples]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two photos of one split are named {repeated[0]!r}; rename one")
    places = []
    for name, sample in zip(names, samples, strict=True):
        photo = sample.image_path
        suffix = Path(photo.name).suffix if photo else ".jpg"
        own = name if name.lower().endswith(suffix.lower()) else name + suffix
        if photo and photos:
            places.append(photos / own)
            yield _Output(places[-1], photo)
        else:
            places.append(photo if isinstance(photo, Path) else file.parent / own)

    prepared = [
        map_polygons(reframe(sample, format.upright), partial(_rounded, sample.name, decimals))
        for sample in samples
    ]

    def text(first: int, count: int, folder: Path) -> Iterable[str]:
        paths = [
            (between(place.parent, folder) / place.name).as_posix()
            for place in places[first : first + count]
        ]
        return dump(prepared[first : first + count], paths)

    @cache
    def between(photos: Path, labels: Path) -> Path:
        return Path(os.path.relpath(photos.resolve(), labels.resolve()))

    if not format.per_photo:
        yield _Output(file, partial(text, 0, len(samples), file.parent))
        return
    for index, name in enumerate(names):
        prefix = "gt" if samples[index].scores is None else "res"
        inner = Path(name)
        path = file.parent / inner.parent / file.name.format(prefix=prefix, name=inner.name)
        yield _Output(path, partial(text, index, 1, path.parent))


def _rounded(name: str, decimals: int, points: Floats) -> Floats:
    if not np.isfinite(points).all():
        raise InputError(f"{name}: a coordinate is not a finite number")
    return points.round(decimals)


def _safe(name: str) -> str:
    """A relative path that stays inside its folder and is legal on every system."""
    parts = [part for part in re.split(r"[/\\]", name) if part.strip(". ")]
    return "/".join(_UNSAFE.sub("_", part) for part in parts) or "_"


def _check(
    outputs: Sequence[_Output],
    folder: Path,
    samples: Sequence[Sample],
    *,
    overwrite: bool,
    per_photo: bool,
) -> None:
    """Refuse before anything is written."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder with --out")
    for parent in {output.path.parent for output in outputs}:
        if not parent.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{parent} is a link that leads out of {folder}; choose another --out")
    taken = [output for output in outputs if os.path.lexists(output.path)]
    own = (path for s in samples for path in (s.label_path, s.image_path) if path and taken)
    sources = {os.path.realpath(path) for path in set(map(str, own))}
    for output in taken:
        if os.path.realpath(output.path) in sources:
            if not _is_unchanged(output):
                raise InputError(f"{output.path} is part of the source; choose another --out")
        elif not overwrite and not _is_unchanged(output):
            raise InputError(f"{output.path} exists; choose another --out, or pass --overwrite")
    if per_photo or taken:
        _refuse_leftovers(outputs, folder)


def _refuse_leftovers(outputs: Sequence[_Output], folder: Path) -> None:
    """Labels from a run with another seed would put photos into both train and val."""
    planned = {output.path for output in outputs if callable(output.content)}
    places = [folder, folder / "train", folder / "val"]
    for path in planned:
        for place in places if path.parent in places else ():
            if (other := place / path.name) not in planned and other.exists():
                raise InputError(f"{other} is left from another split; choose an empty --out")


def _is_unchanged(output: _Output) -> bool:
    if not output.path.is_file():
        return False
    if isinstance(output.content, Path):
        return filecmp.cmp(output.content, output.path, shallow=False)
    with output.path.open("rb") as stream:
        same = all(stream.read(len(piece)) == piece for piece in _pieces(output))
        return same and not stream.read(1)


def _pieces(output: _Output) -> Iterable[bytes]:
    if callable(output.content):
        return (piece.encode(errors="backslashreplace") for piece in output.content())
    try:
        return [output.content.read_bytes()]
    except READ_ERRORS as error:
        raise InputError(f"{output.content}: cannot read the photo ({error})") from None


def _save(output: _Output) -> None:
    """Through a second name, so that a failure never leaves half a file that looks whole."""
    output.path.parent.mkdir(parents=True, exist_ok=True)
    draft = output.path.with_name(f".{os.getpid()}.part")
    try:
        if isinstance(output.content, Path):
            if output.path.exists() and output.path.samefile(output.content):
                return
            shutil.copyfile(output.content, draft)
        else:
            with draft.open("wb") as stream:
                stream.writelines(_pieces(output))
        draft.replace(output.path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
