"""Finding each record's photo, although exports carry stale, Windows and upload paths."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from mt_labels.errors import InputError
from mt_labels.formats.label_file import posix
from mt_labels.formats.record import Record
from mt_labels.io.files import PHOTO_SUFFIXES, Entry, children, is_zip, walk
from mt_labels.names import (
    fold,
    legal_name,
    names_labels,
    names_photos,
    odd_words,
    pairing_key,
    shared_start,
    split_named,
    split_of,
    stem_of,
    upload_key,
)

Rank = tuple[int, ...]
Key = Callable[[str], str]
_CLIMB = 3
_DIRECT = (1,)
"""Above every rank of a match by name."""


class _Fit(NamedTuple):
    """What speaks for a photo, the weightiest first."""

    given_folders: int
    """How many of its innermost folders the labels name too."""
    same_split: bool
    nearness: int
    """How many folders, from the root, it shares with the label file."""
    like_folders: int
    among_photos: bool
    same_name: bool
    same_but_for_case: bool
    same_stem: bool
    beside_labels: bool


class PhotoIndex:
    """The photos of some folders, by path and by name. Splits are read from ``top`` down."""

    def __init__(self, entries: Iterable[Entry], top: str) -> None:
        self.top = top
        paths = ((posix(entry), entry) for entry in entries)
        self.entries = {path: e for path, e in paths if _is_photo(path)}
        self._tables: dict[tuple[Key, bool], dict[str, list[str]]] = {}

    def split(self, path: str) -> str | None:
        return split_of(path.rpartition("/")[0], self.top)

    def has_stem(self, stem: str) -> bool:
        return fold(stem) in self._table(fold, False)

    def find(self, record: Record, *, follow_paths: bool) -> tuple[Rank, list[str]]:
        """The photos that fit a record best, and how well they do."""
        given = record.reference or record.hint
        if not (given or self.entries):
            return (), []
        # A hint to another name is stale where a photo is named like the label file.
        trusted = given and (record.reference or _names_own(given, stem_of(record.file.name)))
        if trusted and follow_paths and (path := self._at(record)):
            return _DIRECT, [path]
        tries: list[tuple[Key, str]] = []
        if record.reference is None:
            own, bare = (
                f"{record.file.folder}/{n}"
                for n in (record.file.name.rpartition(".")[0], record.file.photo_name)
            )
            tries += [(fold, given if trusted and given else own), (fold, bare)]
        if given:
            tries += [(fold, given), (upload_key, given)]
        if record.reference is None:
            tries.append((pairing_key, own))
        for attempt, (key, wanted) in enumerate(tries if self.entries else ()):
            paths = self._table(key, False).get(key(stem_of(wanted)), [])
            if len(paths) > 8:
                # Thousands of folders may each hold a 0001.jpg.
                paths = self._table(key, True).get(_nested(key, wanted), paths)
            named = wanted is given
            ranks = {p: rank for p in paths if (rank := self._rank(record, wanted, p, named))}
            if ranks:
                best = max(ranks.values())
                return (-attempt, *best), [path for path, rank in ranks.items() if rank == best]
        path = self._at(record) if given and follow_paths and not trusted and self.entries else None
        return (_DIRECT, [path]) if path else ((), [])

    def _at(self, record: Record) -> str | None:
        """The photo at the very path that the record gives, from the label file's folder."""
        given = record.reference or record.hint or ""
        path = posixpath.normpath(posixpath.join(record.file.folder, given))
        if path in self.entries:
            return path
        on_disk = isinstance(record.file.entry, str) and path.lower().endswith(PHOTO_SUFFIXES)
        return path if on_disk and os.path.isfile(path) else None

    @cached_property
    def _splits(self) -> set[str | None]:
        return {self.split(path) for path in self.entries}

    @cached_property
    def _homes(self) -> set[str]:
        """The names of the folders with photos, except for those that any set might have."""
        names = {path.split("/")[-2] for path in self.entries}
        return {n.casefold() for n in names if not (names_photos(n) or split_named(n))} - {
            posixpath.basename(self.top).casefold()
        }

    def _table(self, key: Key, nested: bool) -> dict[str, list[str]]:
        if (key, nested) not in self._tables:
            table = self._tables[key, nested] = defaultdict(list)
            for path in self.entries:
                table[_nested(key, path) if nested else key(stem_of(path))].append(path)
        return self._tables[key, nested]

    def _rank(self, record: Record, wanted: str, path: str, named: bool) -> Rank | None:
        """How well the photo at ``path`` fits; None if it is another photo of that name.

        ``named`` says that ``wanted`` is a path from inside the file, not the file's own.
        """
        *folders, name = path.split("/")
        *wanted_folders, wanted_name = wanted.split("/")
        home = wanted_folders[-1] if wanted_folders else ""
        shared_tail = shared_start(map(fold, folders[::-1]), map(fold, wanted_folders[::-1]))
        among_photos = any(map(names_photos, folders[-2:]))

        split, expected = self.split(path), record.split or (split_named(home) if named else None)
        spelled_out = named and any(map(split_named, folders[len(folders) - shared_tail :]))
        if not spelled_out and not self._may_serve(split, expected):
            return None
        # Where the folder that it should be in is there, a namesake elsewhere is another photo.
        if not shared_tail and home.casefold() in self._homes and (named or not among_photos):
            return None
        return _Fit(
            given_folders=shared_tail if named else 0,
            same_split=split is not None and split == expected,
            nearness=shared_start(folders, record.file.folder.split("/")),
            like_folders=shared_tail,
            among_photos=among_photos,
            same_name=name == wanted_name,
            same_but_for_case=name.casefold() == wanted_name.casefold(),
            same_stem=stem_of(name) == stem_of(wanted_name),
            beside_labels=path.rpartition("/")[0] == record.file.folder,
        )

    def _may_serve(self, split: str | None, expected: str | None) -> bool:
        """Validation lists are often drawn from the training folder; no other two splits mix."""
        drawn = (expected, split) == ("val", "train") and "val" not in self._splits
        return split is None or expected is None or split == expected or drawn


