"""A set with a journal's steps applied.

A step is about one photo. Its ``labels`` give each key a new label, `DELETED` or `AS_IN_SOURCE`,
and its ``verdicts`` say what was decided about findings. A photo's first edit also carries the
photo's ``base``, so that edits never land on labels that the source has changed since,
and says if the photo was ``blank``: without a label record.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mt_labels.io.files import shown
from mt_labels.sample import Sample

from .columns import decode, same_labels
from .journal import JOURNAL
from .labels import Label, source_row, with_labels
from .snapshot import Snapshot

DELETED, AS_IN_SOURCE = "deleted", "source"
Step = dict[str, Any]


def no_text_key(name: str) -> str:
    """The verdict that makes an unlabelled photo one that is labelled as having no text."""
    return f"no text: {name}"


class Corrected:
    def __init__(self, home: Path, snapshot: Snapshot, steps: Iterable[Step]) -> None:
        self.home, self.snapshot = home, snapshot
        self.bases = list(snapshot.data)
        """What each photo's edits apply to."""
        self.rows = {sample.full_name: row for row, sample in enumerate(self.bases)}
        self.edits: dict[int, dict[str, Label | None]] = defaultdict(dict)
        self.verdicts: dict[str, str] = {}
        self._blank = set(snapshot.blank)
        self._sources: dict[int, Sample | None] = {}
        """The source's own version of each photo whose base is the journal's."""
        self.reverses = [self.apply(step) for step in steps]
        """For each step, the one that would take it back."""
        self._follow_source()

    def apply(self, step: Step) -> Step:
        """Take the step, and return its reverse."""
        if "base" in step:
            self._take_base(step)
        reverse: Step = {"photo": step["photo"], "labels": {}, "verdicts": {}}
        for key, value in step["labels"].items():
            edits = self.edits[self.rows[step["photo"]]]
            before = edits.get(key)
            absent = DELETED if key in edits else AS_IN_SOURCE
            reverse["labels"][key] = absent if before is None else vars(before)
            if value == AS_IN_SOURCE:
                edits.pop(key, None)
            else:
                edits[key] = None if value == DELETED else Label(**value)
        for key, verdict in step["verdicts"].items():
            reverse["verdicts"][key] = self.verdicts.pop(key, None)
            if verdict:
                self.verdicts[key] = verdict
        return reverse

    def has_base(self, row: int) -> bool:
        """Whether the journal holds what this photo's edits apply to."""
        return row in self._sources

    def label(self, row: int, key: str) -> Label | None:
        if key in (edits := self.edits.get(row, {})):
            return edits[key]
        at = source_row(self.bases[row], key)
        return None if at is None else Label.of(self.bases[row], at)

    def keys(self, row: int) -> list[str]:
        """Of the photo's labels as they are now, in the order of its `sample`."""
        edits = self.edits.get(row, {})
        every = dict.fromkeys([*map(str, range(len(self.bases[row].polygons))), *edits])
        return [key for key in every if edits.get(key, key) is not None]

    def count(self, row: int) -> int:
        edits = self.edits.get(row, {})
        untouched = len(self.bases[row].polygons) - sum(map(str.isdecimal, edits))
        return untouched + sum(label is not None for label in edits.values())

    def labels(self, row: int) -> dict[str, Label]:
        return {key: label for key in self.keys(row) if (label := self.label(row, key))}

    def sample(self, row: int) -> Sample:
        base = self.bases[row]
        if row in self._blank:  # Without a label file, `label` would take it as unlabelled.
            base = replace(base, label_path=shown(self.home / JOURNAL))
        return with_labels(base, self.labels(row)) if self.edits.get(row) else base

    def is_unlabelled(self, row: int) -> bool:
        if row not in self._blank or any(self.edits.get(row, {}).values()):
            return False
        return no_text_key(self.bases[row].full_name) not in self.verdicts

    def edited(self) -> list[int]:
        return sorted(row for row, edits in self.edits.items() if edits)

    def conflicts(self) -> Iterator[str]:
        """The edited photos that the source has since changed or lost."""
        for row, source in self._sources.items():
            if source is None or not same_labels(source, self.bases[row]):
                yield self.bases[row].full_name

    def _take_base(self, step: Mapping[str, Any]) -> None:
        [base] = decode(step["base"], self.home)
        row = self.rows.setdefault(step["photo"], len(self.bases))
        if row == len(self.bases):
            self.bases.append(base)
            self._sources[row] = base if step.get("blank") else None
            self._blank.update([row] if step.get("blank") else ())
        source = self._sources.setdefault(row, self.bases[row])
        if source is not None and same_labels(source, base):
            base = source
        elif source is not None:  # The source knows best where the photo is now.
            base = replace(base, image_path=source.image_path or base.image_path)
        self.bases[row] = base

    def _follow_source(self) -> None:
        """A photo whose edits were all undone is the source's again, if that has changed."""
        for row, source in list(self._sources.items()):
            if not self.edits.get(row) and source is not None and source is not self.bases[row]:
                self.bases[row] = source
                del self._sources[row]
