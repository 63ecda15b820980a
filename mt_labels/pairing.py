"""Which photo of a set a name stands for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Protocol

from mt_labels.errors import NoSuchPhotoError
from mt_labels.names import fold, legal_name, pairing_key, stem_of, upload_key
from mt_labels.phrases import some


class Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def split(self) -> str | None: ...


def same_side(one: str | None, other: str | None) -> bool:
    """Whether a photo could be in either split: they move between train and val, never to test."""
    return one is None or other is None or (one == "test") == (other == "test")


class NameIndex:
    """Finds photos whatever the prefix, suffix, letter case, leading zeros or folders of a name.

    >>> index = NameIndex(["img_1", "img_1", "day/img_2"], ["train", "test", "test"])
    >>> index.find("res_IMG_01.txt"), index.find("test/img_1"), index.find("img_2.jpg")
    ([0, 1], [1], [2])
    """

    def __init__(self, names: Sequence[str], splits: Sequence[str | None]) -> None:
        self.names, self.splits = names, splits
        self._by_key: dict[str, list[int]] = defaultdict(list)
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        for row, name in enumerate(names):
            self._by_key[key := pairing_key(name)].append(row)
            if "/" in key:
                self._by_stem[key.rpartition("/")[2]].append(row)

    @classmethod
    def of(cls, photos: Iterable[Named]) -> "NameIndex":
        pairs = [(photo.name, photo.split) for photo in photos]
        return cls([name for name, _ in pairs], [split for _, split in pairs])

    def find(self, name: str, split: str | None = None) -> list[int]:
        """The rows that ``name`` may mean, in ``split`` or in none.

        A name that starts with a split, as in ``test/img_1``, is looked for there.
        """
        key = pairing_key(name)
        rows = self._by_key.get(key) or self._by_stem.get(key, [])
        if not rows and "/" in key:
            first, _, rest = name.replace("\\", "/").partition("/")
            rows = [row for row in self.find(rest) if self.splits[row] == first]
        if not rows and upload_key(name) != fold(name):
            rows = self._by_upload.get(upload_key(stem_of(name)), [])
        if split:
            rows = [row for row in rows if self.splits[row] in (split, None)]
        if len(rows) < 2:
            return rows
        # Of 01 and 1 in one split, the same spelling wins; it says nothing about which split.
        spelling = legal_name(name)
        exact = {self.splits[row]: row for row in rows if legal_name(self.names[row]) == spelling}
        return [row for row in rows if exact.get(self.splits[row], row) == row]

    def has(self, name: str) -> bool:
        """Whether a photo has this very name."""
        return any(self.names[row] == name for row in self.find(name))

    def find_path(self, path: str) -> list[int]:
        """The rows of the longest end of a file's path that names a photo."""
        parts = path.replace("\\", "/").split("/")
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        return next(filter(None, map(self.find, ends)), [])

    def find_near(self, path: str, split: str | None) -> list[int]:
        """`find_path` in the split, or else in one that a photo of it may have been moved to."""
        rows = [row for row in self.find_path(path) if same_side(split, self.splits[row])]
        return [row for row in rows if split and self.splits[row] == split] or rows

    @cached_property
    def _by_upload(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self.names):
            rows[upload_key(stem_of(name))].append(row)
        return rows

    def one(self, name: str) -> int:
        """The only row that ``name`` may mean."""
        rows = self.find(name)
        if not rows:
            raise NoSuchPhotoError(f"no photo is named {name!r}; there are {some(self.names)}")
        if len(rows) > 1:
            choices = some(map(self.full_name, rows), 5)
            raise NoSuchPhotoError(f"several photos are named {name!r}; choose from {choices}")
        return rows[0]

    def full_name(self, row: int) -> str:
        return "/".join(filter(None, (self.splits[row], self.names[row])))
