"""What changed between two versions of a label set."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Unpack

from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.frames import onto
from mt_labels.matching import KINDS, instance_changes
from mt_labels.phrases import counted, some
from mt_labels.results import Result
from mt_labels.sample import Sample
from mt_labels.sources import Reading, Source, read_dataset
from mt_labels.sources.same_photo import PhotoFinder


@dataclass(frozen=True, eq=False, repr=False)
class Change(Result):
    """One change to one instance. An instance that changed in two ways has two."""

    kind: str
    """``added``, ``removed``, ``moved``, ``text``, ``class`` or ``ignore``."""
    photo: str
    split: str | None
    before: dict[str, Any] | None
    """The instance's ``instance``, ``file``, ``line``, ``text``, ``class``, ``ignore`` and
    ``polygon``. None if it is new, or if the change is to a photo without instances."""
    after: dict[str, Any] | None
    sample: Sample = field(repr=False)
    """The photo. Both polygons are in its frame."""

    def describe(self) -> str:
        """What happened, in a few words."""
        before, after = self.before or {}, self.after or {}
        if self.kind in ("text", "class"):
            of = f" of {after['text']!r}" if self.kind == "class" and after["text"] else ""
            return f"{self.kind}{of}: {before[self.kind]!r} to {after[self.kind]!r}"
        if not before and not after:
            return f"{self.kind} the photo, which has no text"
        verb = (
            self.kind
            if self.kind != "ignore"
            else "ignored"
            if after["ignore"]
            else "no longer ignored"
        )
        shown = (before if self.kind == "ignore" and after["ignore"] else after) or before
        return (
            f"{verb}: {shown['text']!r}"
            if shown["text"]
            else f"{verb}: instance {shown['instance']}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Diff(Result):
    changes: Sequence[Change]
    """Photo by photo, in the first version's order."""
    photos: int
    """How many both versions have."""
    photos_added: Sequence[str]
    photos_removed: Sequence[str]
    notes: Sequence[str]

    @property
    def counts(self) -> dict[str, int]:
        """Changes by kind."""
        kinds = Counter(change.kind for change in self.changes)
        return {kind: kinds[kind] for kind in KINDS}

    @property
    def photos_changed(self) -> int:
        return len({change.sample for change in self.changes})

    def to_dict(self) -> dict[str, Any]:
        return {"counts": self.counts, "photos_changed": self.photos_changed, **super().to_dict()}

    def __repr__(self) -> str:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.counts.items() if count)
        return f"<Diff of {counted(self.photos, 'photo')}: {kinds or 'no change'}>"


def diff_datasets(before: Source, after: Source | None = None, **reading: Unpack[Reading]) -> Diff:
    """Every instance that was added, removed or changed, whatever the two versions' formats.

    ``reading`` is as in `read_dataset`, and holds for both versions, except that ``update`` is
    laid over the second alone. With it, ``after`` may be left out, and is then ``before``.

    >>> box = [(0, 0), (90, 0), (90, 20), (0, 20)]
    >>> before, after = Sample("a", [box], ["0PEN"]), Sample("a", [box], ["OPEN"])
    >>> diff_datasets(before, after).changes[0].describe()
    "text: '0PEN' to 'OPEN'"
    """
    if after is None and reading.get("update") is None:
        raise InputError("give a second version to compare with, or --update")
    unfixed: Reading = {**reading, "update": None}
    old = read_dataset(before, **unfixed)
    # The second version may lack splits, so only its photos' counterparts tell which are meant.
    whole: Reading = {**unfixed, "split": None, "only": None}
    narrowed = reading.get("split") is not None or reading.get("only") is not None
    everything = read_dataset(before, **{**whole, "skip_bad": True}) if narrowed else old  # type: ignore[arg-type]
    unnarrowed: Reading = {**reading, "split": None, "only": None}
    new = read_dataset(before if after is None else after, truth=everything, **unnarrowed)
    partners, added = _pair(everything, new)
    if narrowed:
        added = _narrowed(added, reading)

    changes: list[Change] = []
    removed, resplit = [], []
    unread = {(problem.split, problem.photo) for problem in new.problems}
    for sample in old:
        if partner := partners.get(sample.full_name):
            changes += _changes(sample, onto(partner, sample))
            resplit += [sample.name] * (
                None not in (sample.split, partner.split) and sample.split != partner.split
            )
        elif (sample.split, sample.name) not in unread:
            removed.append(sample.full_name)
            changes += _whole_photo("removed", sample)
    changes += [change for sample in added for change in _whole_photo("added", sample)]
    notes = [
        f"{side}: {line}"
        for side, data in (("before", old), ("after", new))
        for line in data.remarks()
    ]
    if resplit:
        notes.append(f"{counted(len(resplit), 'photo')} changed split: {some(resplit)}")
    both = sum(sample.full_name in partners for sample in old)
    return Diff(changes, both, [sample.full_name for sample in added], removed, notes)


def _pair(old: Dataset, new: Dataset) -> tuple[dict[str, Sample], list[Sample]]:
    """The new version of each old photo, by its full name, and the photos that are new."""
    finder, partners, added = PhotoFinder(old), dict[str, Sample](), []
    for sample in new:
        free = [old[row] for row in finder.find(sample) if old[row].full_name not in partners]
        if free:
            partners[max(free, key=lambda other: other.split == sample.split).full_name] = sample
        else:
            added.append(sample)
    return partners, added


def _narrowed(samples: list[Sample], reading: Reading) -> list[Sample]:
    with suppress(InputError):  # None of them need be among the photos that were asked for.
        return list(read_dataset(samples, split=reading.get("split"), only=reading.get("only")))
    return []


def _changes(old: Sample, new: Sample) -> Iterator[Change]:
    shown = old if old.image_path else new
    for kind, before, after in instance_changes(old, new):
        yield Change(
            kind, old.name, old.split, _instance(old, before), _instance(new, after), shown
        )


def _whole_photo(kind: str, sample: Sample) -> Iterator[Change]:
    for row in range(len(sample.polygons)) or [None]:
        found = _instance(sample, row)
        before, after = (None, found) if kind == "added" else (found, None)
        yield Change(kind, sample.name, sample.split, before, after, sample)


def _instance(sample: Sample, row: int | None) -> dict[str, Any] | None:
    if row is None:
        return None
    return {
        "instance": row,
        "file": sample.label_path,
        "line": sample.lines[row] or None,
        "text": sample.texts[row],
        "class": sample.classes[row],
        "ignore": bool(sample.ignore[row]),
        "polygon": sample.polygons[row].round(4).tolist(),
    }
