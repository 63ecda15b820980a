"""Photos, PDFs and label sets as one set, in which the photos that have no labels have a place."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mt_labels.cache import is_cache
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError, LabelError
from mt_labels.io.files import PHOTO_SUFFIXES, File, ZipMember, is_zip
from mt_labels.names import LABEL_SUFFIXES, split_named
from mt_labels.sample import Sample

from .options import Reading, Source
from .pages import read_photos_and_pages
from .read import read_dataset
from .same_photo import still_unlabelled


def read_partly_labelled(source: Source, reading: Reading) -> tuple[Dataset, list[bool]]:
    """Every photo of a source, and for each whether it has no label record.

    An empty record is a label: someone has said that there is no text.
    """
    given: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    plain = [_lacks_labels(each, reading) for each in given]
    paths = [each for each, bare in zip(given, plain, strict=True) if bare]
    photos = read_photos_and_pages(paths) if paths else Dataset([])
    if paths and all(plain):
        data = read_dataset(photos, **reading)
        return data, list(map(_has_no_record, data))
    data = read_dataset(
        [each for each, bare in zip(given, plain, strict=True) if not bare], **reading
    )
    left = set(still_unlabelled((str(photo.image_path) for photo in photos), data))
    named = [photo for photo in photos if str(photo.image_path) in left]
    beside = [
        Sample(Path(p).stem, [], image_path=_file(p))
        for p in still_unlabelled(data.unlabelled, named)
    ]
    new = list(_placed([*beside, *named], data))
    whole = replace(
        data,
        samples=[*data, *new],
        problems=[*data.problems, *photos.problems],
        unlabelled=[],
        notes=[*data.notes, *photos.notes],
    )
    blank = [isinstance(s.image_path, Path) and _has_no_record(s) for s in data]
    return whole, blank + [True] * len(new)


def _has_no_record(sample: Sample) -> bool:
    return sample.label_path is None and not sample.polygons


def _lacks_labels(source: Any, reading: Reading) -> bool:
    if not isinstance(source, str | os.PathLike) or is_cache(source):
        return False
    path = Path(source)
    if not path.is_dir() and not is_zip(str(path)):
        pictures = path.suffix.lower() in (*PHOTO_SUFFIXES, ".pdf")
        return pictures or (path.is_file() and path.suffix.lower() not in LABEL_SUFFIXES)
    try:
        encoding = reading.get("encoding", "utf-8-sig")
        read_dataset(path, reading.get("format"), encoding=encoding, skip_bad=True)
    except InputError as error:
        # Any other fault is one of labels that are there, and those must not be passed over.
        return not isinstance(error, LabelError) and "no label files here" in str(error)
    return False


def _file(path: str) -> File:
    """The file that a message's path stands for."""
    for archive in Path(path).parents:
        if is_zip(str(archive)):
            return ZipMember(archive.absolute(), Path(path).relative_to(archive).as_posix())
    return Path(path).absolute()


def _placed(photos: Iterable[Sample], labelled: Sequence[Sample]) -> Iterator[Sample]:
    """Each in the split of its folder, if that has one, and under a name that is free there."""
    splits: dict[str, set[str | None]] = {}
    for sample in labelled:
        splits.setdefault(_folder(sample), set()).add(sample.split)
    taken = {(sample.split, sample.name.casefold()) for sample in labelled}
    for photo in photos:
        folder = Path(_folder(photo))
        beside = splits.get(str(folder)) or {
            split_named(folder.name) or split_named(folder.parent.name)
        }
        split = next(iter(beside)) if len(beside) == 1 else None
        name, number = photo.name, 1
        while (split, name.casefold()) in taken:
            name = f"{photo.name}_{(number := number + 1)}"
        taken.add((split, name.casefold()))
        yield replace(photo, name=name, split=split)


def _folder(sample: Sample) -> str:
    return os.path.realpath(os.path.dirname(str(sample.image_path)))
