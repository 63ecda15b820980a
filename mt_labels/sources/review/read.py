"""A review's folder as a source."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mt_labels.dataset import Dataset
from mt_labels.formats.record import collector_paused
from mt_labels.io.files import PHOTO_SUFFIXES, StrPath, named_files, shown
from mt_labels.pairing import NameIndex
from mt_labels.phrases import counted, some
from mt_labels.sample import Sample
from mt_labels.sources.same_photo import still_unlabelled

from .corrected import Corrected
from .journal import read_steps
from .recipe import load_snapshot


@collector_paused()
def read_review(folder: StrPath, images: StrPath | None, read: Callable[..., Dataset]) -> Dataset:
    """The whole set as it has been corrected so far. The review may still be running.

    ``read`` is `read_dataset`, for a review that has yet to copy its source's labels.
    """
    home = Path(folder)
    steps = read_steps(home)
    state = Corrected(home, load_snapshot(home, read), steps)
    rows = range(len(state.bases))
    samples = [state.sample(row) for row in rows if not state.is_unlabelled(row)]
    unlabelled = (state.bases[row].image_path for row in rows if state.is_unlabelled(row))
    drawn_on = [state.bases[row] for row in rows if state.has_base(row)]
    bare = still_unlabelled(state.snapshot.data.unlabelled, drawn_on)
    notes = [f"a review, with edits on {counted(len(state.edited()), 'photo')}"]
    return replace(
        state.snapshot.data,
        samples=samples if images is None else _with_photos(samples, images),
        unlabelled=list(dict.fromkeys([*map(shown, filter(None, unlabelled)), *bare])),
        notes=[*notes, *conflict_notes(state), *state.snapshot.data.notes],
    )


def conflict_notes(state: Corrected) -> list[str]:
    if not (names := list(state.conflicts())):
        return []
    return [
        f"the source has changed or lost {counted(len(names), 'photo')} edited in the review, "
        f"whose labels stand: {some(names)}"
    ]


def _with_photos(samples: list[Sample], images: StrPath) -> list[Sample]:
    files = named_files([images], PHOTO_SUFFIXES, "photos")
    index, photos = NameIndex(list(files), [None] * len(files)), list(files.values())
    found = []
    for sample in samples:
        paths = (sample.full_name, str(sample.image_path or sample.name))
        rows = next((rows for rows in map(index.find_path, paths) if len(rows) == 1), None)
        found.append(replace(sample, image_path=photos[rows[0]]) if rows else sample)
    return found
