"""The page of ``diff``."""

import numpy as np

from mt_labels.diff import Change, Diff
from mt_labels.evaluation.comparison import place
from mt_labels.io.files import StrPath

from .crops import View
from .page import Card, Section, write_page

_KINDS = {
    "added": "Added",
    "removed": "Removed",
    "moved": "Outlines moved",
    "text": "Texts changed",
    "class": "Classes changed",
    "ignore": "Ignore marks changed",
}


def write_diff_report(diff: Diff, path: StrPath, *, title: str = "") -> None:
    """One HTML file with a crop of each change, under its outlines before and after."""
    sections = [
        Section(heading, kind, "", changes)
        for kind, heading in _KINDS.items()
        if (changes := [change for change in diff.changes if change.kind == kind])
    ]
    write_page("diff.html", path, sections, _card, title=title, diff=diff, notes=diff.notes)


def _card(change: Change) -> Card:
    sides = {"before": change.before, "after": change.after}
    places = [
        f"{name} {place(side['file'], side['line'], change.photo, side['instance'])}"
        for name, side in sides.items()
        if side
    ]
    before, after = ([np.reshape(s["polygon"], (-1, 2))] if s else [] for s in sides.values())
    view = View(change.sample, after, before if change.kind in ("moved", "removed") else [])
    return Card(change.sample.full_name, [change.describe()], places, [view])
