"""A photo's labels, searched for around it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mt_labels.errors import InputError, LabelError
from mt_labels.io.files import children, walk
from mt_labels.names import (
    LABEL_SUFFIXES,
    name_pattern,
    names_labels,
    names_photos,
    pairing_key,
    split_named,
)
from mt_labels.sample import Sample

from .codecs.shapes import words_of
from .discovery.recognise import recognise
from .label_file import LabelFile
from .read import read_labels
from .registry import FORMATS

_LEVELS = 4


def find_labels(image: str | os.PathLike[str], *, encoding: str = "utf-8-sig") -> Sample:
    """The photo's labels from the nearest file that has them.

    Looks in the photo's folder and up to three above it, and in their label and split folders.
    """
    photo = Path(os.path.abspath(image))
    if not photo.is_file():
        raise InputError(f"{image}: no such photo")
    folders = list(photo.parents)[:_LEVELS]
    # The set's own folder is the one above the last that is named for photos or a split.
    named = [i for i, f in enumerate(folders) if names_photos(f.name) or split_named(f.name)]
    folders = folders[: max(named, default=0) + 2]
    tried: set[str] = set()
    for folder in folders:
        files = [path for path in _candidates(folder, photo, encoding) if path not in tried]
        tried.update(files)
        found = (sample for path in files if (sample := _sample_in(path, photo, encoding)))
        if (first := next(found, None)) is not None:
            if first.label_path and first.label_path.lower().endswith(".txt"):
                return _with_characters([first, *found])
            return first
    raise InputError(
        f"no labels for {photo.name} in {', '.join(map(str, folders))}, "
        "or in their label and split folders"
    )


def _candidates(folder: Path, photo: Path, encoding: str) -> Iterator[str]:
    """Files named after the photo, then files that label many photos."""
    paths: list[str] = []
    with suppress(InputError):
        for entry in children(str(folder)):
            if entry.is_file():
                paths.append(entry.path)
            elif names_labels(entry.name) or split_named(entry.name):
                with suppress(InputError):
                    paths += map(str, walk(entry.path, 3))
    paths = sorted(path for path in paths if path.lower().endswith(LABEL_SUFFIXES))
    key = pairing_key(photo.name)
    own = [path for path in paths if pairing_key(path.rpartition(os.sep)[2]) == key]
    yield from sorted(own, key=lambda path: path.lower().endswith(".mat"))
    series: set[str] = set()
    for path in paths:
        if name_pattern(path) not in series and path not in own:
            name = recognise(LabelFile(path, path, encoding))
            if name and FORMATS[name].per_photo:
                series.add(name_pattern(path))
            elif name and name != "coco-results":
                yield path


def _sample_in(path: str, photo: Path, encoding: str) -> Sample | None:
    try:
        dataset = read_labels(path, encoding=encoding)
    except InputError:
        return None
    for sample in dataset:
        if isinstance(sample.image_path, Path) and sample.image_path.resolve() == photo.resolve():
            return sample
    key = pairing_key(photo.name)
    split = next(filter(None, map(split_named, photo.parts[:-3:-1])), None)
    own = [
        p
        for p in dataset.problems
        if pairing_key(p.photo or "") == key and p.split in (split, None)
    ]
    if own:
        raise LabelError(own)
    return None


def _with_characters(samples: list[Sample]) -> Sample:
    """ICDAR2013 keeps a photo's words and its characters in two files."""
    words = next((sample for sample in samples if sample.polygons), samples[0])
    letters = next((sample.characters for sample in samples if sample.characters), None)
    if words.characters or not letters:
        return words
    owners = words_of(letters.polygons, words.polygons)
    return replace(words, characters=replace(letters, words=owners))
