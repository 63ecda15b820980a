"""Making a review's folder, or taking it up again."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mt_labels.errors import InputError
from mt_labels.formats.record import collector_paused
from mt_labels.io.files import StrPath, ZipMember
from mt_labels.io.output import hold, output_folder, replace_file
from mt_labels.phrases import counted, some

from . import journal
from .columns import same_labels
from .snapshot import SNAPSHOT, Snapshot, read_snapshot


@contextmanager
def held(out: Path, snapshot: Snapshot | None, paths: Sequence[StrPath]) -> Iterator[list[str]]:
    """Hold ``out`` as the review of this snapshot, and give notes on how the source has changed.

    ``paths`` are those of the source. Without a snapshot, the one that is there stays.
    """
    if snapshot is not None and not journal.is_review(out):
        # The journal soon differs from what the receipt lists, and so no command replaces it.
        with output_folder(out, "review", made_from=[*paths, *_ends(snapshot)]) as draft:
            draft.write(journal.JOURNAL, [])
    busy = InputError(f"{out} is open in another review; use its page, or stop it first")
    with hold(out, busy):
        if not journal.is_review(out):
            journal.begin(out)
        journal.read_steps(out)  # A journal that we cannot read must not be touched.
        journal.mend(out)
        yield [] if snapshot is None else _keep(out, snapshot)


@collector_paused()
def _keep(out: Path, snapshot: Snapshot) -> list[str]:
    if snapshot.is_in(out):
        return []
    earlier = None
    with suppress(InputError):
        earlier = read_snapshot(out)
    notes = [] if earlier is None else _changes(out, earlier, snapshot)
    replace_file(out / SNAPSHOT, snapshot.lines(out), durable=True, draft=out / f".{SNAPSHOT}")
    _sync(out)
    _sync(out.absolute().parent)
    return notes


def _changes(out: Path, earlier: Snapshot, snapshot: Snapshot) -> list[str]:
    old = {sample.full_name: sample for sample in earlier.data}
    new = {sample.full_name: sample for sample in snapshot.data}
    both = [name for name in new if name in old]
    changed = [name for name in both if not same_labels(old[name], new[name])]
    same_photos = (_real(old[name].image_path) == _real(new[name].image_path) for name in both)
    if len(changed) == len(both) and not any(same_photos):
        raise InputError(f"{out} is the review of another set; choose another --out")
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
        photo = sample.image_path
        photo = photo.archive if isinstance(photo, ZipMember) else photo
        yield from (path for path in (sample.label_path, photo) if isinstance(path, str | Path))


def _sync(folder: Path) -> None:
    """A new file outlives a power failure only once its folder's listing is on disk too."""
    with suppress(OSError):  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
