"""Labels and detections of a whole set, flat and repaired, and what they have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np
import shapely

from mt_labels.arrays import Array, Flags, Floats, Ints, Polygons
from mt_labels.errors import InputError
from mt_labels.geometry.overlap import CrowdedError, Overlaps, overlaps
from mt_labels.geometry.ragged import pack, to_shapely
from mt_labels.geometry.repair import repair_polygons
from mt_labels.outcome import Outcome
from mt_labels.sample import Sample

SLIVER_HEIGHT = 2.5
"""In pixels. The smallest letters that can be read have three rows."""


@dataclass(frozen=True, eq=False)
class Instances:
    """Every instance of some samples. Row n is instance ``index[n]`` of sample ``photo[n]``."""

    samples: Sequence[Sample]
    photo: Ints
    index: Ints
    polygons: Sequence[Floats]
    """Repaired."""
    outcomes: Array
    ignore: Flags
    scores: Floats
    """1 where the sample has none."""

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Instances":
        counts = np.array([len(sample.polygons) for sample in samples], np.int64)
        photo = np.repeat(np.arange(len(samples)), counts)
        starts = counts.cumsum() - counts
        polygons, outcomes = repair_polygons([p for sample in samples for p in sample.polygons])
        for row in np.flatnonzero(outcomes == Outcome.OUT_OF_RANGE):
            polygons[row] = np.zeros((0, 2))
        ignore = np.concatenate([np.zeros(0, bool), *(sample.ignore for sample in samples)])
        scores = np.ones(len(photo))
        for sample, start, count in zip(samples, starts.tolist(), counts.tolist(), strict=True):
            if sample.scores is not None:
                scores[start : start + count] = sample.scores
        index = np.arange(len(photo)) - starts[photo]
        return cls(samples, photo, index, polygons, outcomes, ignore, scores)

    def __len__(self) -> int:
        return len(self.photo)

    def locate(self, row: int) -> tuple[Sample, int]:
        return self.samples[self.photo[row]], int(self.index[row])

    def place(self, row: int) -> str:
        """Where the instance is written: its file and line, or its photo and number."""
        sample, index = self.locate(row)
        return place(sample.label_path, sample.lines[index], sample.name, index)

    def overlaps(self, own: Polygons, others: Polygons, photos: Ints) -> Overlaps:
        """Of a polygon for each instance, with others that lie on the given photos."""
        try:
            return overlaps(own, others, groups=(self.photo, photos))
        except CrowdedError as error:
            sample = self.samples[self.photo[error.row]]
            raise InputError(
                f"{place(sample.label_path, None, sample.name, None)}: {error}"
            ) from None

    @cached_property
    def mutual_overlaps(self) -> Overlaps:
        return self.overlaps(self.polygons, self.polygons, self.photo)

    @cached_property
    def slivers(self) -> Flags:
        """Outlines that have an area, but are too thin in their own photo to hold any text."""
        return (self.heights > 0) & (self.heights < SLIVER_HEIGHT)

    @cached_property
    def heights(self) -> Floats:
        """Text height: the short side of the rectangle with the same area and perimeter."""
        shapes = to_shapely(self.polygons)
        quarter = shapely.length(shapes) / 4
        return quarter - np.sqrt(np.maximum(quarter**2 - shapely.area(shapes), 0))


def place(file: str | None, line: int | None, photo: str | None, index: int | None) -> str:
    """``file:line`` where the line is known, and else the photo and the instance, from 0."""
    if file and line:
        return f"{file}:{line}"
    named = photo and PurePath(file or "").stem.endswith(photo)
    inside = [None if named else photo, None if index is None else f"instance {index}"]
    return ", ".join(filter(None, [file, *inside]))


@dataclass(frozen=True, eq=False)
class Comparison:
    """Both sides, photo for photo. Each overlap is computed once, for any protocol or threshold."""

    truth: Instances
    found: Instances

    @cached_property
    def overlaps(self) -> Overlaps:
        """Labels first, detections second."""
        return self._overlaps(self.truth.polygons, self.found.polygons)

    @cached_property
    def box_overlaps(self) -> Overlaps:
        """The same for upright boxes that include their last row and column of pixels."""
        return self._overlaps(_boxes(self.truth.polygons), _boxes(self.found.polygons))

    @cached_property
    def intrusions(self) -> Floats:
        """For each pair with IoU over 0.5, the detection's share that is other labels' alone."""
        pairs, truth = self.overlaps, self.truth
        size = len(self.found)
        foreign = np.bincount(pairs.second, pairs.areas, size)[pairs.second] - pairs.areas
        # Those sums count an area twice where labels overlap each other: clip there instead.
        among = truth.overlaps(truth.polygons, truth.polygons, truth.photo)
        crowded = np.bincount(among.first, minlength=len(truth)) > 1
        unsure = np.bincount(pairs.second, crowded[pairs.first], size)[pairs.second] > 1
        rows = np.flatnonzero(unsure & (pairs.iou > 0.5))
        order = np.argsort(pairs.second, kind="stable")
        starts = np.searchsorted(pairs.second[order], np.arange(size + 1))
        for row, detection in zip(rows, pairs.second[rows], strict=True):
            labels = pairs.first[order[starts[detection] : starts[detection + 1]]]
            shapes = to_shapely(
                [self.found.polygons[detection], *(truth.polygons[n] for n in labels)]
            )
            covered = shapely.intersection(shapes[0], shapely.union_all(shapes[1:]))
            foreign[row] = covered.area - pairs.areas[row]
        return (foreign / pairs.second_areas[pairs.second]).round(9)

    def _overlaps(self, truth: Polygons, found: Polygons) -> Overlaps:
        return self.truth.overlaps(truth, found, self.found.photo)


def _boxes(polygons: Polygons) -> Floats:
    points, offsets = pack(polygons)
    filled = np.diff(offsets) > 0
    bounds = np.zeros((len(filled), 4))
    bounds[filled, :2] = np.minimum.reduceat(points, offsets[:-1][filled])
    bounds[filled, 2:] = np.maximum.reduceat(points, offsets[:-1][filled]) + 1
    return bounds[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
