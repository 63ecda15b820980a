"""What mining kept, how much of the words it covers, and how right it is where that is known."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mt_labels.errors import InputError
from mt_labels.evaluation import evaluate
from mt_labels.results import Result
from mt_labels.sample import Sample

from .photo import Mined
from .rule import Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Mining(Result):
    """What mining made of a set. docs/mining.md explains each figure."""

    out: Path
    photos: int
    candidates: int
    kept: int
    rejected: dict[str, int]
    corrected: int
    words: int
    words_searched: int
    words_transcribed: int
    outside_alphabet: int
    coverage: float | None
    count_equals_length: float | None
    count_equals_expected: float | None
    truth: dict[str, Any] | None
    notes: Sequence[str]


def summarise(mined: Sequence[Mined]) -> dict[str, Any]:
    verdicts, searched, found, expected, outside = (
        np.concatenate([getattr(photo, field) for photo in mined])
        for field in ("verdicts", "searched", "found", "expected", "outside_alphabet")
    )
    counts = np.bincount(verdicts, minlength=len(Verdict)).tolist()
    written = searched & (expected + outside > 0)
    found, expected, outside = found[written], expected[written], outside[written]
    return {
        "photos": len(mined),
        "candidates": len(verdicts),
        "kept": counts[Verdict.KEPT],
        "rejected": {v.reason: counts[v] for v in Verdict if v != Verdict.KEPT and counts[v]},
        "corrected": sum(photo.corrected for photo in mined),
        "words": len(searched),
        "words_searched": int(searched.sum()),
        "words_transcribed": int(written.sum()),
        "outside_alphabet": int(outside.sum()),
        "coverage": _share(np.minimum(found, expected).sum(), expected.sum()),
        "count_equals_length": _share((found == expected + outside).sum(), len(found)),
        "count_equals_expected": _share(
            ((found == expected) & (expected > 0)).sum(), (expected > 0).sum()
        ),
    }


def check_truth(samples: Sequence[Sample]) -> None:
    if not any(s.characters and not s.characters.mined.all() for s in samples):
        raise InputError(
            "these labels have no true characters to hide; leave --hide-characters out"
        )


def score_against_truth(
    samples: Sequence[Sample], mined: Sequence[Mined], alphabet: Container[str]
) -> dict[str, Any]:
    """Mined against true characters, one to one at an IoU over 0.5, on photos that have any.

    True characters that mining does not look for (ignored, in an ignored word, or outside the
    alphabet) are ignored regions.
    """
    truth, found = {}, {}
    for row, (sample, photo) in enumerate(zip(samples, mined, strict=True)):
        true, name = sample.characters, str(row)
        if true and not true.mined.all():
            unsought = np.array([len(text) != 1 or text not in alphabet for text in true.texts])
            unsought |= true.ignore | true.mined | np.append(~photo.searched, False)[true.words]
            truth[name] = Sample(name, list(true.polygons), true.texts, unsought)
            found[name] = Sample(name, photo.characters.polygons, photo.characters.texts)
    result = evaluate(list(truth.values()), list(found.values()))
    right = [
        truth[m.photo].texts[m.label] == found[m.photo].texts[m.detection] for m in result.matches
    ]
    return {
        "characters": sum(int((~sample.ignore).sum()) for sample in truth.values()),
        "precision": result.precision,
        "recall": result.recall,
        "f_measure": result.f_measure,
        "category_accuracy": _share(sum(right), len(right)),
    }


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
