"""Edits become steps of the journal here, unless another tab has got there first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mt_labels.errors import InputError
from mt_labels.sources.review import journal
from mt_labels.sources.review.columns import encode
from mt_labels.sources.review.corrected import DELETED, Corrected, Step
from mt_labels.sources.review.labels import Label, source_row
from mt_labels.sources.review.snapshot import Snapshot

from .edits import Author, Changes, ConflictError


class Editor:
    """Not safe for threads: callers hold one lock."""

    def __init__(self, home: Path, snapshot: Snapshot) -> None:
        steps = journal.read_steps(home)
        self.state = Corrected(home, snapshot, steps)
        self._undoable: dict[int, None] = {}
        self._touched: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
        self._earlier: dict[tuple[str, str], list[Label]] = defaultdict(list)
        for number, step in enumerate(steps):
            self._note(number, step, "")

    @property
    def steps(self) -> int:
        return len(self.state.reverses)

    def undoable(self) -> list[int]:
        """The steps that stand, oldest first."""
        return list(self._undoable)

    def versions(self, row: int, key: str) -> list[Label]:
        """All that a label has been, since a finding may have seen it at any time."""
        base = self.state.bases[row]
        first = [] if (at := source_row(base, key)) is None else [Label.of(base, at)]
        return first + self._earlier.get((base.full_name, key), [])

    def edit(self, row: int, changes: Changes, verdicts: Mapping[str, str], by: Author) -> int:
        """Return the step's number once it is on disk."""
        base = self.state.bases[row]
        step: Step = {"photo": base.full_name, "labels": changes, "verdicts": verdicts}
        self._check_seen(step, by)
        step["labels"] = dict(self._changed(row, changes))
        blank = self.state.is_unlabelled(row)
        if (step["labels"] or blank) and not self.state.has_base(row):
            step |= {"base": encode([base], self.state.home), "blank": blank}
        return self._take(step, by)

    def revert(self, number: int, by: Author, *, undo: bool) -> tuple[int, Step]:
        """Take a step back. Redoing is taking back the step that undid."""
        if not 0 <= number < self.steps:
            raise InputError(f"there is no step {number}")
        step = self.state.reverses[number] | ({"undoes": number} if undo else {})
        if step["photo"] not in self.state.rows:
            raise ConflictError("That step was about a photo which the source no longer has.")
        self._check_seen(step, Author(by.tab, max(by.seen, number + 1)))
        return self._take(step, by), step

    def _changed(self, row: int, changes: Changes) -> Iterator[tuple[str, Any]]:
        for key, fields in changes.items():
            old = self.state.label(row, key)
            if old is None and fields and "polygon" in fields and not key.isdecimal():
                old = Label([], class_name=self._usual_class(row))
            if old is None:
                raise ConflictError("That label is no longer there, so nothing was changed.")
            if fields is None:
                yield key, DELETED
            elif fields or old.model_labelled:
                yield key, vars(old.edited(fields))

    def _usual_class(self, row: int) -> str:
        bases = self.state.bases
        near = bases[row] if bases[row].classes else next((s for s in bases if s.classes), None)
        return Counter(near.classes).most_common(1)[0][0] if near else ""

    def _check_seen(self, step: Step, by: Author) -> None:
        for key in (*step["labels"], *step["verdicts"]):
            since = self._touched.get((step["photo"], key), ())
            if any(number >= by.seen and tab != by.tab for number, tab in since):
                raise ConflictError(
                    "Another tab has changed this meanwhile, so your change was not saved. "
                    "You now see it as it is."
                )

    def _take(self, step: Step, by: Author) -> int:
        journal.append(self.state.home, step)
        self.state.reverses.append(self.state.apply(step))
        self._note(self.steps - 1, step, by.tab)
        return self.steps - 1

    def _note(self, number: int, step: Step, tab: str) -> None:
        if "undoes" in step:
            self._undoable.pop(step["undoes"], None)
        else:
            self._undoable[number] = None
        for key in (*step["labels"], *step["verdicts"]):
            self._touched[step["photo"], key].append((number, tab))
        for key, value in step["labels"].items():
            if isinstance(value, dict):
                self._earlier[step["photo"], key].append(Label(**value))
