"""The one way out. Every command that writes goes through here, and so keeps these promises:

- An output is new, empty or recognisably ours. A file that we did not write is never replaced.
- After a run it holds that run's result and nothing stale.
- After a failure or a kill it holds the earlier result or a resumable one, never a mixture.
"""

import filecmp
import json
import os
import re
import shutil
import uuid
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mt_labels.errors import InputError, MtLabelsError
from mt_labels.phrases import some

from .files import PHOTO_SUFFIXES, StrPath
from .receipt import RECEIPT, Receipt, Stamp

LOCK = ".mt-labels-lock"
_DRAFT = ".mt-labels-draft"
_SIGNED_WITHIN = 1 << 16


def replace_file(
    path: Path,
    pieces: Iterable[bytes | memoryview],
    *,
    durable: bool = False,
    draft: Path | None = None,
) -> None:
    """Write through the name ``draft``, so that the file is whole at every moment.

    ``durable`` makes that hold through a power failure too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft or path.with_name(f".{path.name:.100}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with draft.open("wb") as stream:
            stream.writelines(pieces)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def claim_file(path: StrPath, signature: re.Pattern[bytes], kind: str) -> Path:
    """The path, if it is free or holds a file with our ``signature`` near its start or its end."""
    path = Path(path)
    if path.is_file() and (size := path.stat().st_size):
        with path.open("rb") as stream:
            start = stream.read(_SIGNED_WITHIN)
            stream.seek(max(size - _SIGNED_WITHIN, 0))
            if signature.search(start) or signature.search(stream.read()):
                return path
    elif path.is_file() or not os.path.lexists(path):
        return path
    raise InputError(f"{path} exists and is not {kind} of ours, so it is kept; name another file")


def is_empty(folder: Path) -> bool:
    """Whether nothing is there, or a folder with only hidden files."""
    if not folder.is_dir():
        return not os.path.lexists(folder)
    return all(path.name.startswith(".") for path in folder.iterdir())


@contextmanager
def hold(folder: Path, busy: MtLabelsError, name: str = LOCK) -> Iterator[None]:
    """Make the folder, and raise ``busy`` if another process holds it. A kill lets go of it.

    A new folder that nothing was put into goes again.
    """
    from filelock import FileLock, Timeout

    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / name, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise busy from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / name).unlink()
        lock.release()
        _prune(made)


class Draft:
    """A result in the making. What is put under ``path`` appears in ``out`` when all is done."""

    def __init__(self, out: Path, receipt: Path, earlier: set[str], own: str) -> None:
        self.out = out
        self._home = out / f"{_DRAFT}{own}"
        self.path = self._home / "result"
        self._journal = self._home / "journal.jsonl"
        self._receipt, self._earlier = receipt, earlier

    def write(self, name: str, pieces: Iterable[bytes]) -> None:
        """Add the file that will be ``out / name``."""
        with self.place(name).open("wb") as stream:
            stream.writelines(pieces)

    def place(self, name: str) -> Path:
        """Where to put the file that will be ``out / name``."""
        path = self.path / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def check_free(self, names: Iterable[str]) -> None:
        """Refuse, before the work is done, names that someone else's files have."""
        _refuse_taken([self.out / name for name in self._taken(names)])

    def remember(self, key: str, value: Any) -> None:
        """Keep a finished piece of work, for a run that resumes this one."""
        with self._journal.open("a", encoding="ascii") as stream:
            stream.write("\n" + json.dumps([key, value]))

    def remembered(self) -> dict[str, Any]:
        """What an interrupted run of the same job had finished."""
        found = {}
        for line in self._journal.read_bytes().splitlines() if self._journal.exists() else ():
            with suppress(ValueError):  # A kill can cut a line short.
                key, value = json.loads(line)
                found[key] = value
        return found

    def _begin(self, job: str | None) -> None:
        named = self._home / "job"
        if not (job and named.is_file() and named.read_bytes() == job.encode()):
            self._discard()
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir(parents=True)
        if job:
            named.write_bytes(job.encode())

    def _discard(self) -> None:
        shutil.rmtree(self._home, ignore_errors=True)

    def _taken(self, names: Iterable[str]) -> list[str]:
        tops = {path.name.casefold() for path in self.out.iterdir()}
        new = (n for n in names if n not in self._earlier and n.split("/")[0].casefold() in tops)
        return [name for name in new if os.path.lexists(self.out / name)]

    def _commit(self, receipt: Receipt) -> None:
        files = {name: _stamp(self.path, name) for name in _files_under(self.path)}
        _check_inside(self.out, files)
        taken = self._taken(files)
        _refuse_taken([self.out / n for n in taken if not _same(self.out / n, self.path / n)])
        for name in taken:  # Someone else's file with our very bytes stays theirs.
            (self.path / name).unlink()
            del files[name]
        # Listed again, since someone may have edited the earlier result while this one was made.
        earlier = _intact(self.out, Receipt.read(self._receipt))
        folders = {self.out / p for name in earlier for p in Path(name).parents[:-1]}
        steps: deque[Callable[[], object]] = deque()
        steps.append(partial(self._sign, replace(receipt, files=earlier, coming=files)))
        steps.extend(partial((self.out / name).unlink, missing_ok=True) for name in earlier)
        steps.append(partial(_prune, sorted(folders, reverse=True)))
        steps.append(partial(_move_into, self.path, self.out))
        steps.append(partial(self._sign, replace(receipt, files=files)))
        steps.append(self._discard)
        try:
            _finish(steps)
        except KeyboardInterrupt:
            _finish(steps)
            raise

    def _sign(self, receipt: Receipt) -> None:
        replace_file(self._receipt, [receipt.to_bytes()], draft=self._home / "receipt")


