"""What a review is of: every photo of a source, with or without labels."""

from collections import Counter
from pathlib import Path

from mt_labels.errors import InputError, LabelError
from mt_labels.phrases import some
from mt_labels.sources import Reading, Source, read_dataset
from mt_labels.sources.options import paths_in
from mt_labels.sources.partly_labelled import read_partly_labelled
from mt_labels.sources.review import is_review
from mt_labels.sources.review.recipe import recipe_for
from mt_labels.sources.review.snapshot import Snapshot

_DEFAULTS = {"encoding": "utf-8-sig", "unit": "word"}


def snapshot_of(source: Source, out: Path, reading: Reading) -> Snapshot | None:
    """None if the source is the review itself, which then goes on as it is."""
    paths = paths_in(source)
    if is_review(out) and any(Path(path).resolve() == out.resolve() for path in paths):
        options = [key for key, value in reading.items() if value and value != _DEFAULTS.get(key)]
        if len(paths) > 1 or options:
            raise InputError(
                f"{out} cannot be its own source along with others or with options; "
                "name it alone, or choose another --out"
            )
        return None
    snapshot = _read(source, out, reading)
    if not snapshot.data:
        raise InputError("the source has no photo to review")
    names = Counter(sample.full_name for sample in snapshot.data)
    if len(names) < len(snapshot.data):
        twice = some(name for name, count in names.items() if count > 1)
        raise InputError(f"several photos are named {twice}; rename them")
    return snapshot


def _read(source: Source, out: Path, reading: Reading) -> Snapshot:
    """Telling bare photos from a label set reads it twice, so that waits until it is needed."""
    recipe = None
    try:
        data = read_dataset(source, **reading)
    except InputError as error:
        if isinstance(error, LabelError) or not paths_in(source):
            raise
        data, blank = read_partly_labelled(source, reading)
    else:
        recipe = recipe_for({"source": source, **reading}, out)
        if not data.unlabelled:
            return Snapshot(data, recipe=recipe)
        data, blank = read_partly_labelled(data, {})
    return Snapshot(data, frozenset(row for row, flag in enumerate(blank) if flag), recipe)
