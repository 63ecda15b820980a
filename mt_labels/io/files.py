"""Files on disk or inside something else, and the one walk that lists them."""

import io
import os
import posixpath
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from mt_labels.errors import InputError
from mt_labels.limits import MAX_PACKING, max_unpacked

from .receipt import RECEIPT, Receipt

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".jpe", ".png", ".bmp"),
    *(".tif", ".tiff", ".webp", ".gif", ".avif"),
)
UNREAD_SUFFIXES = (
    *(".heic", ".heif", ".pdf", ".jxl", ".jp2", ".psd", ".svg", ".djvu"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"),
)
"""Pictures that people have among their photos, and that we name instead of reading."""
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
"""What reading a file can raise. An encrypted or oddly compressed member gives RuntimeError."""


StrPath = str | os.PathLike[str]


class Packed(ABC):
    """A file inside something else, with the few methods of a path that reading needs."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def read_bytes(self) -> bytes: ...

    def open(self, mode: Literal["rb"] = "rb") -> IO[bytes]:
        return io.BytesIO(self.read_bytes())


@dataclass(frozen=True)
class ZipMember(Packed):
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


File = Path | Packed
Entry = str | ZipMember
"""A file in a listing. A million strings cost far less than a million paths."""


def as_file(entry: Entry) -> File:
    return Path(entry) if isinstance(entry, str) else entry


def file_length(file: File) -> int:
    if isinstance(file, Path):
        return file.stat().st_size
    return file.info().file_size if isinstance(file, ZipMember) else len(file.read_bytes())


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip") and Path(path).is_file()


def shown(path: StrPath | Packed) -> str:
    """A path for messages and reports, without the folders above the current one."""
    text = str(path)
    here = Path.cwd()
    near = text.startswith(str(Path(*here.parts[:2], "_"))[:-1])
    return os.path.relpath(text, here) if near else text


def walk(top: str, depth: int = 64, outputs: list[str] | None = None) -> Iterator[Entry]:
    """The files of a zip, or of a folder and ``depth`` levels below it, without the litter.

    What we have made from a source in ``top`` is no part of it. ``outputs`` collects those places.
    """
    if is_zip(top):
        yield from _members(Path(top))
        return
    seen = {os.path.realpath(top)}
    pending = [(top, depth)]
    ours: set[str] = set()
    while pending:
        folder, left = pending.pop()
        entries = _entries(folder)
        for receipt in [entry.name for entry in entries if entry.name.startswith(RECEIPT)]:
            ours |= _made_from(top, folder, receipt, [] if outputs is None else outputs)
        if folder in ours:
            continue
        for entry in entries:
            if _is_litter(entry.name) or entry.path in ours:
                continue
            if not entry.is_dir():
                # Pipes and devices would block a read. A broken link is kept, to be reported.
                if entry.is_file() or not Path(entry.path).exists():
                    yield entry.path
            elif left and (real := os.path.realpath(entry.path)) not in seen:
                seen.add(real)
                pending.append((entry.path, left - 1))


def named_files(paths: Iterable[StrPath], suffixes: tuple[str, ...], kind: str) -> dict[str, File]:
    """Files, and those in folders and zips that have one of the suffixes, by name.

    A name is the path within what was given, and has its suffix only where two would be alike.
    """
    files: dict[str, File] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder of {kind}")
        found: list[tuple[str, File]] = [(path.name, path)]
        if path.is_dir() or is_zip(str(path)):
            entries = (e for e in walk(str(path)) if str(e).lower().endswith(suffixes))
            found = [(_inner_name(entry, path), as_file(entry)) for entry in entries]
        if not found:
            readable = (suffix for suffix in suffixes if suffix not in UNREAD_SUFFIXES)
            raise InputError(f"{path}: no {kind} ({', '.join(readable)}) in it")
        for name, file in sorted(found, key=lambda pair: pair[0].split("/")):
            if os.path.realpath(str(files.setdefault(name, file))) != os.path.realpath(str(file)):
                raise InputError(f"{files[name]} and {file} are both named {name}; rename one")
    stems = [posixpath.splitext(name)[0] for name in files]
    counts = Counter(stems)
    pairs = zip(stems, files.items(), strict=True)
    return {stem if counts[stem] == 1 else name: file for stem, (name, file) in pairs}


def children(folder: str) -> list[os.DirEntry[str]]:
    """What a folder holds, in order of name, without the litter."""
    return [entry for entry in _entries(folder) if not _is_litter(entry.name)]


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{folder}: cannot list the folder ({error.strerror})") from None


def _inner_name(entry: Entry, top: Path) -> str:
    inner = Path(entry).relative_to(top).as_posix() if isinstance(entry, str) else entry.member
    return "/".join(part for part in inner.split("/") if part.strip("."))


def _made_from(top: str, folder: str, name: str, outputs: list[str]) -> set[str]:
    """The folder or the files of the receipt ``name``, if made from something in ``top``."""
    receipt = Receipt.read(Path(folder, name))
    if receipt is None:
        return set()
    sources = (Path(folder, way).resolve() for way in receipt.made_from)
    inside = any(s.is_relative_to(os.path.realpath(top)) and s.exists() for s in sources)
    file = name[len(RECEIPT) + 1 :]
    # Whoever names an output folder itself means to read it.
    if inside and (file or folder != top):
        outputs.append(shown(Path(folder, file)))
        names = receipt.files.keys() | (receipt.coming or {}).keys()
        paths = {f"{folder}/{name}".replace("/", os.sep) for name in names}
        return paths if receipt.shared else {folder}
    if receipt.coming is not None:
        raise InputError(
            f"{shown(folder)} holds half a result, since {receipt.command} was stopped; "
            "run that command again"
        )
    return set()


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
    if any(full > max_unpacked(packed) for full, packed in sizes):
        raise InputError(
            f"{archive}: unpacks to {total / 1e6:,.0f} MB, over the limit of {MAX_PACKING} times "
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
