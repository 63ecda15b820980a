"""What a perfect model would give: labels to center masks to polygons, scored on the labels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from mt_labels.arrays import Array, Flags, Floats, Size
from mt_labels.evaluation.comparison import Comparison, Instances
from mt_labels.evaluation.mistakes import find_mistakes
from mt_labels.evaluation.protocols import PROTOCOLS, Matching
from mt_labels.inference.reconstruction import reconstruct
from mt_labels.io.images import fit_size
from mt_labels.limits import MAX_PAIRS, MAX_PIXELS
from mt_labels.outcome import FIRST_IGNORED, Outcome
from mt_labels.sample import Sample
from mt_labels.targets import make_targets

from .findings import Finding, Labels

POOR_IOU = 0.75
SMALL_HEIGHT = 8
AMPLE_CELLS = 4


@dataclass(frozen=True, eq=False)
class RoundTrip:
    """One row for each label of ``comparison.truth``."""

    comparison: Comparison
    outcomes: Array
    pieces: Array
    vanished: Flags
    cells: Floats
    """Thickness, in mask cells, of the center mask or of the gap to the next, whichever is less."""
    scales: Floats
    """Pixels of the build for each pixel of the photo."""

    @cached_property
    def matching(self) -> Matching:
        kept = np.ones(len(self.comparison.found), bool)
        return PROTOCOLS["icdar2015"].match(self.comparison, kept)

    @cached_property
    def ious(self) -> Floats:
        """Of each label with the best polygon that comes back."""
        pairs, best = self.comparison.overlaps, np.zeros(len(self.outcomes))
        np.maximum.at(best, pairs.first, pairs.iou)
        return best

    @cached_property
    def heights(self) -> Floats:
        return self.comparison.truth.heights * self.scales

    @cached_property
    def partners(self) -> dict[int, int]:
        """For each label that comes back joined to others, one of those."""
        partners: dict[int, int] = {}
        for mistake in find_mistakes(self.comparison, self.matching):
            rows = [row for row in mistake.labels if self.outcomes[row] < FIRST_IGNORED]
            if mistake.kind == "merge" and len(rows) > 1:
                partners.update(zip(rows, rows[1:] + rows[:1], strict=True))
        return partners

    @cached_property
    def troubles(self) -> dict[int, str]:
        """The worst thing that this size and stride do to each label that they harm."""
        used, troubles = self.outcomes < FIRST_IGNORED, {}
        for kind, rows in (
            ("small", used & self._shrunk),
            ("poor", used & (self.ious < POOR_IOU)),
            ("splits", used & (self.pieces > 1)),
            ("merges", np.isin(np.arange(len(used)), list(self.partners))),
            ("merges", self.outcomes == Outcome.COVERED),
            ("vanishes", self.vanished),
        ):
            troubles.update(dict.fromkeys(np.flatnonzero(rows).tolist(), kind))
        # No size cures a label that is faulty in itself.
        faulty = self.comparison.truth.slivers
        return {row: kind for row, kind in sorted(troubles.items()) if not faulty[row]}

    @cached_property
    def undersized(self) -> list[int]:
        """The harmed labels that more pixels may cure. The others' shapes are at fault."""
        return [row for row in self.troubles if self._shrunk[row] or self.cells[row] < AMPLE_CELLS]

    @cached_property
    def _shrunk(self) -> Flags:
        return (self.scales < 1) & (self.heights.round(1) < SMALL_HEIGHT)

    def findings(self, labels: Labels) -> Iterator[Finding]:
        pairs, found = self.comparison.overlaps, self.comparison.found
        for row, kind in self.troubles.items():
            before, after = (_pixels(h[row]) for h in (labels.instances.heights, self.heights))
            size = (
                f"text {before} px high shrinks to {after} px"
                if self.scales[row] < 1 and before != after
                else f"text is {after} px high at this size"
            )
            effect = {
                "small": "",
                "poor": f" and comes back at IoU {self.ious[row]:.2f}",
                "splits": f" and its center mask has {self.pieces[row]} pieces",
                "merges": f" and comes back joined to {labels.name(self.partners[row])}"
                if row in self.partners
                else " and its center mask merges into a neighbour's",
                "vanishes": " and leaves no center mask",
            }[kind]
            if self.cells[row] >= AMPLE_CELLS and not self._shrunk[row]:
                effect += "; its shape or a neighbour is the cause, not the size"
            near = np.arange(*np.searchsorted(pairs.first, [row, row + 1]))
            smaller = np.minimum(pairs.first_areas[row], pairs.second_areas[pairs.second[near]])
            back = [found.polygons[n] for n in pairs.second[near[pairs.areas[near] > smaller / 2]]]
            yield labels.finding(kind, "warning", row, size + effect, back)


def round_trip(truth: Instances, short_side: int, mu: float, stride: int) -> RoundTrip:
    """Resizes and makes targets as a build does. Photos of unknown size are not resized."""
    if any(len(sample.polygons) ** 2 > MAX_PAIRS for sample in truth.samples):
        _ = truth.mutual_overlaps  # Refuses a heap of labels at once. Drawing it would take long.
    found, rows = [], []
    ends = np.searchsorted(truth.photo, np.arange(len(truth.samples)), "right").tolist()
    for sample, start, end in zip(truth.samples, [0, *ends], ends, strict=False):
        cared = compress(truth.polygons[start:end], ~sample.ignore)
        points = np.concatenate([*filter(len, cared)] or [np.zeros((1, 2))])
        scale, corner, size = _window(points, sample.size, short_side, stride)
        polygons = [polygon * scale - corner for polygon in sample.polygons]
        targets = make_targets(polygons, size, sample.ignore, mu, stride)
        back = reconstruct(targets.center_mask, mu, stride).polygons
        found.append(Sample("", [(polygon + corner) / scale for polygon in back]))
        centers, depths = targets.centers[:, 2], targets.pmd[:, 2]
        seen = ((centers > 0) & (centers < size[::-1])).all(axis=1)
        rows.append(
            (targets.outcomes, targets.pieces, seen, depths, np.full(len(depths), min(scale)))
        )
    outcomes, pieces, seen, depths, scales = map(np.concatenate, zip(*rows, strict=True))
    # A thin label that only grazes the photo's edge is lost for being thin.
    vanished = (outcomes == Outcome.TOO_THIN) | (outcomes == Outcome.OUTSIDE) & seen
    cells = 2 * depths * min(mu, 1 - mu) / stride
    return RoundTrip(
        Comparison(truth, Instances.of(found)), outcomes, pieces, vanished, cells, scales
    )


def _window(
    points: Floats, photo: Size | None, short_side: int, stride: int
) -> tuple[Floats, Floats, Size]:
    """The scale, and the corner and size of the whole cells around the scaled points.

    The masks are blank elsewhere, and drawing only this part saves most of the time.
    """
    low, high = points.min(axis=0), points.max(axis=0)
    if photo:
        limit = np.array(fit_size(photo, short_side)[::-1])
        scale = limit / photo[::-1]
    else:
        scale = np.full(2, min(1, math.sqrt(MAX_PIXELS / 4 / (high - low + 1).prod())))
    corner, end = (low * scale // stride - 2) * stride, (high * scale // stride + 3) * stride
    if photo:
        corner, end = corner.clip(0, (limit - 1) // stride * stride), end.clip(1, limit)
    width, height = (end - corner).astype(int).tolist()
    return scale, corner, (height, width)


def _pixels(height: float) -> str:
    return f"{height:.0f}" if 2 <= height < SMALL_HEIGHT - 0.5 or height > 10 else f"{height:.1f}"
