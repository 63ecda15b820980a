"""Making a review's folder, or taking it up again."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mt_labels.errors import InputError, MtLabelsError
from mt_labels.formats.record import collector_paused
from mt_labels.io.files import StrPath
from mt_labels.io.output import hold, output_folder, replace_file
from mt_labels.phrases import counted, some
from mt_labels.sample_files import files_of

from . import journal
from .columns import same_labels, to_json
from .recipe import RECIPE
from .snapshot import SNAPSHOT, Snapshot, read_snapshot

_COPIED_AT_ONCE = 50_000
"""Photos and instances."""
_HEAD_START = 3
"""Seconds that the page has to itself before a larger set is copied."""


@contextmanager
def held(
    out: Path, snapshot: Snapshot | None, paths: Sequence[StrPath], tell: Callable[[str], None]
) -> Iterator[None]:
    """Hold ``out`` as the review of this snapshot. Without one, the one that is there stays.

    ``paths`` are those of the source. ``tell`` hears how it has changed, for a large set only
    some seconds later, from another thread.
    """
    if snapshot is not None and not journal.is_review(out):
        # The journal soon differs from what the receipt lists, and so no command replaces it.
        with output_folder(out, "review", made_from=[*paths, *_ends(snapshot)]) as draft:
            draft.write(journal.JOURNAL, [])
    busy = InputError(f"{out} is open in another review; use its page, or stop it first")
    with hold(out, busy), ExitStack() as stack:
        if not journal.is_review(out):
            journal.begin(out)
        edited = {step["photo"] for step in journal.read_steps(out)}
        journal.mend(out)
        if snapshot is not None and _can_wait(out, snapshot):
            _write(out, RECIPE, [to_json(snapshot.recipe).encode()])
            stack.enter_context(_keeping_later(out, snapshot, edited, tell))
        elif snapshot is not None:
            _keep(out, snapshot, edited, tell)
        yield


def _can_wait(out: Path, snapshot: Snapshot) -> bool:
    """Another source than last time may have to be refused, and so is compared at once."""
    if not snapshot.recipe or sum(len(s.polygons) + 1 for s in snapshot.data) <= _COPIED_AT_ONCE:
        return False
    if (out / RECIPE).exists():
        return bool(json.loads((out / RECIPE).read_bytes()) == snapshot.recipe)
    return not (out / SNAPSHOT).exists() or snapshot.is_read_like_that_in(out)


@contextmanager
def _keeping_later(
    out: Path, snapshot: Snapshot, edited: set[str], tell: Callable[[str], None]
) -> Iterator[None]:
    ending = threading.Event()

    def keep() -> None:
        ending.wait(_HEAD_START)
        try:
            _keep(out, snapshot, edited, tell)
        except (OSError, MtLabelsError) as error:
            tell(f"the source's labels were not copied, so {out} still reads them there: {error}")

    thread = threading.Thread(target=keep, name="snapshot", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()


@collector_paused()
def _keep(out: Path, snapshot: Snapshot, edited: set[str], tell: Callable[[str], None]) -> None:
    if not snapshot.is_in(out):
        earlier = None
        with suppress(InputError):
            earlier = read_snapshot(out)
        if earlier is None and edited and edited.isdisjoint(s.full_name for s in snapshot.data):
            raise _another_set(out)
        notes = [] if earlier is None else _changes(out, earlier, snapshot)
        _write(out, SNAPSHOT, snapshot.lines(out))
        for note in notes:
            tell(note)
    (out / RECIPE).unlink(missing_ok=True)


def _write(out: Path, name: str, pieces: Iterable[bytes]) -> None:
    replace_file(out / name, pieces, durable=True, draft=out / f".{name}")
    _sync(out)
    _sync(out.absolute().parent)


def _another_set(out: Path) -> InputError:
    return InputError(f"{out} is the review of another set; choose another --out")


def _changes(out: Path, earlier: Snapshot, snapshot: Snapshot) -> list[str]:
    old = {sample.full_name: sample for sample in earlier.data}
    new = {sample.full_name: sample for sample in snapshot.data}
    both = [name for name in new if name in old]
    changed = [name for name in both if not same_labels(old[name], new[name])]
    same_photos = (_real(old[name].image_path) == _real(new[name].image_path) for name in both)
    if len(changed) == len(both) and not any(same_photos):
        raise _another_set(out)
    kinds = {
        "other labels on": changed,
        "gained": [name for name in new if name not in old],
        "lost": [name for name in old if name not in new],
    }
    return [
        f"the source has changed since the last review: it has {kind} "
        f"{counted(len(names), 'photo')} ({some(names)})"
        for kind, names in kinds.items()
        if names
    ]


def _real(photo: object) -> str:
    return os.path.realpath(str(photo))


def _ends(snapshot: Snapshot) -> Iterator[StrPath]:
    """Files that show where the source lies, since a benchmark's name does not."""
    for sample in (snapshot.data[0], snapshot.data[-1]):
        yield from files_of(sample)


def _sync(folder: Path) -> None:
    """A new file outlives a power failure only once its folder's listing is on disk too."""
    with suppress(OSError):  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
