"""Files on disk or inside a zip, behind the few methods that both have."""

import os
import zipfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Literal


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


@lru_cache(maxsize=8)
def _open_zip(archive: Path, *version: int) -> zipfile.ZipFile:
    """``version`` keeps forked processes, and a rewritten archive, from sharing a handle."""
    return zipfile.ZipFile(archive)
