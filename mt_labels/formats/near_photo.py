"""A photo's labels, searched for around it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mt_labels.errors import InputError, LabelError
from mt_labels.io.files import children, walk
from mt_labels.names import (
    may_hold_labels,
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
_MOST_FOLDERS = 50
_TAIL = re.compile(r"(?:_res|\.page|\.alto)$")


def find_labels(image: str | os.PathLike[str], *, encoding: str = "utf-8-sig") -> Sample:
    """The photo's labels from the nearest file that has them.

    Looks in the photo's folder and up to three above it, and in the folders that they hold.
    """
    photo = Path(os.path.abspath(image))
    if not photo.is_file():
        raise InputError(f"{image}: no such photo")
    folders = list(photo.parents)[:_LEVELS]
    # The set's own folder is the one above the last that is named for photos or a split.
    named = [i for i, f in enumerate(folders) if names_photos(f.name) or split_named(f.name)]
    folders = folders[: max(named, default=0) + 2]
    tried: set[str] = set()
    refusals: list[LabelError] = []
    for folder in folders:
        files = [path for path in _candidates(folder, photo, encoding) if path not in tried]
        tried.update(files)
        found = (
            sample for path in files if (sample := _sample_in(path, photo, encoding, refusals))
        )
        if (first := next(found, None)) is not None:
            if first.label_path and first.label_path.lower().endswith(".txt"):
                return _with_characters([first, *found])
            return first
    if refusals:
        raise refusals[0]
    raise InputError(
        f"no labels for {photo.name} in {', '.join(map(str, folders))}, "
        "or in the folders that they hold"
    )


def _candidates(folder: Path, photo: Path, encoding: str) -> Iterator[str]:
    """Files named after the photo, then files that label many photos."""
    paths: list[str] = []
    others: list[str] = []
    with suppress(InputError):
        for entry in children(str(folder)):
            if entry.is_file():
                paths.append(entry.path)
            elif names_labels(entry.name) or split_named(entry.name):
                with suppress(InputError):
                    paths += map(str, walk(entry.path, 3))
            else:
                others.append(entry.path)
    paths = sorted(filter(may_hold_labels, paths))
    own = list(_named_after(photo, paths))
    yield from sorted(own, key=lambda path: path.lower().endswith(".mat"))
    series: set[str] = set()
    for path in paths:
        if name_pattern(path) not in series and path not in own:
            name = recognise(LabelFile(path, path, encoding))
            if name and FORMATS[name].per_photo:
                series.add(name_pattern(path))
            elif name and name != "coco-results":
                yield path
    # A folder of any name may hold the labels. Reading them shows whether they are this photo's.
    for other in others[:_MOST_FOLDERS]:
        with suppress(InputError):
            yield from _named_after(photo, filter(may_hold_labels, map(str, walk(other, 0))))


def _named_after(photo: Path, paths: Iterable[str]) -> Iterator[str]:
    key = pairing_key(photo.name)
    for path in paths:
        if key in (found := pairing_key(path.rpartition(os.sep)[2]), _TAIL.sub("", found)):
            yield path


def _sample_in(path: str, photo: Path, encoding: str, refusals: list[LabelError]) -> Sample | None:
    """``refusals`` collects why files could not be read, in case no other has the labels."""
    try:
        dataset = read_labels(path, encoding=encoding)
    except InputError as error:
        if isinstance(error, LabelError) and any(_named_after(photo, [path])):
            refusals.append(error)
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
