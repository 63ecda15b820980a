"""How well `audit` ranks known errors, beside cleanlab's ObjectLab on the same detections.

``python -m benchmarks.audit DATA SET...`` runs only some sets.
"""

import hashlib
import sys
import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import mt_labels as mt
from benchmarks.harness import Row
from benchmarks.wrong_labels import KINDS, Flag, average_precision, hits, spoil
from mt_labels.arrays import Array, Image, Polygons
from mt_labels.io.images import read_image
from mt_labels.phrases import counted

# The split, the unit, the seeds, and the step between the photos that settings were chosen on.
SETS = {
    "icdar2013-characters": (None, "word", 10, 3),
    "funsd": (None, "word", 2, 3),
    "sroie": (None, "line", 1, 3),
    "total-text": ("test", "word", 1, 0),
}
Trial = tuple[list[Flag], list[Flag]]
"""Flags, likeliest first, and the errors."""


class ReadOnce(mt.Ocr):
    """What a photo says does not depend on its labels, so all seeds and the peer share it."""

    def __init__(self, ocr: mt.Ocr) -> None:
        self.files, self.detector, self.recogniser = ocr.files, ocr.detector, ocr.recogniser
        self._ocr, self._known = ocr, dict[tuple[bytes, str], mt.Texts]()

    def read(self, image: Image, unit: str = "word") -> mt.Texts:
        key = hashlib.sha256(image.tobytes()).digest(), unit
        if key not in self._known:
            self._known[key] = self._ocr.read(image, unit)
        return self._known[key]


def flags_of(audit: mt.Audit) -> list[Flag]:
    return [
        Flag(f.samples[0].full_name, f.kind, f.instance, next(iter(f.related), None), f.score)
        for f in audit.findings
    ]


def objectlab(samples: Sequence[mt.Sample], found: Sequence[mt.Texts]) -> list[Flag]:
    """Its overlooked and badly located boxes, at its defaults. With one class, none is swapped."""
    from cleanlab.object_detection import rank

    labels = [
        {"bboxes": _boxes(s.polygons), "labels": np.zeros(len(s.texts), int)} for s in samples
    ]
    predictions = [np.column_stack([_boxes(f.polygons), f.scores])[None] for f in found]
    overlooked = rank.compute_overlooked_box_scores(labels=labels, predictions=predictions)
    badly_located = rank.compute_badloc_box_scores(labels=labels, predictions=predictions)
    flags = []
    for sample, texts, missing, off in zip(samples, found, overlooked, badly_located, strict=True):
        name = sample.full_name
        for row in np.flatnonzero(~np.isnan(missing)):
            flags.append(Flag(name, "missing-label", None, texts.polygons[row], 1 - missing[row]))
        for row in np.flatnonzero(~sample.ignore).tolist():
            flags.append(Flag(name, "misplaced", row, None, 1 - off[row]))
    return sorted(flags, key=lambda flag: -flag.score)


def _boxes(polygons: Polygons) -> Array:
    return np.array([[*np.min(p, 0), *np.max(p, 0)] for p in polygons]).reshape(-1, 4)


def _mean(trials: Sequence[Trial], kinds: Sequence[str] = KINDS, *, strict: bool = False) -> float:
    return float(np.mean(_precisions(trials, kinds, strict=strict)))


def _precisions(trials: Sequence[Trial], kinds: Sequence[str], *, strict: bool) -> list[float]:
    """For these kinds of error. Flags on errors of the other kinds count neither way."""
    return [
        average_precision(
            [hit for hit in hits(flags, errors, strict=strict) if not hit or hit.kind in kinds],
            sum(error.kind in kinds for error in errors),
        )
        for flags, errors in trials
    ]


def measure(ocr: mt.Ocr, samples: Sequence[mt.Sample], name: str) -> Row:
    _, unit, seeds, step = SETS[name]
    ocr, ours, theirs, seconds = ReadOnce(ocr), list[Trial](), list[Trial](), 0.0
    for seed in range(seeds):
        spoiled, errors = spoil(samples, seed)
        start = time.process_time()
        ours.append((flags_of(mt.audit_dataset(spoiled, ocr=ocr, workers=1)), errors))
        seconds = seconds or (time.process_time() - start) / len(samples)
        photos = (read_image(s.image_path, upright=s.upright) for s in samples if s.image_path)
        theirs.append((objectlab(spoiled, [ocr.read(photo, unit) for photo in photos]), errors))
    seen = {sample.full_name for sample in samples[::step]} if step else set()
    unseen = [
        ([f for f in flags if f.photo not in seen], [e for e in errors if e.photo not in seen])
        for flags, errors in ours
    ]
    each, boxes = _precisions(ours, KINDS, strict=False), ("missing-label", "misplaced")
    notes = [
        f"AP {np.mean(each):.3f} ({min(each):.3f} to {max(each):.3f}) on {len(errors)} errors",
        f"on photos not tuned on {_mean(unseen):.3f}",
        f"strictly {_mean(ours, strict=True):.3f}",
        f"ObjectLab {_mean(theirs):.3f}",
        f"dropped and shifted only {_mean(ours, boxes):.3f}, ObjectLab {_mean(theirs, boxes):.3f}",
    ]
    return Row("audit", f"{name}, {counted(seeds, 'seed')}", seconds, note="; ".join(notes))


def run(data: Path | None, names: Sequence[str] = tuple(SETS)) -> Iterator[Row]:
    if data is None or not find_spec("cleanlab") or (package := find_spec("rapidocr")) is None:
        return
    ocr = mt.load_ocr(Path(package.submodule_search_locations[0], "models"), threads=1)
    for name in names:
        yield measure(ocr, list(mt.read_dataset(data / name, split=SETS[name][0])), name)


if __name__ == "__main__":
    from benchmarks.__main__ import _line

    for row in run(Path(sys.argv[1]), sys.argv[2:] or tuple(SETS)):
        print(_line(row), flush=True)
