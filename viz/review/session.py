"""One running review: what the page is told, and what it may change."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from mt_labels.arrays import Floats, Image
from mt_labels.build import settings_for
from mt_labels.errors import InputError
from mt_labels.sources.review.corrected import no_text_key
from mt_labels.sources.review.labels import Label

from .editor import Editor
from .edits import VERDICTS, Author, checked_changes, field
from .findings import Reported, title_of
from .fixes import fix_for
from .listing import Case, Filter, list_cases
from .overlays import OVERLAYS
from .pictures import Pictures, Window, boxes_of, drawable, meeting, window_on
from .queue import Queue

Json = dict[str, Any]
Recogniser = Callable[[Image, Floats], str]
"""From an RGB photo and an outline on it to what is written there."""
_MOST_OUTLINES = 600
"""On a small picture."""
_MOST_UNDONE = 1000
_QUEUE_HEIGHT, _CARD_HEIGHT = 110, 32
"""The fewest of a photo's rows that a picture shows, or small text would be a blur."""


class Session:
    """Not safe for threads: callers hold one lock."""

    def __init__(
        self, editor: Editor, findings: Iterable[Reported], title: str, notes: Sequence[str]
    ) -> None:
        self.editor, self.state, self.title = editor, editor.state, title
        self.queue, self.pictures = Queue(editor, findings), Pictures(self.state.bases)
        self.settings = settings_for(self.state.snapshot.data)
        self.notes = notes
        # A list keeps its order while it is worked through, so each visit has its own.
        self._cases = lru_cache(8)(lambda wanted, _: list_cases(self.state, self.queue, wanted))
        bases = self.state.bases
        self._classes = set(chain.from_iterable(sample.classes for sample in bases))
        self._unconfirmed = [np.count_nonzero(sample.model_labelled) for sample in bases]
        self._unconfirmed_in_all = sum(self._unconfirmed)
        for row in self.state.edited():
            self._recount(row)

    def about(self) -> Json:
        kinds = self.queue.kinds().most_common()
        return {
            "title": self.title,
            "out": str(self.state.home),
            "photos": len(self.state.bases),
            "splits": sorted({sample.split for sample in self.state.bases if sample.split}),
            "classes": sorted(self._classes - {""}),
            "kinds": [{"kind": kind, "title": title_of(kind), "count": n} for kind, n in kinds],
            "overlays": list(OVERLAYS),
            "settings": vars(self.settings),
            "undoable": self.editor.undoable()[-_MOST_UNDONE:],
            **self.progress(),
        }

    def progress(self) -> Json:
        return {
            "notes": list(self.notes),
            "seen": self.editor.steps,
            "findings": len(self.queue.items),
            "open": len(self.queue.open),
            "unconfirmed": int(self._unconfirmed_in_all),
        }

    def cases(self, wanted: Filter, visit: str, start: int, count: int, *, skip: bool) -> Json:
        """Some of a list. With ``skip``, those from ``start`` on that still need a decision."""
        cases, chosen = self._cases(wanted, visit), list[int]()
        for at in range(max(start, 0), len(cases)):
            if len(chosen) == count:
                break
            if not skip or self._is_open(cases[at], wanted):
                chosen.append(at)
        described = [self._describe(cases[at]) | {"at": at} for at in chosen]
        return {"total": len(cases), "cases": described, **self.progress()}

    def photo(self, row: int) -> Json:
        findings = (self._finding(number) for number in self.queue.on_photo.get(row, ()))
        labels = [_label(key, label) for key, label in self.state.labels(row).items()]
        about = {"labels": labels, "on_photo": list(findings)}
        return self._about_photo(row) | about | self.progress()

    def edit(self, row: int, request: Json) -> Json:
        changes, verdicts = checked_changes(field(request, "labels", dict)), {}
        if (number := field(request, "finding", int, optional=True)) is not None:
            if number not in self.queue.on_photo.get(row, ()):
                raise InputError(f"this photo has no finding {number}")
            if request.get("verdict") not in VERDICTS:
                raise InputError(f"the verdict must be one of {', '.join(VERDICTS)}")
            verdicts[self.queue.items[number].identity] = request["verdict"]
        if field(request, "no_text", bool, optional=True):
            verdicts[no_text_key(self.state.bases[row].full_name)] = "kept"
        step = self.editor.edit(row, changes, verdicts, Author.of(request))
        self._recount(row)
        return {"step": step, **self.progress()}

    def revert(self, request: Json) -> Json:
        number, undo = field(request, "step", int), field(request, "undo", bool)
        taken, step = self.editor.revert(number, Author.of(request), undo=undo)
        self._recount(row := self.state.rows[step["photo"]])
        return {"step": taken, "photo": row, "keys": list(step["labels"]), **self.progress()}

    def _recount(self, row: int) -> None:
        base, edits = self.state.bases[row], self.state.edits.get(row, {})
        rows = [int(key) for key in edits if key.isdecimal()]
        count = np.count_nonzero(base.model_labelled) - np.count_nonzero(base.model_labelled[rows])
        self._unconfirmed_in_all += count - self._unconfirmed[row]
        self._unconfirmed[row] = count
        self._classes.update(label.class_name for label in edits.values() if label)
        self.queue.refresh(row)

    def _is_open(self, case: Case, wanted: Filter) -> bool:
        if case.finding is not None:
            return case.finding in self.queue.open
        label = None if case.key is None else self.state.label(case.row, case.key)
        return label is not None and (label.model_labelled or wanted.state != "model")

    def _about_photo(self, row: int) -> Json:
        base = self.state.bases[row]
        return {
            "photo": row,
            "name": base.full_name,
            "size": self.pictures.frame(row)[::-1],
            "has_photo": base.image_path is not None,
            "unlabelled": self.state.is_unlabelled(row),
            "edited": bool(self.state.edits.get(row)),
        }

    def _finding(self, number: int) -> Json:
        item = self.queue.items[number]
        names = ("kind", "title", "cause", "severity", "score", "polygons", "text")
        told = {name: getattr(item.reported, name) for name in names}
        return told | {"number": number, "keys": item.keys, "verdict": self.queue.verdict(item)}

    def _describe(self, case: Case) -> Json:
        row, item = case.row, None if case.finding is None else self.queue.items[case.finding]
        keys = item.keys if item else [case.key] if case.key else []
        now = {key: label for key in keys if (label := self.state.label(row, key))}
        finding = None if case.finding is None else self._finding(case.finding)
        fix = None
        # Whoever comes back to a finding that they turned down may still accept it.
        if item and len(now) == len(keys) and self.queue.verdict(item) in (None, "kept", "deleted"):
            fix = fix_for(item, list(now.values()), self.pictures.size(row))
        labels = [_label(key, label) for key, label in now.items()]
        gone = [self.editor.versions(row, key)[-1].polygon for key in keys if key not in now]
        outlines = [*(each["polygon"] for each in labels), *map(drawable, gone)]
        outlines += item.reported.polygons if item else []
        window = window_on(outlines, self.pictures.frame(row), _QUEUE_HEIGHT)
        return self._about_photo(row) | {
            "whole": not outlines,
            "window": window,
            "close_up": window_on(outlines, self.pictures.frame(row), _CARD_HEIGHT),
            "labels": labels,
            "finding": finding,
            "fix": fix and fix._asdict(),
            "count": self.state.count(row),
            "others": self._others(row, now, window),
        }

    def _others(self, row: int, shown: Container[str], window: Window) -> list[Json]:
        """The outlines of the other labels in the window."""
        base, edits = self.state.bases[row], self.state.edits.get(row, {})
        rows = self.pictures.rows_in(row, window)[:_MOST_OUTLINES]
        others = [
            {"polygon": drawable(base.polygons[at].tolist()), "ignore": bool(base.ignore[at])}
            for at in rows
            if str(at) not in edits and str(at) not in shown
        ]
        edited = [label for key, label in edits.items() if label and key not in shown]
        near = meeting(boxes_of([label.polygon for label in edited]), window)[:_MOST_OUTLINES]
        return others + [
            {"polygon": drawable(edited[at].polygon), "ignore": edited[at].ignore} for at in near
        ]


def _label(key: str, label: Label) -> Json:
    shown = ("text", "class_name", "ignore", "model_labelled", "score")
    fields: Mapping[str, Any] = {name: getattr(label, name) for name in shown}
    return {"key": key, "polygon": drawable(label.polygon), **fields}
