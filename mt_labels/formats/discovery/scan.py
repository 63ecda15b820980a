"""A folder, file or zip, read as far as records that know their photo and their split."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from mt_labels.errors import InputError
from mt_labels.formats.label_file import LabelFile, posix
from mt_labels.formats.record import Options, Record
from mt_labels.formats.registry import FORMATS
from mt_labels.io.files import (
    PHOTO_SUFFIXES,
    Entry,
    StrPath,
    ZipMember,
    children,
    is_zip,
    shown,
    walk,
)
from mt_labels.names import (
    clean_reference,
    may_hold_labels,
    name_pattern,
    names_labels,
    split_giver,
    split_named,
    stem_of,
)
from mt_labels.sample import Sample

from .foreign import refuse_foreign, unrecognised
from .photos import PhotoIndex, attach_photos, photos_around, set_folder
from .recognise import is_companion, is_empty_list, lost_labels, recognise, sort_files

_NEIGHBOURS = 200
_CROPS = ("crop_img", "rec")
"""Where PPOCRLabel puts the words that it cuts out."""
_KIND = re.compile(r"\.(?:page|alto)$")


class Scan:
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

        self.outputs: list[str] = []
        """What we wrote into the source earlier, which is no part of it."""
        entries: list[Entry] = (
            [self.full] if self.single else list(walk(self.full, outputs=self.outputs))
        )
        self.photos = PhotoIndex(entries, top)
        self.empty: list[str] = []
        """Lists of photos with nothing in them."""
        groups, strays, unwanted = self._sorted(entries, format)
        if not groups and path.is_dir():
            # Downloads that were never unpacked.
            entries += [m for e in entries if isinstance(e, str) and is_zip(e) for m in walk(e)]
            self.photos = PhotoIndex(entries, top)
            groups, strays, unwanted = self._sorted(entries, format)
        self.formats = list(groups)
        options = replace(options, has_photo=self._has_photo)
        if self.single and "icdar" in groups:
            options = replace(options, neighbours=self._neighbours())

        self.records: list[Record] = []
        for name, files in groups.items():
            for record in FORMATS[name].read(sorted(files, key=lambda file: file.path), options):
                record.format = record.format or name
                record.upright = FORMATS[name].upright != record.other_frame
                self.records.append(record)
        if groups:
            lost = lost_labels(strays, self.records, self.photos.entries)
        else:
            lost = [file for file in strays if self.single or not is_companion(file)]
        self.records += map(unrecognised, lost)
        if format is None:
            refuse_foreign(self.records)
        self.passed_over = sorted(file.shown for file in {*strays, *unwanted} - set(lost))
        for record in self.records:
            _settle(record, top)

    def find_photos(self, images: StrPath | None, lenders: Sequence[Sample]) -> None:
        """``lenders`` is another set of the same photos, for those that are not found here."""
        indexes: Iterable[PhotoIndex] = chain([self.photos], photos_around(self.folder))
        if images is not None:
            if not Path(images).is_dir() and not is_zip(os.fspath(images)):
                raise InputError(f"{images}: no such folder or zip of photos")
            indexes = [PhotoIndex(walk(place := _absolute(images)), place)]
        seekers = [record for record in self.records if record.format != "coco-results"]
        self.photos = attach_photos(
            seekers, indexes, follow_paths=images is None, strict=not self.detections
        )
        if len(lenders) and (lacking := [r for r in seekers if r.photo is None and not r.problems]):
            _borrow_photos(lacking, lenders)
        for record in seekers:
            if record.photo is not None:
                record.name = stem_of(path := posix(record.photo))
            if record.split is None and not self.detections:
                if record.photo is not None:
                    folder = path.rpartition("/")[0] if path in self.photos.entries else ""
                    _split_by_name(record, split_giver(folder, self.photos.top))
                elif record.reference:
                    _split_by_name(record, f"/{record.reference}".split("/")[-2])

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
            extra = (names_labels(part) or part in _CROPS for part in inner.split("/")[:-1])
            return path.rpartition("/")[0] in folders or (inner != path and not any(extra))

        return sorted(map(shown, filter(counts, self.photos.entries.keys() - used)))

    def _as_typed(self, entry: Entry) -> str:
        return os.path.normpath(f"{self.path}/{posix(entry)[len(self.full) :]}")

    def _has_photo(self, stem: str) -> bool:
        beside = (Path(self.folder, stem + suffix) for suffix in PHOTO_SUFFIXES)
        return self.photos.has_stem(stem) or (self.single and any(map(Path.exists, beside)))

    def _sorted(
        self, entries: Sequence[Entry], format: str | None
    ) -> tuple[dict[str, list[LabelFile]], list[LabelFile], list[LabelFile]]:
        files = [
            LabelFile(e, self._as_typed(e), self.encoding, self.detections)
            for e in entries
            if self.single or may_hold_labels(str(e))
        ]
        empty = {file for file in files if is_empty_list(file, self._has_photo)}
        self.empty = sorted(file.shown for file in empty)
        return sort_files([file for file in files if file not in empty], format)

    def _neighbours(self) -> list[LabelFile]:
        """Other files of the same series, which show what the set's lines are like."""
        pattern = name_pattern(self.full)
        others = (posix(entry.path) for entry in children(self.folder) if entry.is_file())
        series = (
            other for other in others if other != self.full and name_pattern(other) == pattern
        )
        files = (LabelFile(other, other, self.encoding) for other in islice(series, _NEIGHBOURS))
        return [file for file in files if recognise(file) == "icdar"]


def _borrow_photos(records: Sequence[Record], lenders: Sequence[Sample]) -> None:
    photos = (sample.image_path for sample in lenders)
    entries: list[Entry] = [
        _absolute(p) if isinstance(p, Path) else p
        for p in photos
        if isinstance(p, Path | ZipMember)
    ]
    if entries:
        top = posixpath.commonpath([posix(entry).rpartition("/")[0] for entry in entries])
        attach_photos(records, [PhotoIndex(entries, top)], follow_paths=False, strict=False)


def _settle(record: Record, top: str) -> None:
    """The split that the label file's place gives, and the name that its content gives."""
    if record.split is None:
        # A file named after its photo may well be called test.txt.
        named_for_photo = record.format and FORMATS[record.format].per_photo
        place = record.file.folder if named_for_photo else record.file.path
        _split_by_name(record, split_giver(place, top))
    record.hint = clean_reference(record.hint) if isinstance(record.hint, str) else None
    # Tesseract calls the PAGE file of a.jpg a.page.xml.
    if record.hint and stem_of(record.hint) == _KIND.sub("", stem_of(record.file.name)):
        record.name = stem_of(record.hint)
    if record.reference is not None:
        record.reference = clean_reference(record.reference)
        record.name = (
            record.reference if record.format == "coco-results" else stem_of(record.reference)
        )


def _split_by_name(record: Record, name: str) -> None:
    record.split, record.split_from = split_named(name), name


def _absolute(path: str | os.PathLike[str]) -> str:
    """Links stay as they are: a linked label folder lies beside the photos only by its link."""
    return posix(os.path.abspath(path))
