"""Which size would cure the labels that a build harms. Each size is tried, never guessed."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from mt_labels.errors import InputError
from mt_labels.evaluation.comparison import Instances
from mt_labels.evaluation.protocols import Scores
from mt_labels.io.images import fit_size
from mt_labels.sample import Sample

from .round_trip import RoundTrip, round_trip

_PHOTOS_AT_ONCE = 256
_FACTORS = (1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5, 6, 8, 12, 16, 24, 32)


@dataclass
class Trial:
    """The totals of a round trip of some photos at one setting."""

    short_side: int
    mu: float
    stride: int
    labels: int = 0
    detections: int = 0
    matched: int = 0
    harmed: int = 0
    """Labels that vanish, merge, fall apart, come back poorly or shrink too far."""
    undersized: int = 0
    """Those of them that more pixels may cure."""
    undersized_photos: list[Sample] = field(default_factory=list, repr=False)

    @property
    def best_f_measure(self) -> float | None:
        """What a model that predicts every center mask exactly would score at IoU 0.5."""
        if not self.labels:
            return None
        return Scores(self.matched / max(self.detections, 1), self.matched / self.labels).f_measure

    def run(self, samples: Sequence[Sample], step: Callable[[int], None]) -> Iterator[RoundTrip]:
        """Adds these photos to the totals, a few at a time, so that memory stays level."""
        for start in range(0, len(samples), _PHOTOS_AT_ONCE):
            truth = Instances.of(samples[start : start + _PHOTOS_AT_ONCE])
            trip = round_trip(truth, self.short_side, self.mu, self.stride)
            self.labels += int(trip.matching.truth_counts.sum())
            self.detections += int(trip.matching.found_counts.sum())
            self.matched += len(trip.matching.pairs)
            self.harmed += len(trip.troubles)
            self.undersized += len(trip.undersized)
            photos = np.unique(truth.photo[trip.undersized])
            self.undersized_photos += [truth.samples[photo] for photo in photos]
            step(len(truth.samples))
            yield trip

    def summary(self) -> dict[str, float | None]:
        names = ("short_side", "stride", "best_f_measure", "harmed", "undersized")
        return {name: getattr(self, name) for name in names}


def find_fixes(
    samples: Sequence[Sample], now: Trial, stage: Callable[[int], Callable[[int], None]]
) -> list[Trial]:
    """Settings that harm fewer labels, each run on the whole set: a larger size, and stride 1.

    ``stage`` is told how many photos a run has, and returns the function that counts them off.
    """

    def attempt(photos: Sequence[Sample], short_side: int, stride: int) -> Trial:
        trial = Trial(short_side, now.mu, stride)
        for _ in trial.run(photos, stage(len(photos))):
            pass
        return trial

    if not now.undersized:
        return []
    fixes: list[Trial] = []
    # Only photos with undersized labels climb the ladder; the size they reach is then tried on all.
    suspects = [sample for sample in now.undersized_photos if sample.size]
    ladder = _ladder(samples, suspects, now.short_side)
    while size := _climb(partial(attempt, suspects, stride=now.stride), now.short_side, ladder):
        trial = attempt(samples, size, now.stride)
        if trial.harmed < (fixes[0] if fixes else now).harmed:
            fixes = [trial]
        # Rounding can harm other photos at the new size. If that is all that is left, go on.
        fresh = [sample for sample in trial.undersized_photos if sample.size]
        if not fresh or not set(suspects).isdisjoint(fresh):
            break
        suspects += fresh
        ladder = [larger for larger in ladder if larger > size]
    if now.stride > 1:
        fixes.append(attempt(samples, now.short_side, 1))
    return [fix for fix in fixes if fix.harmed < now.harmed]


def _climb(attempt: Callable[[int], Trial], short_side: int, ladder: Sequence[int]) -> int | None:
    """The least size that cures all, or else nine tenths of what the best size cures."""
    before, cured = attempt(short_side).harmed, {}
    for size in ladder:
        trial = attempt(size)
        cured[size] = before - trial.harmed
        if not trial.harmed:
            return size
        if not trial.undersized:
            break
    most = max(cured.values(), default=0)
    return next(size for size in cured if cured[size] >= 0.9 * most) if most > 0 else None


def _ladder(samples: Sequence[Sample], suspects: Sequence[Sample], short_side: int) -> list[int]:
    """Multiples of 32, up to the photos' own size or four times the present one, within limits."""
    if not suspects:
        return []
    top = max(4 * short_side, *(min(sample.size) for sample in suspects if sample.size))
    longest = max((s.size for s in samples if s.size), key=lambda size: max(size) / min(size))
    ladder = []
    with suppress(InputError):
        for size in sorted({32 * math.ceil(min(short_side * n, top) / 32) for n in _FACTORS}):
            fit_size(longest, size)
            ladder.append(size)
    return ladder
