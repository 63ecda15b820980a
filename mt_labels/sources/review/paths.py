"""Where a review's photos and label files are, in a form that outlives moving its folder."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from mt_labels.cache import Cache, open_cache
from mt_labels.cache.places import Places, own_folders, shortened
from mt_labels.cache.stand_in import CachedPhoto
from mt_labels.errors import InputError, MtLabelsError
from mt_labels.io.files import File, ZipMember, shown
from mt_labels.io.pdf import PdfPage


class Paths:
    """A table of folders, which the files of some photos refer to by number.

    Each is kept as the way from the review, for when both move together, and as a cache would
    keep it, for when the review moves alone.
    """

    def __init__(self, home: Path, folders: list[list[str]] | None = None) -> None:
        self.folders = folders or []
        self._home = home.resolve()
        self._number = cache(self._add)
        self._folder = cache(self._find)
        self._shown = cache(lambda number: shown(self._folder(number)))
        self._cache = cache(self._open)

    def spell(self, file: File | str | None) -> Any:
        if file is None:
            return None
        if isinstance(file, str | Path):
            folder, slash, name = str(file).rpartition(os.sep)
            return [self._number(folder + slash), name]
        if isinstance(file, ZipMember):
            return {"in": self.spell(file.archive), "member": file.member}
        if isinstance(file, PdfPage):
            return {"in": self.spell(file.document), "page": file.number}
        if isinstance(file, CachedPhoto):
            cached = file.cached
            place = str(cached._store.root)
            return {
                "in": self.spell(file.original),
                "cache": place if "://" in place else self.spell(place),
                "photo": f"{cached.split}/{cached.name}" if cached.split else cached.name,
            }
        raise InputError(f"{file}: a review needs photos that are files; save it as one")

    def photo(self, spelled: Any) -> Any:
        if spelled is None:
            return None
        if isinstance(spelled, list):
            return self._folder(spelled[0]) / spelled[1]
        outer = self.photo(spelled["in"])
        if "member" in spelled:
            return ZipMember(outer, spelled["member"])
        if "page" in spelled:
            return PdfPage(outer, spelled["page"])
        place = spelled["cache"]
        found = self._cache(place if isinstance(place, str) else str(self.photo(place)))
        if found is None:
            return outer
        try:
            return CachedPhoto(found[spelled["photo"]], outer)
        except MtLabelsError:
            return outer

    def label_file(self, spelled: Any) -> str | None:
        if spelled is None:
            return None
        folder = self._shown(spelled[0])
        return spelled[1] if folder == "." else f"{folder}{os.sep}{spelled[1]}"

    def _add(self, folder: str) -> int:
        real = os.path.realpath(folder)
        try:
            way = Path(os.path.relpath(real, self._home)).as_posix()
        except ValueError:  # No relative path leads to another Windows drive.
            way = real
        self.folders.append([way, shortened(Path(real, "_"), own_folders(current=False))])
        return len(self.folders) - 1

    def _find(self, number: int) -> Path:
        way, short = self.folders[number]
        near = Path(os.path.normpath(self._home / way))
        if near.is_dir():
            return near
        far = Places(str(self._home)).find(short).parent
        return far if "/" in short and far.is_dir() else near

    @staticmethod
    def _open(place: str) -> Cache | None:
        """None if it is gone, which leaves its photos as missing as the originals."""
        try:
            return open_cache(place)
        except MtLabelsError:
            return None
