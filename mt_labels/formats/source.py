"""A folder, file or zip, read as far as records that know their photo and their split."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError
from ..files import Entry, children, is_zip, walk
from .label_file import LabelFile, posix
from .names import (
    LABEL_SUFFIXES,
    clean_reference,
    name_pattern,
    names_labels,
    split_named,
    split_of,
    stem_of,
)
from .photos import PhotoIndex, attach_photos, photos_around, set_folder
from .record import Options, Record
from .registry import FORMATS
from .sorting import is_companion, lost_labels, recognise, sort_files, unrecognised

_NEIGHBOURS = 200


class Source:
    """``records`` holds one for each photo that a file labels, and for each unreadable file."""

    def __init__(self, path: Path, format: str | None, encoding: str, options: Options) -> None:
        try:
            b"a".decode(encoding, "replace")
        except (LookupError, ValueError):
            raise InputError(
                f"{encoding!r} is no text encoding; try utf-8, cp1252 or gb18030"
            ) from None
        self.path, self.encoding, self.detections = path, encoding, options.detections
        self.full = _absolute(path)
        self.single = not path.is_dir() and not is_zip(self.full)
        if self.single and not path.is_file():
            raise InputError(f"{path}: not a regular file; save the labels to one")
        self.folder = self.full if path.is_dir() else self.full.rpartition("/")[0] or "/"
        top = set_folder(self.folder)

        entries: list[Entry] = [self.full] if self.single else list(walk(self.full))
        groups, strays, unwanted = sort_files(self._label_files(entries), format)
        if not groups and path.is_dir():
            # Downloads that were never unpacked.
            entries += [m for e in entries if isinstance(e, str) and is_zip(e) for m in walk(e)]
            groups, strays, unwanted = sort_files(self._label_files(entries), format)
        self.photos = PhotoIndex(entries, top)
        self.formats = list(groups)
        if self.single and "icdar" in groups:
            options = replace(options, neighbours=self._neighbours())

        self.records: list[Record] = []
        for name, files in groups.items():
            for record in FORMATS[name].read(sorted(files, key=lambda file: file.path), options):
                record.format, record.upright = record.format or name, FORMATS[name].upright
                self.records.append(record)
        if groups:
            lost = lost_labels(strays, self.records, self.photos.entries)
        else:
            lost = [file for file in strays if self.single or not is_companion(file)]
        self.records += map(unrecognised, lost)
        self.passed_over = sorted(file.shown for file in {*strays, *unwanted} - set(lost))
        for record in self.records:
            _settle(record, top)

    def find_photos(self, images: str | os.PathLike[str] | None) -> None:
        indexes: Iterable[PhotoIndex] = chain([self.photos], photos_around(self.folder))
        if images is not None:
            if not Path(images).is_dir() and not is_zip(os.fspath(images)):
                raise InputError(f"{images}: no such folder or zip of photos")
            indexes = [PhotoIndex(walk(place := _absolute(images)), place)]
        seekers = [record for record in self.records if record.format != "coco-results"]
        self.photos = attach_photos(
            seekers, indexes, follow_paths=images is None, strict=not self.detections
        )
        for record in seekers:
            if record.photo is not None:
                record.name = stem_of(path := posix(record.photo))
            if record.split is None and not self.detections:
                if record.photo is not None:
                    record.split = self.photos.split(path) if path in self.photos.entries else None
                elif record.reference:
                    record.split = split_named(f"/{record.reference}".split("/")[-2])

    def unlabelled(self, split: str | None) -> list[str]:
        """Photos without a record, other than the masks and crops that come with some sets."""
        if self.single and any(FORMATS[name].per_photo for name in self.formats):
            return []
        used = {posix(record.photo) for record in self.records if record.photo is not None}
        folders = {path.rpartition("/")[0] for path in used}

        def counts(path: str) -> bool:
            if split and self.photos.split(path) not in (split, None):
                return False
            inner = path.removeprefix(self.full + "/")
            extra = (names_labels(part) or part == "crop_img" for part in inner.split("/")[:-1])
            return path.rpartition("/")[0] in folders or (inner != path and not any(extra))

        return sorted(filter(counts, self.photos.entries.keys() - used))

    def _label_files(self, entries: Sequence[Entry]) -> list[LabelFile]:
        return [
            LabelFile(
                e, os.path.normpath(f"{self.path}/{posix(e)[len(self.full) :]}"), self.encoding
            )
            for e in entries
            if self.single or str(e).lower().endswith(LABEL_SUFFIXES)
        ]

    def _neighbours(self) -> list[LabelFile]:
        """Other files of the same series, which show what the set's lines are like."""
        pattern = name_pattern(self.full)
        others = (posix(entry.path) for entry in children(self.folder) if entry.is_file())
        series = (
            other for other in others if other != self.full and name_pattern(other) == pattern
        )
        files = (LabelFile(other, other, self.encoding) for other in islice(series, _NEIGHBOURS))
        return [file for file in files if recognise(file) == "icdar"]


def _settle(record: Record, top: str) -> None:
    """The split that the label file's place gives, and the name that its content gives."""
    if record.split is None:
        # A file named after its photo may well be called test.txt.
        named_for_photo = record.format and FORMATS[record.format].per_photo
        record.split = split_of(record.file.folder if named_for_photo else record.file.path, top)
    record.hint = clean_reference(record.hint) if isinstance(record.hint, str) else None
    if record.reference is not None:
        record.reference = clean_reference(record.reference)
        record.name = (
            record.reference if record.format == "coco-results" else stem_of(record.reference)
        )


def _absolute(path: str | os.PathLike[str]) -> str:
    """Links stay as they are: a linked label folder lies beside the photos only by its link."""
    return posix(os.path.abspath(path))  # noqa: PTH100
