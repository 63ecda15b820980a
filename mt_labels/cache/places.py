"""Paths as a cache keeps them: never absolute, since caches get handed to other people."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from mt_labels.names import shared_start


def own_folders(*, current: bool) -> list[str]:
    """The folders whose paths are this user's or this machine's, rather than the set's."""
    folders = [os.getcwd() if current else "", os.path.expanduser("~"), os.getenv("MT_LABELS_DATA")]
    return [os.path.abspath(folder) for folder in folders if folder]


def shortened(path: str | os.PathLike[str], own: Sequence[str]) -> str:
    """An absolute path without the start that it shares with one of the ``own`` folders."""
    parts = os.path.normpath(path).split(os.sep)
    shared = max((shared_start(parts[:-1], folder.split(os.sep)) for folder in own), default=0)
    return "/".join(parts[max(shared, 1) :])


class Places:
    """Finds a `shortened` path again, from one of the `own_folders` or the cache's, or above."""

    def __init__(self, cache: str) -> None:
        here, *others = map(Path, own_folders(current=True))
        homes = [here, *([] if "://" in cache else [Path(cache).parent]), *others]
        self._bases = list(dict.fromkeys(base for home in homes for base in (home, *home.parents)))
        self._folders: dict[str, list[Path]] = {}

    def find(self, stored: str) -> Path:
        """Where the file is, or else where it most likely was. Version 1 kept absolute paths."""
        folder, _, name = stored.rpartition("/")
        if os.path.isabs(stored):
            return Path(stored)
        if folder not in self._folders:
            depths = {base: _depth(base, folder) for base in self._bases}
            deepest = max(depths.values())
            self._folders[folder] = [b / folder for b in self._bases if depths[b] == deepest]
        first, *others = (place / name for place in self._folders[folder])
        return next(filter(Path.exists, [first, *others]), first) if others else first


def _depth(base: Path, folder: str) -> int:
    """How many of the folder's parts exist under the base."""
    parts = PurePosixPath(folder).parts
    there = (os.path.isdir(base.joinpath(*parts[: n + 1])) for n in range(len(parts)))
    return sum(there)
