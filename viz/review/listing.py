"""The photos, labels or findings that a filter lets through, in the order to look at them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from mt_labels.formats.record import collector_paused
from mt_labels.sample import OnDemand
from mt_labels.sources.review.corrected import Corrected

from .queue import Item, Queue

ANY = "*"


class Case(NamedTuple):
    """A photo, one label on it, or a finding."""

    row: int
    key: str | None = None
    finding: int | None = None


@dataclass(frozen=True)
class Filter:
    """An empty field lets all through."""

    split: str = ""
    name: str = ""
    """A part of the photo's name."""
    class_name: str = ""
    text: str = ""
    """A part of the label's text."""
    finding: str = ""
    """A kind, or `ANY`."""
    state: str = ""
    """``model``, ``ignored`` or ``edited`` for labels; ``unlabelled`` for photos."""

    @property
    def is_about_labels(self) -> bool:
        return bool(self.class_name or self.text or self.state not in ("", "unlabelled"))


@collector_paused()
def list_cases(state: Corrected, queue: Queue, wanted: Filter) -> Sequence[Case]:
    """Findings come as they were ranked, and model-labelled instances least sure first."""
    if wanted == Filter():
        return OnDemand(len(state.bases), Case)
    if wanted.finding:
        items = enumerate(queue.items)
        fitting = ((n, item) for n, item in items if _item_fits(state, item, wanted))
        return [Case(item.row, next(iter(item.keys), None), n) for n, item in fitting]
    rows = [row for row in range(len(state.bases)) if _photo_fits(state, row, wanted)]
    if not wanted.is_about_labels:
        return list(map(Case, rows))
    scored = [(score, Case(row, key)) for row in rows for key, score in _labels(state, row, wanted)]
    if wanted.state == "model":
        scored.sort(key=itemgetter(0))
    return [case for _, case in scored]


def _item_fits(state: Corrected, item: Item, wanted: Filter) -> bool:
    if wanted.finding not in (ANY, item.reported.kind) or not _photo_fits(state, item.row, wanted):
        return False
    if not wanted.is_about_labels:
        return True
    return any(key in item.keys for key, _ in _labels(state, item.row, wanted))


def _photo_fits(state: Corrected, row: int, wanted: Filter) -> bool:
    base = state.bases[row]
    return (
        wanted.split in ("", base.split)
        and wanted.name.casefold() in base.name.casefold()
        and (wanted.state != "unlabelled" or state.is_unlabelled(row))
    )


def _labels(state: Corrected, row: int, wanted: Filter) -> Iterator[tuple[str, float]]:
    """The keys and scores of the photo's labels that fit."""
    sample, edits = state.sample(row), state.edits.get(row, {})
    if wanted.state == "edited" and not edits:
        return
    keys = state.keys(row) if edits else None
    fitting: Sequence[int] = range(len(sample.polygons))
    if wanted.state in ("model", "ignored"):
        flags = sample.model_labelled if wanted.state == "model" else sample.ignore
        fitting = flags.nonzero()[0].tolist()
    if text := wanted.text.casefold():
        fitting = [at for at in fitting if text in sample.texts[at].casefold()]
    for at in fitting:
        key = keys[at] if keys else str(at)
        if wanted.class_name in ("", sample.classes[at]) and (
            wanted.state != "edited" or key in edits
        ):
            yield key, 1.0 if sample.scores is None else float(sample.scores[at])
