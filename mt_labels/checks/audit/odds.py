"""The log odds that a label is wrong in each way. Zero means as likely as not."""

import math
from collections.abc import Sequence

import numpy as np

from .drawing import Drawing
from .evidence import LabelEvidence
from .letters import bare, shapes
from .proofread import AGREES
from .spelling import Spelling, changes

NEVER = -20.0


def shift_and_size(label: LabelEvidence, drawing: Drawing) -> tuple[float, float, float]:
    """The log odds that an outline has slipped, that it cuts its text, and that it is loose."""
    found = label.found
    if found is None:
        return NEVER, NEVER, NEVER
    excess = drawing.excess(found).reshape(2, 2)
    spreads = drawing.spreads.reshape(2, 2).mean(1)
    sides = np.array([label.length, label.height]) / (found.height + 2)
    # Where a word is labelled in parts, their ends are only estimated.
    spreads[0] += 0.15 * (not found.whole) + 0.1 * bool(found.edits) + 0.01 * sides[0]
    short, spare = (-excess.min(1)).clip(0), excess.max(1).clip(0)
    slip = np.minimum((short + spare) / 2, 1.5 * np.minimum(short, spare))
    wanted = np.maximum(sides - excess.sum(1), 0.2)
    strays = math.hypot(*slip / spreads)
    shifted = min(4.5 * _log(strays / 2.6), 5 * _log(math.hypot(*slip / np.sqrt(sides * np.minimum(sides, 3))) / 0.16))
    cut = min(4 * _log(max(short / spreads) / 5), 4 * _log(max(short / np.minimum(wanted, 3)) / 0.3))
    loose = min(4 * _log(max(spare / spreads) / 5), 4 * _log(np.prod(sides / wanted) / 2.4))
    letters = len(shapes(label.text))
    trust = -1.5 if not letters else -0.7 * (letters == 1) - 3 * found.edits / letters
    unread = 1.5 * (label.proof.doubt > 2 * AGREES and not found.edits)
    loose -= 6 * (label.rows > 1)
    return shifted + trust + unread, min(cut, 2) + trust + unread, min(loose, 3) + trust


def wrong_text(label: LabelEvidence, spelling: Spelling) -> float:
    proof, found = label.proof, label.found
    letters, read = shapes(label.text), shapes(proof.reading)
    if not letters or not read or letters == read or label.rows > 1:
        return NEVER
    edits = sum(max(map(len, change)) for change in changes(label.text, proof.reading))
    odds = 2.2 * _log(min(proof.doubt / math.sqrt(edits), 14) / 7)
    odds += 0.6 * (min(_logit(proof.least), 6) - 4.5)
    odds += 0.5 if proof.steady else -1.0
    if found and shapes(found.text) == read:
        odds += 0.7
    elif found and found.whole and not found.edits:
        odds -= 3
    # A recogniser that loses its way drops or adds several letters, and a typist one.
    odds -= 0.6 * min(max(edits - 2, 0), 2) + 1.0 * (len(read) == 1)
    odds += float(np.clip(0.3 * spelling.preference(label.text, proof.reading), -2, 1.5))
    return odds - 0.8 * math.log1p(spelling.recurrence(label.text, proof.reading))


def no_text(label: LabelEvidence) -> float:
    proof = label.proof
    if label.found or (bare(label.text) and proof.doubt < 2 * AGREES):
        return NEVER
    legible = min(len(bare(proof.reading)), 3) * proof.mean**2
    return 5 - 6 * min(2 * label.seen, 1) - 2.5 * legible - 4 * label.strokes


def usual_blankness(labels: Sequence[LabelEvidence]) -> float:
    """What to take off the odds of labels of one sort, of which a set often has blank ones."""
    blank = sum(no_text(label) > -2 for label in labels)
    return 2 * max(_log(max(blank - 1, 0) / (len(labels) + 5) / 0.04), 0)


def _log(value: float) -> float:
    return math.log(max(value, 1e-4))


def _logit(chance: float) -> float:
    return _log(chance) - _log(1 - chance)