@contextmanager
def output_folder(
    out: StrPath,
    command: str,
    *,
    overwrite: bool = False,
    sources: Iterable[StrPath] = (),
    made_from: Iterable[StrPath] = (),
    file: str | None = None,
    job: str | None = None,
) -> Iterator[Draft]:
    """A draft that replaces our earlier result in ``out`` once the block has ended well.

    Args:
        overwrite: Also take a folder that holds other things, or another command's result.
        sources: Files that the work reads. A result that holds one of them is not replaced.
        made_from: Where the sources lie. Reading a folder that holds one passes over this output.
        file: The output is only the file of this name, and what comes with it.
        job: Describes the work. What the draft remembers outlives a failure, for the next run
            of the same job.
    """
    out = Path(out)
    if os.path.lexists(out) and not out.is_dir():
        raise InputError(f"{out} is a file; name a folder with --out")
    own = f".{file}" if file else ""  # Several such files can be written side by side.
    place = out / f"{RECEIPT}{own}"
    busy = InputError(f"another command is writing {Path(out, file or '')}; wait for it to end")
    with hold(out, busy, f"{LOCK}{own}"):
        last = Receipt.read(place)
        shared = last.shared if last else bool(file) or not is_empty(out)
        if not overwrite and not file and (last.command != command if last else shared):
            holds = f"holds the result of {last.command}" if last else "is not empty"
            raise InputError(
                f"{out} {holds}, and {command} did not make it; choose another --out. Where a "
                "command has --overwrite, that writes there and keeps all files that are not ours"
            )
        earlier = _intact(out, last)
        _refuse_sources(out, earlier, sources)
        draft = Draft(out, place, set(earlier), own)
        draft._begin(job)
        try:
            yield draft
            draft._commit(Receipt(command, shared=shared, made_from=_ways(out, made_from)))
        finally:
            if not draft._journal.exists():
                draft._discard()


def _intact(out: Path, receipt: Receipt | None) -> dict[str, Stamp]:
    """Our files that are still there. One that has been edited is someone's work."""
    if receipt is None:
        return {}
    coming = receipt.coming or {}
    _check_inside(out, names := receipt.files.keys() | coming.keys())
    found = {name: _stamp(out, name) for name in sorted(names) if os.path.lexists(f"{out}/{name}")}
    ours = receipt.files
    if edited := [n for n, stamp in found.items() if stamp not in (ours.get(n), coming.get(n))]:
        raise InputError(
            f"{out} has files that were edited after we wrote them ({some(edited)}), so it is "
            "kept; choose another --out, or delete them"
        )
    return found


def _stamp(folder: Path, name: str) -> Stamp:
    path = f"{folder}/{name}"
    if name.lower().endswith(PHOTO_SUFFIXES):
        return [os.path.getsize(path)]
    size = checksum = 0
    with open(path, "rb", buffering=0) as stream:
        while block := stream.read(1 << 16):
            size, checksum = size + len(block), zlib.crc32(block, checksum)
    return [size, checksum]


def _files_under(folder: Path) -> list[str]:
    """All that we have put there, hidden or not, as paths from the folder."""
    start = len(str(folder)) + 1
    paths = (f"{top}/{name}" for top, _, names in os.walk(folder) for name in names)
    return sorted(path[start:].replace(os.sep, "/") for path in paths)


def _check_inside(out: Path, names: Iterable[str]) -> None:
    home = out.resolve()
    for folder in {os.path.dirname(name) for name in names}:
        if not (out / folder).resolve().is_relative_to(home):
            raise InputError(f"{out / folder} leads out of {out}; choose another --out")


def _refuse_taken(paths: list[Path]) -> None:
    if paths:
        raise InputError(
            f"we did not write {some(paths)}, and no option replaces such a file; "
            "choose another --out"
        )


def _refuse_sources(out: Path, earlier: dict[str, Stamp], sources: Iterable[StrPath]) -> None:
    names = {name.rpartition("/")[2] for name in earlier}
    home = out.resolve()
    for source in sources if earlier else ():
        if os.path.basename(source) in names:
            real = Path(source).resolve()
            if real.is_relative_to(home) and real.relative_to(home).as_posix() in earlier:
                raise InputError(f"{source} is part of the source; choose another --out")


def _same(one: Path, other: Path) -> bool:
    return one.is_file() and filecmp.cmp(one, other, shallow=False)


def _ways(out: Path, sources: Iterable[StrPath]) -> list[str]:
    """Relative paths to the sources that some folder below the root could hold along with us."""
    home, real = out.resolve(), (Path(source).resolve() for source in sources)
    near = (path for path in real if path.parts[:2] == home.parts[:2])
    return sorted({Path(os.path.relpath(path, home)).as_posix() for path in near})


def _finish(steps: deque[Callable[[], object]]) -> None:
    """Each step can be taken twice, so an interrupted call can be repeated."""
    while steps:
        steps[0]()
        steps.popleft()


def _move_into(source: Path, target: Path) -> None:
    for path in sorted(source.iterdir()):
        if (target / path.name).is_dir():
            _move_into(path, target / path.name)
        else:
            path.replace(target / path.name)


def _prune(folders: Iterable[Path]) -> None:
    """Remove those of the folders that are empty, in this order."""
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
