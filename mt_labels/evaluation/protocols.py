"""The benchmarks' matching rules, each as its reference script has them.

A rule takes the comparison and the detections to keep, and works on all photos at once: instances
of different photos never overlap, so they never compete.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mt_labels.arrays import Flags, Floats, Ints
from mt_labels.errors import InputError
from mt_labels.geometry.overlap import Overlaps

from .comparison import Comparison


@dataclass(frozen=True)
class Scores:
    precision: float
    recall: float

    @property
    def f_measure(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


@dataclass(frozen=True, eq=False)
class Matching:
    """What each label and each detection earned, from 0 to 1, and which of them count at all."""

    truth_counts: Flags
    found_counts: Flags
    truth_credit: Floats
    found_credit: Floats
    pairs: list[tuple[int, int]]
    """(label, detection). A split label or a merging detection stands in several."""

    @classmethod
    def empty(cls, truth_counts: Flags, found_counts: Flags) -> "Matching":
        credits = np.zeros(len(truth_counts)), np.zeros(len(found_counts))
        return cls(truth_counts, found_counts, *credits, [])

    def add(self, labels: Ints, detections: Ints, credit: float = 1.0) -> None:
        self.truth_credit[labels] = self.found_credit[detections] = credit
        self.pairs.extend(zip(labels.tolist(), detections.tolist(), strict=True))

    @property
    def scores(self) -> Scores:
        return Scores(
            float(self.found_credit.sum() / max(self.found_counts.sum(), 1)),
            float(self.truth_credit.sum() / max(self.truth_counts.sum(), 1)),
        )


def _start(
    comparison: Comparison, pairs: Overlaps, kept: Flags, most_ignored: float
) -> tuple[Matching, Overlaps]:
    """Drops detections that lie in an ignored label. Returns the pairs that still count."""
    cared, counts = ~comparison.truth.ignore, kept.copy()
    counts[pairs.second[~cared[pairs.first] & (pairs.second_share > most_ignored)]] = False
    return Matching.empty(cared, counts), pairs.select(cared[pairs.first] & counts[pairs.second])


def _firsts(values: Ints) -> Ints:
    """The place where each value first stands."""
    return np.unique(values, return_index=True)[1]


def _icdar2015(comparison: Comparison, kept: Flags) -> Matching:
    matching, pairs = _start(comparison, comparison.overlaps, kept, 0.5)
    pairs = pairs.select(pairs.iou > 0.5)
    taken: dict[int, int] = {}
    last = -1
    for label, detection in zip(pairs.first.tolist(), pairs.second.tolist(), strict=True):
        if label != last and detection not in taken:
            taken[detection] = last = label
    matching.add(np.fromiter(taken.values(), np.int64), np.fromiter(taken, np.int64))
    return matching


def _tiou(comparison: Comparison, kept: Flags) -> Matching:
    """Liu et al., "Tightness-aware Evaluation Protocol for Scene Text Detection", CVPR 2019."""
    matching, pairs = _icdar2015(comparison, kept), comparison.overlaps
    labels, detections = np.array(matching.pairs, np.int64).reshape(-1, 2).T
    size = len(kept)
    rows = np.searchsorted(pairs.first * size + pairs.second, labels * size + detections)
    for credit, side, fault in (
        (matching.truth_credit, labels, (1 - pairs.first_share[rows]).round(9)),
        (matching.found_credit, detections, comparison.intrusions[rows]),
    ):
        credit[side] = pairs.iou[rows] * np.where(fault <= 0.01, 1, 1 - fault)
    return matching


def _ctw1500(comparison: Comparison, kept: Flags) -> Matching:
    matching, pairs = _start(comparison, comparison.overlaps, kept, 0.5)
    pairs = pairs.select(pairs.iou > 0.5)
    pairs = pairs.select(np.argsort(-pairs.iou, kind="stable"))
    pairs = pairs.select(_firsts(pairs.second))
    pairs = pairs.select(np.argsort(-comparison.found.scores[pairs.second], kind="stable"))
    pairs = pairs.select(_firsts(pairs.first))
    matching.add(pairs.first, pairs.second)
    return matching


def _msra_td500(comparison: Comparison, kept: Flags) -> Matching:
    pairs = comparison.overlaps
    pairs = pairs.select(kept[pairs.second] & (pairs.iou >= 0.5))
    pairs = pairs.select(_firsts(pairs.first))
    matching = Matching.empty(~comparison.truth.ignore, kept)
    matching.truth_counts[pairs.first] = True
    matching.add(pairs.first, pairs.second)
    return matching


def _icdar2013(comparison: Comparison, kept: Flags) -> Matching:
    # The script also limits the distance between centres, which boxes that overlap always meet.
    every = comparison.box_overlaps.select(kept[comparison.box_overlaps.second])
    matching, pairs = _start(comparison, every, kept, 0.4)
    rivals = every.select((every.first_share >= 0.8) & (every.second_share >= 0.4))
    inside, covers = pairs.second_share >= 0.4, pairs.first_share >= 0.8
    one = inside & covers
    for side, rival, size in (
        (pairs.first, rivals.first, len(comparison.truth)),
        (pairs.second, rivals.second, len(kept)),
    ):
        one &= (np.bincount(side, minlength=size) * np.bincount(rival, minlength=size) == 1)[side]
    matching.add(pairs.first[one], pairs.second[one])
    for side, fits, shares, enough, credit in (
        (pairs.first, inside, pairs.first_share, 0.8, 0.8),
        (pairs.second, covers, pairs.second_share, 0.4, 1.0),
    ):
        for rows in _open_groups(matching, pairs, side, fits):
            if round(shares[rows].sum(), 4) >= enough:
                matching.add(pairs.first[rows], pairs.second[rows], credit if len(rows) > 1 else 1)
    return matching


def _total_text(comparison: Comparison, kept: Flags) -> Matching:
    matching, pairs = _start(comparison, comparison.overlaps, kept, 0.5)
    recall, precision = pairs.first_share.round(2), pairs.second_share.round(2)
    # As in the script, the detection that covers a label need not be the one that lies in it.
    sole = np.zeros(len(comparison.truth), np.int64)
    for fits in (recall > 0.7, precision > 0.6):
        alone = [np.bincount(side, fits)[side] == 1 for side in (pairs.first, pairs.second)]
        sole[pairs.first[fits & alone[0] & alone[1]]] += 1
    one = (sole[pairs.first] == 2) & (recall > 0.7)
    matching.add(pairs.first[one], pairs.second[one])
    for side, fits, shares, enough in (
        (pairs.first, precision >= 0.6, recall, 0.7),
        (pairs.second, recall >= 0.6, precision, 0.6),
    ):
        several = np.bincount(side, shares > 0)[side] > 1
        for rows in _open_groups(matching, pairs, side, fits & several):
            if len(rows) > 1 and shares[rows].sum() >= enough:
                matching.add(pairs.first[rows], pairs.second[rows], 0.8)
            elif len(rows) == 1 and recall[rows[0]] >= 0.7 and precision[rows[0]] >= 0.6:
                matching.add(pairs.first[rows], pairs.second[rows])
    return matching


def _open_groups(matching: Matching, pairs: Overlaps, side: Ints, fits: Flags) -> Iterator[Ints]:
    """In file order, for each instance of ``side`` that meets several, its pairs that fit.

    Pairs with a matched label or detection are left out, as they stand when the group is yielded.
    """

    def free(rows: Ints) -> Ints:
        earned = (
            matching.truth_credit[pairs.first[rows]] + matching.found_credit[pairs.second[rows]]
        )
        return rows[earned == 0]

    groups = defaultdict(list)
    for row in free(np.flatnonzero(fits & (np.bincount(side)[side] > 1))).tolist():
        groups[side[row]].append(row)
    for instance in sorted(groups):
        yield free(np.array(groups[instance]))


@dataclass(frozen=True)
class Protocol:
    match: Callable[[Comparison, Flags], Matching]
    rules: str


PROTOCOLS = {
    "icdar2015": Protocol(_icdar2015, "one to one at IoU > 0.5"),
    "icdar2013": Protocol(
        _icdar2013, "DetEval on upright boxes, area recall 0.8, area precision 0.4"
    ),
    "total-text": Protocol(_total_text, "DetEval, area recall 0.7, area precision 0.6"),
    "ctw1500": Protocol(_ctw1500, "by falling score, best overlap, IoU > 0.5"),
    "msra-td500": Protocol(_msra_td500, "IoU >= 0.5, a missed difficult box costs nothing"),
    "tiou": Protocol(_tiou, "one to one at IoU > 0.5, each match weighted by its tightness"),
}


def find_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(f"no protocol is called {name!r}; choose from {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]