def attach_photos(
    records: Sequence[Record], indexes: Iterable[PhotoIndex], *, follow_paths: bool, strict: bool
) -> PhotoIndex:
    """Set each record's photo from the first index that has any of them, and return that index."""
    after_empty = False
    for index in indexes:
        if after_empty and not index.entries:
            continue  # It would find what the last one did.
        after_empty = not index.entries
        found = [index.find(record, follow_paths=follow_paths) for record in records]
        if all(paths for _, paths in found) or any(p and p[0] in index.entries for _, p in found):
            break
    owners: dict[tuple[str, str | None], tuple[Rank, Record]] = {}
    for record, (rank, paths) in zip(records, found, strict=True):
        if len(paths) == 1 and rank > owners.get((paths[0], record.split), ((-9,),))[0]:
            owners[paths[0], record.split] = rank, record
    for record, (rank, paths) in zip(records, found, strict=True):
        if len(paths) == 1:
            best, owner = owners[paths[0], record.split]
            # A label whose own photo is gone must not borrow its namesake's.
            kin = record.file is owner.file or (
                record.format == owner.format and _elsewhere(record, owner)
            )
            if rank == best or not kin:
                record.photo = index.entries.get(paths[0], paths[0])
                if record.reference and stem_of(record.reference) != stem_of(paths[0]):
                    record.note("the photo has not quite the name that the labels give")
        elif paths and strict:
            record.fail(
                f"{len(paths)} photos fit {record.reference or record.name}: "
                f"{', '.join(sorted(paths)[:4])}; keep one, or name the right folder with --images",
                record.line,
            )
    return index


def set_folder(folder: str) -> str:
    """The folder of the whole set, above those named like ``txt_format/Train``."""
    for _ in range(_CLIMB):
        parent, name = posixpath.split(folder)
        if odd_words(name) or not (names_labels(name) or split_named(name)):
            break
        folder = parent
    return folder


def photos_around(folder: str) -> Iterator[PhotoIndex]:
    """Ever wider circles around a folder of labels, the folders named for photos first."""
    top = set_folder(folder)
    circle = [folder, posixpath.dirname(folder)]
    while len(circle[-1]) > len(top):
        circle.append(posixpath.dirname(circle[-1]))
    for place in circle:
        inside = len(place) >= len(top)
        entries = []
        with suppress(InputError):
            entries = children(place)
        folders = [entry for entry in entries if entry.is_dir()]
        likely = [e for e in entries if names_photos(e.name) and (e.is_dir() or is_zip(e.path))]
        likely += [e for e in folders if inside and split_named(e.name)]
        if place != folder:
            # Beside menu_labels, menu_images belongs to the set and holiday_images does not.
            likely = [
                e for e in likely if odd_words(e.name) <= odd_words(posixpath.basename(folder))
            ]
        files = (entry.path for entry in entries)
        yield PhotoIndex(chain(files, _walk_all(likely, 64)), min(place, top, key=len))
        if inside:
            # Other folders may hold other sets, so they are searched only a little way down.
            yield PhotoIndex(_walk_all(folders[:1000], 2 if place == folder else 0), top)


def _names_own(hint: str, stem: str) -> bool:
    return stem_of(hint) == stem or legal_name(stem_of(hint)) == stem


def _is_photo(path: str) -> bool:
    """ICDAR2013 keeps a colour mask beside each character file."""
    return path.lower().endswith(PHOTO_SUFFIXES) and not path.endswith("_GT.bmp")


def _walk_all(folders: Iterable[os.DirEntry[str]], depth: int) -> Iterator[Entry]:
    for folder in folders:
        with suppress(InputError):
            yield from walk(folder.path, depth)


def _elsewhere(record: Record, owner: Record) -> bool:
    """Whether a record stands for a namesake, and not for the owner's photo."""
    if record.reference is not None:
        folders = (posixpath.dirname(each.reference or "") for each in (record, owner))
        return len(set(folders)) > 1
    if record.file.folder == owner.file.folder:
        return record.file.stem != owner.file.stem
    return not names_labels(record.file.folder.rpartition("/")[2])


def _nested(key: Key, path: str) -> str:
    return f"{path.rpartition('/')[0].rpartition('/')[2].casefold()}/{key(stem_of(path))}"
