"""The audit of a label set, and its result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from mt_labels.classes import require_text
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError, LabelError, Problem
from mt_labels.inference.detector import Detector
from mt_labels.inference.ocr import Ocr, load_ocr
from mt_labels.inference.ocr.workers import map_with_models
from mt_labels.phrases import counted
from mt_labels.results import Result, plain
from mt_labels.runtime.progress import Progress, tracked
from mt_labels.sample import Sample
from mt_labels.sample_files import photo_problem, read_labelled_photo
from mt_labels.sources import Reading, Source, read_dataset

from .evidence import Evidence, gather
from .suspects import KINDS, LIKELY, Judge, Suspect

_Job = tuple[int, Sample]
_Answer = tuple[int, Evidence | str]


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    dataset: Dataset
    findings: Sequence[Suspect]
    """Likeliest first."""
    judged: int
    """Labels that were compared with their photo."""
    unjudged_by_cause: dict[str, int]
    """The others, but for ignored regions."""
    habits: Sequence[str]
    """What was learned of the set, and is not held against it."""
    problems: Sequence[Problem]
    """Photos that could not be audited."""

    @property
    def unjudged(self) -> int:
        return sum(self.unjudged_by_cause.values())

    @property
    def likely(self) -> list[Suspect]:
        """The findings that are more likely real than not."""
        return [finding for finding in self.findings if finding.score >= LIKELY]

    def __repr__(self) -> str:
        photos, findings = (
            counted(len(self.dataset), "photo"),
            counted(len(self.findings), "finding"),
        )
        return f"<Audit of {photos}: {findings}, {len(self.likely):,} likely>"

    def to_dict(self) -> dict[str, Any]:
        kinds = Counter(finding.kind for finding in self.findings)
        return {
            "format": self.dataset.format,
            "photos": len(self.dataset),
            "instances": sum(len(sample.polygons) for sample in self.dataset),
            "judged": self.judged,
            "unjudged": self.unjudged,
            "unjudged_by_cause": self.unjudged_by_cause,
            "warnings": len(self.likely),
            "notes": len(self.findings) - len(self.likely),
            "counts": {kind: kinds[kind] for kind in KINDS if kinds[kind]},
            "habits": list(self.habits),
            "problems": plain(self.problems),
            "reading_notes": list(self.dataset.notes),
            "findings": [finding.to_dict() for finding in self.findings],
        }


def audit_dataset(
    source: Source,
    *,
    ocr: Ocr | None = None,
    detector: Detector | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Audit:
    """Missing labels, wrong texts, misplaced outlines and labels on nothing, likeliest first.

    Photos that are missing or broken are among the result's ``problems``, unless all are.

    Args:
        ocr: By default, what `load_ocr` gives.
        detector: Your own model, as a second opinion on where there is text.
        reading: As in `read_dataset`.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    data = read_dataset(source, **reading)
    require_text(data)
    if len(data) and not any(sample.image_path for sample in data):
        raise InputError("none of the photos was found; name their folder with --images")
    looks = map_with_models(_look, list(enumerate(data)), ocr or load_ocr(), detector, workers)
    answers = dict(tracked(looks, len(data), progress))
    samples, evidence, problems, unjudged = [], [], [], Counter[str]()
    for index, sample in enumerate(data):
        answer, cared = answers[index], int((~sample.ignore).sum())
        if isinstance(answer, str):
            problems.append(photo_problem(sample, answer))
            unjudged["on a photo that cannot be used"] += cared
        else:
            samples.append(sample)
            evidence.append(answer)
            unjudged["in a script that the recogniser lacks"] += answer.foreign
            rest = cared - len(answer.labels) - answer.foreign
            unjudged["broken, off the photo or longer than a line"] += rest
    if problems and not samples:
        raise LabelError(problems, "No photo could be audited.")
    judge = Judge(samples, evidence)
    judged = sum(len(photo.labels) for photo in evidence)
    problems = [*data.problems, *problems]
    return Audit(data, judge.suspects(), judged, dict(+unjudged), judge.habits(), problems)


def _look(ocr: Ocr, detector: Detector | None, job: _Job) -> _Answer:
    """A photo's evidence, or why there is none."""
    index, sample = job
    try:
        return index, gather(read_labelled_photo(sample), sample, ocr, detector)
    except InputError as error:
        return index, str(error)
