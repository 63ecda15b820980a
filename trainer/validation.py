"""Which photos train and which validate, and the score on the latter."""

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
from mt_labels.sample import Sample
from mt_labels.splits import hold_out

from .config import Config
from .data import Photo

_MOST_HELD_OUT = 500
_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2)
"""For MT's masks. Of equally good ones the first wins."""


def split_photos(caches: Sequence[Cache], share: float) -> tuple[list[Photo], list[Photo]]:
    """Training and validation photos. The test split is in neither.

    A cache's own val split is used; from any other a share is held out. The choice goes by name
    and not by the run's seed, so that a fine-tuned model is not validated on what it has seen.
    """
    train: list[Photo] = []
    val: list[Photo] = []
    for cache in caches:
        usable = [i for i, split in enumerate(cache.splits) if split != "test"]
        if not usable:
            raise InputError(f"{cache.path} holds only test photos, which are never trained on")
        held = [cache.splits[i] == "val" for i in usable]
        if share and len(usable) > 1 and not any(held):
            names = [cache.names[i] for i in usable]
            held = hold_out(names, min(share, _MOST_HELD_OUT / len(usable)), 0).tolist()
            if len(set(held)) == 1:  # A small set can fall all on one side.
                held = [name == min(names) for name in names]
        for i, is_held in zip(usable, held, strict=True):
            (val if is_held else train).append((cache, i))
    if not train:
        raise InputError("every photo is in the val or test split: there is nothing to train on")
    return train, val


def fill_in(config: Config, caches: Sequence[Cache], photos: int) -> Config:
    """The settings, with those that depend on the data made definite."""
    for name in ("short_side", "mu"):
        values = sorted({getattr(cache.settings, name) for cache in caches})
        if getattr(config, name) is None:
            if len(values) > 1:
                raise InputError(f"the caches differ in {name}, {values}; add --set {name}=VALUE")
            config = replace(config, **{name: values[0]})
    return replace(config, steps=config.steps or math.ceil(config.epochs * photos / config.batch))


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
