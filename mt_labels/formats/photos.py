"""Finding each record's photo, although exports carry stale, Windows and upload paths."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from urllib.parse import parse_qs, unquote, urlsplit

from ..errors import InputError
from ..files import Entry, children, is_zip, walk
from .label_file import posix
from .names import (
    PHOTO_SUFFIXES,
    names_labels,
    names_photos,
    pairing_key,
    split_named,
    split_of,
    stem_of,
)
from .record import Record

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-(?=.)")
_CLIMB = 3


def clean_reference(reference: str) -> str:
    """A photo's path from a Windows path, a URL, or Label Studio's ``?d=`` address."""
    reference = reference.replace("\\", "/")
    if re.match(r"\w\w+://|/data/(?:upload|local-files)/", reference):
        with suppress(ValueError):
            address = urlsplit(reference)
            return (
                parse_qs(address.query.replace("+", "%2B"))
                .get("d", [unquote(address.path)])[0]
                .replace("\\", "/")
            )
    return reference


def loose_key(stem: str) -> str:
    """A name without what uploading does to it: a random prefix, and ``_`` for spaces."""
    return re.sub(r"[\s_()]+", "_", _UPLOAD_PREFIX.sub("", unquote(stem))).strip("_").casefold()


class PhotoIndex:
    """The photos of some folders, by path and by name."""

    def __init__(self, entries: Iterable[Entry], top: str) -> None:
        self.top = top
        self.entries = {
            path: entry
            for entry in entries
            if (path := posix(entry)).lower().endswith(PHOTO_SUFFIXES)
        }
        self._tables: dict[object, dict[str, list[str]]] = {}

    @cached_property
    def _splits(self) -> set[str | None]:
        return {self.split(path) for path in self.entries}

    def split(self, path: str) -> str | None:
        return split_of(path.rpartition("/")[0], self.top)

    def find(self, record: Record) -> tuple[tuple[int, ...], list[str]]:
        """The photos that fit a record best, and how well they do."""
        if record.reference is None:
            wanted = f"{record.file.folder}/{record.file.name.rpartition('.')[0]}"
            tries = [
                (str.casefold, stem_of(wanted)),
                (str.casefold, record.name),
                (pairing_key, record.name),
            ]
        else:
            wanted = record.reference
            tries = [(str.casefold, stem_of(wanted)), (loose_key, stem_of(wanted))]
        folder = wanted.rpartition("/")[0].rpartition("/")[2].casefold()
        for attempt, (key, stem) in enumerate(tries):
            paths = self._table(key).get(key(stem), [])
            if len(paths) > 8:
                # Thousands of folders may each hold a 0001.jpg.
                paths = self._table(key, nested=True).get(f"{folder}/{key(stem)}", paths)
            ranks = {path: rank for path in paths if (rank := self._rank(record, wanted, path))}
            if ranks:
                best = max(ranks.values())
                return (-attempt, *best), [path for path, rank in ranks.items() if rank == best]
        return (), []

    def _table(self, key: object, *, nested: bool = False) -> dict[str, list[str]]:
        if (key, nested) not in self._tables:
            table = self._tables[key, nested] = defaultdict(list)
            for path in self.entries:
                folder = path.split("/")[-2].casefold() + "/" if nested else ""
                table[folder + key(stem_of(path))].append(path)  # type: ignore[operator]
        return self._tables[key, nested]

    def _rank(self, record: Record, wanted: str, path: str) -> tuple[int, ...] | None:
        *folders, name = path.split("/")
        *wanted_folders, wanted_name = wanted.split("/")
        tail = _shared(map(str.casefold, folders[::-1]), map(str.casefold, wanted_folders[::-1]))
        split = self.split(path)
        expected = record.split or split_named(wanted_folders[-1] if wanted_folders else "")
        # Validation lists are often drawn from the training folder; no other pair of splits mixes.
        drawn = (expected, split) == ("val", "train") and "val" not in self._splits
        if (
            split
            and expected
            and split != expected
            and not drawn
            and not (tail and record.reference)
        ):
            return None
        return (
            tail if record.reference else 0,
            split == expected is not None,
            _shared(folders, record.file.folder.split("/")),
            tail,
            any(map(names_photos, folders[-2:])),
            name == wanted_name,
            name.casefold() == wanted_name.casefold(),
            stem_of(name) in (stem_of(wanted_name), record.name),
        )


def attach_photos(
    records: Sequence[Record], indexes: Iterable[PhotoIndex], *, follow_paths: bool, strict: bool
) -> PhotoIndex | None:
    """Set each record's photo from the first index that has any of them, and return that index."""
    first = None
    for index in indexes:
        first = first or index
        claims: dict[tuple[str, str | None], list[tuple[tuple[int, ...], Record]]] = defaultdict(
            list
        )
        hit = False
        for record in records:
            if follow_paths and (direct := _direct(record, index)):
                claims[direct, record.split].append(((1,), record))
                continue
            rank, paths = index.find(record)
            hit = hit or bool(paths)
            if len(paths) == 1:
                claims[paths[0], record.split].append((rank, record))
            elif paths and strict:
                record.fail(
                    f"{len(paths)} photos fit {record.reference or record.name}: "
                    f"{', '.join(paths[:4])}; name the right folder with --images"
                )
        for (path, _), rivals in claims.items():
            best, owner = max(rivals, key=lambda rival: rival[0])
            for rank, record in rivals:
                # A label whose own photo is gone must not borrow its namesake's.
                kin = record.file is owner.file or (
                    record.format == owner.format and not record.reference
                )
                if rank == best or not kin:
                    record.photo = index.entries.get(path, path)
        if hit or any(path in index.entries for path, _ in claims) or all(r.photo for r in records):
            return index
    return first


