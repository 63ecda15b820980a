"""What became of a labelled instance."""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum

from mt_labels.limits import MAX_COORDINATE, MAX_VERTICES


class Outcome(IntEnum):
    """Why an instance was used, repaired or ignored. Caches store these numbers."""

    USED = 0
    UNCROSSED = 1
    TRIMMED = 2
    MARKED = 10
    TOO_FEW_POINTS = 11
    NO_AREA = 12
    OUT_OF_RANGE = 13
    TOO_MANY_VERTICES = 14
    TANGLED = 15
    TOO_THIN = 16
    OUTSIDE = 17
    COVERED = 18

    @property
    def fate(self) -> str:
        """``used``, ``repaired`` or ``ignored``."""
        return "ignored" if self >= FIRST_IGNORED else "repaired" if self else "used"

    @property
    def reason(self) -> str:
        """The cause, in words."""
        return _REASONS[self]


FIRST_IGNORED = int(Outcome.MARKED)
"""Outcomes from this number on are ignored instances."""

_REASONS = {
    Outcome.USED: "as labelled",
    Outcome.UNCROSSED: "crossed quad, uncrossed",
    Outcome.TRIMMED: "outline crosses or touches itself, spike or small loop removed",
    Outcome.MARKED: "marked as ignored in the labels",
    Outcome.TOO_FEW_POINTS: "fewer than 3 points",
    Outcome.NO_AREA: "encloses no area",
    Outcome.OUT_OF_RANGE: f"a coordinate is not finite or is beyond {MAX_COORDINATE:,.0f}",
    Outcome.TOO_MANY_VERTICES: f"more than {MAX_VERTICES:,} vertices",
    Outcome.TANGLED: "outline crosses itself beyond repair",
    Outcome.TOO_THIN: "too thin for a center mask at this size and stride",
    Outcome.OUTSIDE: "center mask lies outside the photo",
    Outcome.COVERED: "center mask lies within another label's",
}


def count_outcomes(outcomes: Iterable[int]) -> dict[str, dict[str, int]]:
    """Instances by fate, then by reason. The counts add up to the number of instances."""
    counts: dict[str, dict[str, int]] = {"used": {}, "repaired": {}, "ignored": {}}
    for outcome, count in sorted(Counter(map(Outcome, outcomes)).items()):
        counts[outcome.fate][outcome.reason] = count
    return counts
