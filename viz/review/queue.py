"""Findings tied to the labels that they are about, and which of them are still open."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mt_labels.pairing import NameIndex
from mt_labels.phrases import counted, some
from mt_labels.sources.review.labels import Label, Points

from .editor import Editor
from .findings import Mention, Reported


@dataclass(frozen=True)
class Item:
    reported: Reported
    row: int
    """The photo's."""
    keys: Sequence[str]
    saw: Sequence[Label]
    """Those labels as the finding saw them."""
    identity: str
    """The same when a later run finds the same thing, so that its verdict holds."""


class Queue:
    def __init__(self, editor: Editor, findings: Iterable[Reported]) -> None:
        self._editor, self._state = editor, editor.state
        self._names: NameIndex | None = None
        self._left_out: dict[str, list[str]] = defaultdict(list)
        self.items = list({item.identity: item for item in self._tied(findings)}.values())
        self.on_photo: dict[int, list[int]] = defaultdict(list)
        for number, item in enumerate(self.items):
            self.on_photo[item.row].append(number)
        self.open = {n for n, item in enumerate(self.items) if self.verdict(item) is None}

    def notes(self) -> list[str]:
        return [
            f"{counted(len(names), 'finding')} left out for being about {why} "
            f"({some(dict.fromkeys(names))})"
            for why, names in self._left_out.items()
        ]

    def kinds(self) -> Counter[str]:
        return Counter(item.reported.kind for item in self.items)

    def refresh(self, row: int) -> None:
        for number in self.on_photo.get(row, ()):
            settled = self.verdict(self.items[number])
            (self.open.discard if settled else self.open.add)(number)

    def verdict(self, item: Item) -> str | None:
        """What was decided, or what an edit made elsewhere has settled."""
        if (given := self._state.verdicts.get(item.identity)) is not None:
            return given
        if not (edits := self._state.edits.get(item.row)):
            return None
        if not item.keys:
            drawn = (label for key, label in edits.items() if label and not key.isdecimal())
            outlines = item.reported.polygons
            there = any(_same_place(label.polygon, each) for label in drawn for each in outlines)
            return "corrected" if there else None
        about = "text" if item.reported.kind == "wrong-text" else "polygon"
        for key, saw in zip(item.keys, item.saw, strict=True):
            if (now := self._state.label(item.row, key)) is None:
                return "deleted"
            if now.ignore and not saw.ignore:
                return "ignored"
            if getattr(now, about) != getattr(saw, about):
                return "corrected"
        return None

    def _tied(self, findings: Iterable[Reported]) -> Iterator[Item]:
        for reported in findings:
            if not reported.photo:
                self._left_out["no one photo"].append(reported.kind)
            elif (row := self._row(reported.photo)) is None:
                self._left_out["photos that are not here"].append(reported.photo)
            elif all(found := [self._find(row, mention) for mention in reported.labels]):
                keys, saw = [f[0] for f in found if f], [f[1] for f in found if f]
                name = self._state.bases[row].full_name
                yield Item(reported, row, keys, saw, _identity(name, reported, keys, saw))
            else:
                self._left_out["labels that have changed since"].append(reported.photo)

    def _row(self, name: str) -> int | None:
        if name in self._state.rows:
            return self._state.rows[name]
        self._names = self._names or NameIndex.of(self._state.bases)
        rows = self._names.find(name)
        return rows[0] if len(rows) == 1 else None

    def _find(self, row: int, mention: Mention) -> tuple[str, Label] | None:
        """A finding counts rows in the source, or in the review as it was at some time."""
        edits = self._state.edits.get(row)
        now = self._state.keys(row)[mention.row : mention.row + 1] if edits else []
        for key in (str(mention.row), *now):
            if saw := self._as_seen(row, key, mention):
                return key, saw
        every = {*map(str, range(len(self._state.bases[row].polygons))), *(edits or ())}
        fits = [(key, saw) for key in every if (saw := self._as_seen(row, key, mention))]
        return fits[0] if len(fits) == 1 else None

    def _as_seen(self, row: int, key: str, mention: Mention) -> Label | None:
        for label in self._editor.versions(row, key):
            if mention.text in (None, label.text) and _is_at(label.polygon, mention.polygon):
                return label
        return None


def _is_at(polygon: Points, seen: Points | None) -> bool:
    if seen is None or polygon == seen:
        return True
    return len(polygon) == len(seen) and np.allclose(polygon, seen, rtol=0, atol=0.02)


def _same_place(one: Points, other: Points) -> bool:
    """Whether two outlines' boxes share over half of what they cover."""
    boxes = np.array([[np.min(each, axis=0), np.max(each, axis=0)] for each in (one, other)])
    shared = (boxes[:, 1].min(axis=0) - boxes[:, 0].max(axis=0)).clip(0).prod()
    return bool(3 * shared > (boxes[:, 1] - boxes[:, 0]).prod(axis=1).sum())


def _identity(name: str, reported: Reported, keys: Sequence[str], saw: Sequence[Label]) -> str:
    outlines = [label.polygon for label in saw] or reported.polygons
    what = [np.round(outline).tolist() for outline in outlines] or reported.cause
    text = [label.text for label in saw] if reported.kind == "wrong-text" else None
    return hashlib.sha256(ascii([name, reported.kind, keys, what, text]).encode()).hexdigest()[:20]