def _direct(record: Record, index: PhotoIndex) -> str | None:
    """The photo at the very path that the record gives, from the label file's folder."""
    if record.reference is None:
        return None
    path = posixpath.normpath(posixpath.join(record.file.folder, record.reference))
    on_disk = isinstance(record.file.entry, str) and path.lower().endswith(PHOTO_SUFFIXES)
    return path if path in index.entries or (on_disk and os.path.isfile(path)) else None  # noqa: PTH113


def set_folder(folder: str) -> str:
    """The folder of the whole set, above those named like ``txt_format/Train``."""
    for _ in range(_CLIMB):
        parent, name = posixpath.split(folder)
        if not (names_labels(name) or split_named(name)):
            break
        folder = parent
    return folder


def photos_around(folder: str) -> Iterator[PhotoIndex]:
    """Ever wider circles around a folder of labels. Only likely folders are searched in depth."""
    top = set_folder(folder)
    circle = [folder]
    while circle[-1] != top or len(circle) < 2:
        circle.append(posixpath.dirname(circle[-1]))
        if len(circle) > _CLIMB or len(circle[-1]) < len(top):
            break
    for place in circle:
        inside = len(place) >= len(top)
        entries = _try(children, place)
        likely = [
            entry.path
            for entry in entries
            if (entry.is_dir() or is_zip(entry.path))
            and (
                names_photos(entry.name) or (inside and entry.is_dir() and split_named(entry.name))
            )
        ]
        files = [entry.path for entry in entries if inside or place == circle[1]]
        yield PhotoIndex(
            chain(files, *(_try(walk, path) for path in likely)), min(place, top, key=len)
        )
        if inside:
            depth = 2 if place == folder else 0
            others = [entry.path for entry in entries if entry.is_dir()][:1000]
            yield PhotoIndex(chain(*(_try(walk, path, depth) for path in others)), top)


def _try(listing, *arguments):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN002, ANN202
    """A neighbour that cannot be listed is none of our business."""
    try:
        return list(listing(*arguments))
    except InputError:
        return []


def _shared(first: Iterable[str], second: Iterable[str]) -> int:
    count = 0
    for a, b in zip(first, second, strict=False):
        if a != b:
            break
        count += 1
    return count
