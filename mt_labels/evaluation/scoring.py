"""From two sources to a result, at a given score threshold or at the best one."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from mt_labels.errors import InputError
from mt_labels.sample import Sample
from mt_labels.sources import Reading, Source

from .comparison import Comparison, Instances
from .photos import pair_photos
from .protocols import find_protocol
from .result import Evaluation
from .sides import caveats, read_detections, read_truth

_SUSPECT_BELOW = 0.3
_THRESHOLDS_PER_PASS = 100


def evaluate(
    truth: Source,
    detections: Source,
    protocol: str = "icdar2015",
    *,
    min_score: float | None = None,
    yx: bool = False,
    upright: bool | None = None,
    detections_format: str | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """Precision, recall and F-measure of ``detections``, with counts summed over all photos.

    Each side is any source, and ``reading`` is for the truth, as in `read_dataset`. Detections
    that score under ``min_score`` are dropped. ``yx`` says that their points are y, x.
    ``upright`` says whether they are on the EXIF-turned picture, where their format does not.

    >>> word = np.array([[0, 0], [100, 0], [100, 20], [0, 20]])
    >>> result = evaluate([Sample("a", [word])], [Sample("a", [word + 1, word + 50])])
    >>> result.precision, result.recall
    (0.5, 1.0)
    """
    find_protocol(protocol)
    if min_score is not None and not math.isfinite(min_score):
        raise InputError(f"the score threshold must be a finite number, not {min_score}")
    labels = read_truth(truth, reading)
    given = read_detections(detections, detections_format, labels, reading)
    found = list(given)
    if yx:
        found = _swapped(found)
    if upright is not None:
        found = [replace(sample, upright=upright) for sample in found]
    result = _score(labels, found, protocol, min_score)
    unpaired = () if reading.get("only") else result.unpaired
    notes = [*caveats(result.comparison.truth, given), *result.notes, *labels.notes]
    result = replace(result, unpaired=unpaired, notes=notes)
    if result.f_measure < _SUSPECT_BELOW:
        return replace(result, hints=_hints(result, labels, found, yx))
    return result


def sweep(
    truth: Source,
    detections: Source,
    protocol: str = "icdar2015",
    *,
    yx: bool = False,
    upright: bool | None = None,
    detections_format: str | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """The result at the score threshold with the best F-measure, marked as tuned.

    Up to 100 distinct scores are all tried. Of more, 100 evenly ranked ones are, and then those
    between the best one's neighbours in the same way. Of equal results the lowest threshold wins.
    """
    result = evaluate(
        truth,
        detections,
        protocol,
        yx=yx,
        upright=upright,
        detections_format=detections_format,
        **reading,
    )
    comparison, match = result.comparison, find_protocol(protocol).match
    _require_scores(comparison.found)
    scores = comparison.found.scores
    levels = np.unique(scores)
    if not len(levels):
        return replace(result, min_score=0.0, tuned=True)
    low, high, best = 0, len(levels) - 1, 0
    while True:
        grid = np.linspace(low, high, _THRESHOLDS_PER_PASS).round().astype(int)
        tried = np.union1d(grid, [best])
        results = [match(comparison, result.kept & (scores >= levels[n])).scores for n in tried]
        at = int(np.argmax([tried_result.f_measure for tried_result in results]))
        best = tried[at]
        if len(tried) > high - low:
            break
        low, high = tried[max(at - 1, 0)], tried[min(at + 1, len(tried) - 1)]
    min_score = _shortest(levels[best - 1] if best else -math.inf, levels[best])
    return replace(
        result, min_score=min_score, tuned=True, kept=result.kept & (scores >= min_score)
    )


def _score(
    truth: Sequence[Sample], detections: Sequence[Sample], protocol: str, min_score: float | None
) -> Evaluation:
    paired = pair_photos(truth, detections)
    found = Instances.of(paired.found)
    # A label set scored against itself: an ignored point or line is no detection.
    kept = ~found.ignore | (found.heights > 0) if found.ignore.any() else ~found.ignore
    if min_score is not None:
        _require_scores(found)
        kept &= found.scores >= min_score
    comparison = Comparison(Instances.of(paired.truth), found)
    return Evaluation(
        protocol, min_score, False, comparison, kept, paired.missing, paired.unpaired, paired.notes
    )


def _require_scores(found: Instances) -> None:
    for sample in found.samples:
        if sample.scores is None and len(sample.polygons):
            raise InputError(
                f"{sample.label_path or sample.name}: a score threshold needs scores, "
                "and these detections have none"
            )


def _shortest(above: float, most: float) -> float:
    """The number with the fewest decimals, at least two, over ``above`` and up to ``most``."""
    for decimals in range(2, 16):
        for value in (round(float(most), decimals), math.floor(most * 10**decimals) / 10**decimals):
            if above < value <= most:
                return value
    return float(most)


def _swapped(samples: Sequence[Sample]) -> list[Sample]:
    return [replace(s, polygons=[np.asarray(p)[..., ::-1] for p in s.polygons]) for s in samples]


def _hints(
    result: Evaluation, truth: Sequence[Sample], found: Sequence[Sample], yx: bool
) -> list[str]:
    """Other readings of the detections that would score far better."""
    remedy = "they seem to be x,y: leave out --yx" if yx else "they seem to be y,x: pass --yx"
    readings = {f"with the detections' x and y swapped; {remedy}": _swapped(found)}
    if found and any(sample.image_path or sample.orientation for sample in truth):
        side, option = ("stored", "--stored") if found[0].upright else ("EXIF-turned", "--upright")
        readings[f"if the detections are on the {side} pictures: pass {option}"] = [
            replace(sample, upright=not found[0].upright) for sample in found
        ]
    hints = []
    for reading, samples in readings.items():
        try:
            other = _score(truth, samples, result.protocol, result.min_score).f_measure
        except InputError:
            continue
        if other > 2 * result.f_measure + 0.1:
            hints.append(f"F would be {other:.4f} {reading}")
    return hints
