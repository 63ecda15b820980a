"""From the evidence of all photos to one ranked list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from mt_labels.arrays import Floats
from mt_labels.checks.findings import Finding
from mt_labels.sample import Sample

from . import odds
from .drawing import learn_drawing
from .evidence import Evidence, LabelEvidence
from .letters import bare, shapes
from .missing import in_lines, left_out, missing_odds
from .spelling import Spelling
from .words import Word, ribbon_of

KINDS = {
    "missing-label": "Text with no label",
    "wrong-text": "The photo says something else",
    "misplaced": "Misplaced outlines",
    "no-text": "Labels on nothing",
}
LIKELY = 0.5
"""From this score on, a finding is a warning rather than a note."""
LEAST = 0.05
"""Under this score, it is not listed."""
_ACTIONS = {"missing-label": "teaches it as background"}


@dataclass(frozen=True, eq=False, repr=False)
class Suspect(Finding):
    """A finding of `audit_dataset`. Its ``kind`` is a key of this module's `KINDS`."""

    score: float = 0.0
    """From 0 to 1, and comparable across kinds."""
    suggestion: dict[str, Any] | None = None
    """A ``polygon`` of (x, y) pairs, a ``text``, or both."""


class Judge:
    """A set's habits, and each photo's findings in their light."""

    def __init__(self, samples: Sequence[Sample], evidence: Sequence[Evidence]) -> None:
        labels = [label for photo in evidence for label in photo.labels]
        self.spelling, self.drawing = Spelling(labels), learn_drawing(samples, labels)
        self.transcribed = any(label.text.strip() for label in labels)
        self._samples, self._evidence = samples, evidence
        self._blank = [
            odds.usual_blankness([label for label in labels if bool(bare(label.text)) == written])
            for written in (False, True)
        ]

    def habits(self) -> list[str]:
        drawn = ["Labels hold lines." if self.drawing.lines else "Labels hold words."]
        if not any(photo.labels for photo in self._evidence):
            return []
        if not self.transcribed:
            drawn.append("Labels have no texts, so only their outlines are judged.")
        return [*drawn, *self.spelling.habits(), *left_out([p.sightings for p in self._evidence])]

    def suspects(self) -> list[Suspect]:
        found: list[Suspect] = []
        forgotten = missing_odds([photo.sightings for photo in self._evidence])
        for sample, photo, own in zip(self._samples, self._evidence, forgotten, strict=True):
            words = photo.sightings.unlabelled
            pairs = in_lines(words, own) if self.drawing.lines else zip(words, own, strict=True)
            for word, chance in pairs:
                found += self._about_word(sample, photo, word, chance)
            for label in photo.labels:
                found += self._about_label(sample, photo, label)
        return sorted(found, key=lambda suspect: -suspect.score)

    def _about_word(
        self, sample: Sample, photo: Evidence, word: Word, chance: float
    ) -> Iterator[Suspect]:
        text = self.spelling.restyled(word.text)
        chance -= 3 * self.spelling.is_foreign(text)
        if expit(chance) >= LEAST and (text or not word.text):
            cause = f"{text!r} has no label" if text else "text that cannot be read has no label"
            polygon = self.drawing.outline(word.ribbon).clip(0, photo.size[::-1])
            yield _suspect(
                "missing-label", chance, cause, sample, None, polygon, text * self.transcribed
            )

    def _about_label(
        self, sample: Sample, photo: Evidence, label: LabelEvidence
    ) -> Iterator[Suspect]:
        """One finding at most, since a fault of one kind shows as the others too."""
        places = odds.shift_and_size(label, self.drawing)
        misplaced, wrong = max(places), odds.wrong_text(label, self.spelling)
        blank = odds.no_text(label) - self._blank[bool(bare(label.text))]
        detail, slip = self._detail(label)
        chance = max(misplaced, wrong, blank, slip)
        if expit(chance) < LEAST:
            return
        found, reading = label.found, self.spelling.corrected(label.text, label.proof.reading)
        # An outline that cuts its text reads wrong for that reason.
        if found and (
            misplaced == chance
            or (misplaced > -1 and found.spelled and not found.edits and found.whole)
        ):
            cause = ("is shifted off its text", "cuts its text", "is far too loose")[
                np.argmax(places)
            ]
            polygon = self.drawing.outline(ribbon_of(found.edge)).clip(0, photo.size[::-1])
            yield _suspect("misplaced", chance, f"the outline {cause}", sample, label.row, polygon)
        elif blank == chance:
            yield _suspect("no-text", chance, "nothing is written there", sample, label.row)
        else:
            cause = f"the photo says {reading!r}" + f", which differs in {detail}" * bool(detail)
            yield _suspect("wrong-text", chance, cause, sample, label.row, None, reading)

    def _detail(self, label: LabelEvidence) -> tuple[str | None, float]:
        """A difference in case, accents or punctuation counts only in a set that is exact in it."""
        reading = label.proof.reading
        if (
            not bare(label.text)
            or shapes(label.text) != shapes(reading)
            or label.proof.least < 0.95
        ):
            return None, odds.NEVER
        detail = self.spelling.detail_in_dispute(label.text, reading)
        if detail is None:
            return None, odds.NEVER
        return detail, -0.7 - 40 * self.spelling.slips[detail]


def _suspect(
    kind: str,
    chance: float,
    cause: str,
    sample: Sample,
    row: int | None,
    polygon: Floats | None = None,
    text: str = "",
) -> Suspect:
    score = round(float(expit(chance)), 4)
    suggestion: dict[str, Any] = {} if polygon is None else {"polygon": polygon.round(1).tolist()}
    suggestion |= {"text": text} if text else {}
    return Suspect(
        kind,
        "warning" if score >= LIKELY else "note",
        cause,
        _ACTIONS.get(kind, "uses it as labelled"),
        file=sample.label_path,
        line=None if row is None else int(sample.lines[row]) or None,
        photo=sample.name,
        split=sample.split,
        instance=row,
        text=None if row is None else sample.texts[row],
        samples=[sample],
        related=[] if polygon is None else [polygon],
        score=score,
        suggestion=suggestion or None,
    )
