"""Files on disk or inside a zip, behind the few methods that both have."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from .errors import InputError

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif")
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
"""What reading a file can raise. An encrypted or oddly compressed member gives RuntimeError."""
_BOMB_BYTES = 100_000_000
_BOMB_RATIO = 200


@dataclass(frozen=True)
class ZipMember:
    """A file inside a zip. Unlike ``zipfile.Path`` it can be sent to another process."""

    archive: Path
    member: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name

    def info(self) -> zipfile.ZipInfo:
        return self._zip().getinfo(self.member)

    def open(self, mode: Literal["rb"] = "rb") -> IO[bytes]:
        return self._zip().open(self.member)

    def read_bytes(self) -> bytes:
        return self._zip().read(self.member)

    def _zip(self) -> zipfile.ZipFile:
        stat = self.archive.stat()
        return _open_zip(self.archive, os.getpid(), stat.st_ctime_ns, stat.st_size)

    def __str__(self) -> str:
        return f"{self.archive}/{self.member}"


File = Path | ZipMember
Entry = str | ZipMember
"""A file in a listing. A million strings cost far less than a million paths."""


def as_file(entry: Entry) -> File:
    return Path(entry) if isinstance(entry, str) else entry


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip") and Path(path).is_file()


def walk(top: str, depth: int = 64) -> Iterator[Entry]:
    """The files of a zip, or of a folder and ``depth`` levels below it, without the litter."""
    if is_zip(top):
        yield from _members(Path(top))
        return
    seen = {os.path.realpath(top)}
    pending = [(top, depth)]
    while pending:
        folder, left = pending.pop()
        for entry in children(folder):
            if not entry.is_dir():
                # Pipes and devices would block a read. A broken link is kept, to be reported.
                if entry.is_file() or not Path(entry.path).exists():
                    yield entry.path
            elif left and (real := os.path.realpath(entry.path)) not in seen:
                seen.add(real)
                pending.append((entry.path, left - 1))


def children(folder: str) -> list[os.DirEntry[str]]:
    """What a folder holds, in order of name, without the litter."""
    try:
        with os.scandir(folder) as entries:
            return sorted((e for e in entries if not _is_litter(e.name)), key=lambda e: e.name)
    except OSError as error:
        raise InputError(f"{folder}: cannot list the folder ({error.strerror})") from None


def _is_litter(name: str) -> bool:
    hidden = name.startswith((".", "~$")) and name not in (".", "..")
    return hidden or name in ("__MACOSX", "__pycache__", "lost+found") or name.endswith(".zarr")


def _members(archive: Path) -> list[ZipMember]:
    try:
        infos = ZipMember(archive, "")._zip().infolist()
    except (*READ_ERRORS, ValueError) as error:
        raise InputError(f"{archive}: not a zip, or damaged ({error}); fetch it again") from None
    total = sum(info.file_size for info in infos)
    sizes = [(total, archive.stat().st_size), *((i.file_size, i.compress_size) for i in infos)]
    if any(full > max(_BOMB_BYTES, _BOMB_RATIO * packed) for full, packed in sizes):
        raise InputError(
            f"{archive}: unpacks to {total / 1e6:,.0f} MB, over the limit of {_BOMB_RATIO} times "
            "its packed size, as a zip bomb does. If you trust it, unpack it yourself"
        )
    names = sorted({info.filename for info in infos if not info.is_dir()})
    return [
        ZipMember(archive, name)
        for name in names
        if not any(map(_is_litter, name.replace("\\", "/").split("/")))
    ]


@lru_cache(maxsize=8)
def _open_zip(archive: Path, *version: int) -> zipfile.ZipFile:
    """``version`` keeps forked processes, and a rewritten archive, from sharing a handle."""
    return zipfile.ZipFile(archive)
