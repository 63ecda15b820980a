"""The result of scoring. Whatever goes beyond the three figures is computed when asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mt_labels.arrays import Flags
from mt_labels.outcome import FIRST_IGNORED, Outcome
from mt_labels.results import Result

from .comparison import Comparison, Instances
from .mistakes import KINDS, Mistake, find_mistakes
from .protocols import PROTOCOLS, Matching, Scores

REMARKS = {
    "missing": "Photos with no detection file, counted as no detections",
    "unpaired": "Detections for photos that are unlabelled or in another split, not scored",
    "repaired": "Invalid polygons, scored all the same",
    "notes": "Notes",
}
"""The lists that a report must show, and their headings."""
_HEIGHTS = (0, 8, 16, 32, 64, 128, np.inf)


class Match(NamedTuple):
    """A label and its detection, each by its index in the photo's polygons."""

    photo: str
    split: str | None
    label: int
    detection: int


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    protocol: str
    min_score: float | None
    """Detections that score less were dropped."""
    tuned: bool
    """Whether ``min_score`` was picked on these very photos, which flatters the result."""
    comparison: Comparison
    kept: Flags
    missing: Sequence[str] = ()
    """Labelled photos with no record of detections. Their labels count as missed."""
    unpaired: Sequence[str] = ()
    """Records of detections with no labelled photo. They are not scored."""
    notes: Sequence[str] = ()
    hints: Sequence[str] = ()
    """Likely causes of a near-zero score, each found by scoring again."""

    @cached_property
    def matching(self) -> Matching:
        return PROTOCOLS[self.protocol].match(self.comparison, self.kept)

    @property
    def precision(self) -> float:
        return self.matching.scores.precision

    @property
    def recall(self) -> float:
        return self.matching.scores.recall

    @property
    def f_measure(self) -> float:
        return self.matching.scores.f_measure

    @cached_property
    def tiou(self) -> Scores:
        """The tightness-aware scores of the same detections, whatever the protocol."""
        return PROTOCOLS["tiou"].match(self.comparison, self.kept).scores

    @property
    def rules(self) -> str:
        return PROTOCOLS[self.protocol].rules

    @property
    def threshold(self) -> str:
        """The score threshold, in words."""
        if self.min_score is None:
            return "no score threshold"
        return f"score >= {self.min_score}" + (", tuned on these photos" if self.tuned else "")

    @property
    def matches(self) -> list[Match]:
        truth, found = self.comparison.truth, self.comparison.found
        return [
            Match(sample.name, sample.split, int(truth.index[label]), int(found.index[detection]))
            for label, detection in sorted(self.matching.pairs)
            for sample in [truth.samples[truth.photo[label]]]
        ]

    @cached_property
    def mistakes(self) -> list[Mistake]:
        return find_mistakes(self.comparison, self.matching)

    @property
    def repaired(self) -> list[str]:
        """Every invalid polygon: where it is, what is wrong, and how it was scored."""
        return [
            f"{side.place(row)}: {noun}: {_repair(side, row)}"
            for noun, side in (
                ("label", self.comparison.truth),
                ("detection", self.comparison.found),
            )
            for row in np.flatnonzero(side.outcomes).tolist()
        ]

    def by_height(self) -> list[dict[str, Any]]:
        """Recall by the label's text height and precision by the detection's, in photo pixels."""
        matching, rows = self.matching, []
        truth, found = self.comparison.truth.heights, self.comparison.found.heights
        for low, high in pairwise(_HEIGHTS):
            row: dict[str, Any] = {"height": f"{low} to {high}" if high < np.inf else f"{low} up"}
            for count, share, heights, counts, credit in (
                ("labels", "recall", truth, matching.truth_counts, matching.truth_credit),
                ("detections", "precision", found, matching.found_counts, matching.found_credit),
            ):
                earned = credit[counts & (heights >= low) & (heights < high)]
                row |= {count: len(earned), share: float(earned.mean()) if len(earned) else None}
            if row["labels"] or row["detections"]:
                rows.append(row)
        return rows

    def describe(self, mistake: Mistake) -> dict[str, Any]:
        """A mistake with its photo's name, and its places, outlines, texts and scores."""
        truth, found = self.comparison.truth, self.comparison.found
        sample, scored = truth.samples[mistake.photo], found.samples[mistake.photo].scores
        return {
            "kind": mistake.kind,
            "photo": sample.full_name,
            "label_file": sample.label_path,
            "iou": mistake.iou if mistake.kind in ("miss", "false") else None,
            "labels": [
                {
                    "place": truth.place(row),
                    "instance": int(truth.index[row]),
                    "text": sample.texts[truth.index[row]],
                    "polygon": np.nan_to_num(sample.polygons[truth.index[row]]).tolist(),
                }
                for row in mistake.labels
            ],
            "detections": [
                {
                    "place": found.place(row),
                    "score": None if scored is None else float(found.scores[row]),
                    "polygon": found.polygons[row].round(2).tolist(),
                }
                for row in mistake.detections
            ],
        }

    def to_dict(self) -> dict[str, Any]:
        return {**self.summary(), "mistakes": list(map(self.describe, self.mistakes))}

    def summary(self) -> dict[str, Any]:
        """`to_dict` without the single mistakes."""
        matching, truth = self.matching, self.comparison.truth
        kinds = Counter(mistake.kind for mistake in self.mistakes)
        figures = ("precision", "recall", "f_measure")
        return {
            **{name: getattr(self, name) for name in (*figures, "protocol", "rules")},
            "min_score": self.min_score,
            "tuned": self.tuned,
            "tiou": {name: getattr(self.tiou, name) for name in figures},
            "splits": list(dict.fromkeys(s.split for s in truth.samples if s.split)),
            "photos": len(truth.samples),
            "labels": int(matching.truth_counts.sum()),
            "detections": int(matching.found_counts.sum()),
            "matched": int(np.count_nonzero(matching.truth_credit)),
            "ignored_labels": int((~matching.truth_counts).sum()),
            "ignored_detections": int((self.kept & ~matching.found_counts).sum()),
            "mistake_counts": {kind: kinds[kind] for kind in KINDS},
            "by_height": self.by_height(),
            **{n: list(getattr(self, n)) for n in (*REMARKS, "hints")},
        }

    def __repr__(self) -> str:
        return (
            f"<Evaluation precision {self.precision:.4f}, recall {self.recall:.4f}, "
            f"F {self.f_measure:.4f}; {self.protocol}: {self.rules}; {self.threshold}>"
        )


def _repair(side: Instances, row: int) -> str:
    outcome = Outcome(side.outcomes[row])
    if outcome < FIRST_IGNORED:
        return outcome.reason
    if side.heights[row] > 0:
        return f"{outcome.reason}; its convex hull is used"
    return f"{outcome.reason}; it can match nothing"
