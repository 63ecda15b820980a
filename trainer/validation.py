"""A run's dependence on its data, and its score on the validation photos."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mt_labels.cache import Cache
from mt_labels.errors import InputError
from mt_labels.evaluation import sweep
from mt_labels.inference.card import Card
from mt_labels.inference.detector import Detector
from mt_labels.outcome import FIRST_IGNORED, Outcome
from mt_labels.sample import Sample

from .config import Config
from .sides import Photo

_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2)
"""For MT's masks. Of equally good ones the first wins."""


def fill_in(config: Config, caches: Sequence[Cache], photos: int) -> Config:
    """The settings, with those that depend on the data made definite."""
    for name in ("short_side", "mu"):
        values = sorted({getattr(cache.settings, name) for cache in caches})
        if getattr(config, name) is None:
            if len(values) > 1:
                raise InputError(f"the caches differ in {name}, {values}; add --set {name}=VALUE")
            config = replace(config, **{name: values[0]})
    return replace(config, steps=config.steps or math.ceil(config.epochs * photos / config.batch))


def require_labels(photos: Sequence[Photo], config: Config) -> None:
    """Refuse photos from which a model could only learn that there is no text."""
    for cache, row in photos:
        outcomes = cache[row].targets.outcomes
        # What is too thin for the cache's center masks is not for another size or model.
        other = config.model != "mt" or (config.short_side or 0) > cache.settings.short_side
        if (outcomes < FIRST_IGNORED).any() or (other and (outcomes == Outcome.TOO_THIN).any()):
            return
    raise InputError(
        f"none of the {len(photos):,} training photos has a usable label, so there is nothing to "
        "learn; mt-labels check says why"
    )


def fingerprint(photos: Sequence[Photo]) -> str:
    """Changes when photos are added or removed. Fixed labels do not keep a run from resuming."""
    return hashlib.sha256(ascii([cache.names[i] for cache, i in photos]).encode()).hexdigest()


def validate(detector: Detector, photos: Sequence[Photo]) -> tuple[Card, dict[str, float]]:
    """The detector's card with the best thresholds for these photos, and the result with them."""
    thresholds = _THRESHOLDS if detector.card.config["model"] == "mt" else _THRESHOLDS[:1]
    truth, found = [], []
    for number, (cache, i) in enumerate(photos):
        photo = cache[i]
        truth.append(Sample(str(number), photo.polygons, ignore=photo.ignore))
        found.append(detector.detect_at(photo.image, thresholds))
    trials = []
    for threshold, each in zip(thresholds, zip(*found, strict=True), strict=True):
        samples = [Sample(str(n), d.polygons, scores=d.scores) for n, d in enumerate(each)]
        trials.append((sweep(truth, samples), threshold, np.concatenate([d.scores for d in each])))
    best, threshold, scores = max(trials, key=lambda trial: trial[0].f_measure)
    card = replace(detector.card, val_f_measure=best.f_measure)
    if best.f_measure:
        # Half-way to the next lower score, since the best one is exactly that of some detection.
        lowest = best.min_score or 0.0
        min_score = float(lowest + scores[scores < lowest].max(initial=0)) / 2
        card = replace(card, threshold=threshold, min_score=min_score)
    return card, {f"val_{key}": getattr(best, key) for key in ("precision", "recall", "f_measure")}
