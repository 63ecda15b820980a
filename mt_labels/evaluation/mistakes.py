"""What went wrong, in the same four kinds under every protocol."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from .comparison import Comparison
from .protocols import Matching

KINDS = ("false", "miss", "merge", "split")


@dataclass(frozen=True)
class Mistake:
    """Labels and detections are rows of the comparison's ``truth`` and ``found``."""

    kind: str
    photo: int
    labels: tuple[int, ...]
    """For a false detection, the label that it comes closest to, if it meets one."""
    detections: tuple[int, ...]
    """For a miss, the detection that comes closest, if one meets it."""
    iou: float = 0.0
    """Of a miss or a false detection with that closest one."""


def find_mistakes(comparison: Comparison, matching: Matching) -> list[Mistake]:
    """False detections, the most confident first; then misses, largest first; merges; splits.

    A merge is a detection that holds over half of each of several labels, and a split is a label
    that holds over half of each of several detections, unless all of those matched one to one.
    """
    truth, found, pairs = comparison.truth, comparison.found, comparison.overlaps
    pairs = pairs.select(matching.truth_counts[pairs.first] & matching.found_counts[pairs.second])
    first, second = np.array(matching.pairs, np.int64).reshape(-1, 2).T
    single = (np.bincount(first)[first] == 1) & (np.bincount(second)[second] == 1)
    right_labels, right_detections = set(first[single].tolist()), set(second[single].tolist())

    holds, held_by = defaultdict(list), defaultdict(list)
    columns = pairs.first, pairs.second, pairs.first_share, pairs.second_share
    for label, detection, covered, inside in zip(*(c.tolist() for c in columns), strict=True):
        if covered > 0.5:
            holds[detection].append(label)
        if inside > 0.5:
            held_by[label].append(detection)
    grouped = [
        Mistake("merge", int(found.photo[detection]), tuple(labels), (detection,))
        for detection, labels in holds.items()
        if len(labels) > 1 and not right_labels.issuperset(labels)
    ] + [
        Mistake("split", int(truth.photo[label]), (label,), tuple(detections))
        for label, detections in held_by.items()
        if len(detections) > 1 and not right_detections.issuperset(detections)
    ]

    missed = matching.truth_counts & (matching.truth_credit == 0)
    false = matching.found_counts & (matching.found_credit == 0)
    for mistake in grouped:
        missed[list(mistake.labels)] = false[list(mistake.detections)] = False
    pairs = pairs.select(np.argsort(pairs.iou, kind="stable"))
    ranked = list(zip(pairs.first.tolist(), pairs.second.tolist(), pairs.iou.tolist(), strict=True))
    best_label = {detection: ((label,), iou) for label, detection, iou in ranked}
    best_detection = {label: ((detection,), iou) for label, detection, iou in ranked}
    wrong, misses = [], []
    for row in np.flatnonzero(false).tolist():
        labels, iou = best_label.get(row, ((), 0.0))
        wrong.append(Mistake("false", int(found.photo[row]), labels, (row,), iou))
    for row in np.flatnonzero(missed).tolist():
        detections, iou = best_detection.get(row, ((), 0.0))
        misses.append(Mistake("miss", int(truth.photo[row]), (row,), detections, iou))
    wrong.sort(
        key=lambda m: (-found.scores[m.detections[0]], m.iou, -found.heights[m.detections[0]])
    )
    misses.sort(key=lambda m: -truth.heights[m.labels[0]])
    return wrong + misses + grouped
