"""The log odds that a label is wrong in each way. Zero means as likely as not."""

import math
from collections.abc import Sequence

import numpy as np

from .drawing import Drawing
from .evidence import Found, LabelEvidence
from .letters import bare, changes, shapes, unaccented
from .proofread import AGREES
from .spelling import Spelling

NEVER = -20.0


def shift_and_size(label: LabelEvidence, drawing: Drawing) -> tuple[float, float, float]:
    """The log odds that an outline has slipped, that it cuts its text, and that it is loose."""
    found = label.found
    if found is None:
        return NEVER, NEVER, NEVER
    shifted, cut, loose = _strays(label, found, drawing)
    letters, doubt = len(shapes(label.text)), label.proof.doubt
    trust = -0.7 * (letters == 1) - 5 * found.edits / letters if found.spelled else -2.5
    if letters and doubt < AGREES:
        # The found word may be the one that is off, so the recogniser has the casting vote.
        # A nudge along the text cuts a letter of any tight outline, so that can only acquit.
        start, end, top, bottom = found.margins
        most = 1.3 if abs(top - bottom) > abs(start - end) / 2 else 0
        shifted, vote = min(shifted, 2), min(max(1.8 * ((label.pull or 0) - 1.4), -4), most)
    else:
        vote = 1.5 * min(doubt / 10, 1) * (found.spelled and not found.edits)
    # Only one line of a paragraph is found, and only some letters of a text that is hard to read.
    partial = label.rows > 1 and (found.edits > 1 or not found.spelled)
    partial |= bool(letters) and not found.spelled
    return (
        min(shifted, 4) + trust + vote,
        min(cut, 2) + trust + vote,
        min(loose, 3) + trust - 6 * partial,
    )


def _strays(label: LabelEvidence, found: Found, drawing: Drawing) -> tuple[float, float, float]:
    """By the edges alone. A fault must be both unusual for the set and large beside the text.

    Each pair of values is along the text and across it, in the text's heights.
    """
    excess = drawing.excess(found).reshape(2, 2)
    spreads = drawing.spreads.reshape(2, 2).mean(1)
    sides = np.array([label.length, label.height]) / found.unit
    # Where a word is labelled in parts, their ends are only estimated.
    spreads[0] += 0.15 * (not found.whole) + 0.1 * bool(found.edits) + 0.01 * sides[0]
    short, spare = (-excess.min(1)).clip(0), excess.max(1).clip(0)
    wanted = np.maximum(sides - excess.sum(1), 0.2)
    if bare(label.text):
        # Whatever was estimated, an outline in which all letters are read has lost none.
        short[0] = min(short[0], 0.4 + label.proof.doubt / 6)
    slip = np.minimum((short + spare) / 2, 1.5 * np.minimum(short, spare))
    unusual = math.hypot(*slip / spreads) / 2.6
    large = math.hypot(*slip / np.sqrt(sides * np.minimum(sides, 3))) / 0.16
    return (
        min(4.5 * _log(unusual), 5 * _log(large)),
        5 * _log(min(max(short / spreads) / 5, max(short / np.minimum(wanted, 3)) / 0.3)),
        6 * _log(min(max(spare / spreads) / 5, np.prod(sides / wanted) / 2.4)),
    )


def wrong_text(label: LabelEvidence, spelling: Spelling) -> float:
    proof, found = label.proof, label.found
    letters, read = shapes(label.text), shapes(proof.reading)
    # A sign such as ™ may be spelled out.
    same = letters in (read, shapes(unaccented(proof.reading)))
    if not letters or not read or same or label.rows > 1:
        return NEVER
    edits = sum(max(map(len, change)) for change in changes(label.text, proof.reading))
    odds = 2.2 * _log(min(proof.doubt / math.sqrt(edits), 14) / 7)
    odds += 0.6 * (min(_logit(proof.least), 6) - 4.5)
    odds += 0.5 if proof.steady else -1.0
    if found and {*changes(label.text, found.text)} & {*changes(label.text, proof.reading)}:
        odds += 0.7
    elif found and found.is_exact:
        odds -= 3
    # A recogniser that loses its way drops or adds several letters, and a typist one.
    odds -= 0.6 * min(max(edits - 2, 0), 2) + 1.0 * (len(read) == 1)
    odds += float(np.clip(0.3 * spelling.preference(label.text, proof.reading), -2, 1.5))
    odds -= 0.8 * math.log1p(spelling.recurrence(label.text, proof.reading))
    # However sure the recogniser is, it misreads a logo or a worn letter now and then.
    return 3 * math.tanh(odds / 3) if odds > 0 else odds


def wrong_detail(label: LabelEvidence, spelling: Spelling) -> tuple[str | None, float]:
    """A difference in case, accents or punctuation counts only in a set that is exact in it."""
    text, proof = label.text, label.proof
    alike = bare(text) and shapes(text) == shapes(proof.reading) and proof.least >= 0.95
    detail = spelling.detail_in_dispute(text, proof.reading) if alike else None
    return detail, NEVER if detail is None else -0.7 - 40 * spelling.slips[detail]


def no_text(label: LabelEvidence) -> float:
    proof = label.proof
    written = bool(bare(label.text))
    if (label.found and label.found.spelled) or (
        proof.reading and not bare(proof.reading) and not written
    ):
        return NEVER
    legible = min(len(bare(proof.reading)), 3) * proof.mean**4
    # A dash or an empty box is easily passed over, and so is a label with no text to test.
    tested = -1.0 - label.strokes
    if written:
        # Worn or fancy letters still suit their text better than a blank does.
        each = proof.doubt / len(bare(label.text))
        tested = min(2 * _log(proof.doubt / 8), 4 * label.strokes * _log(each / 3.5), 0)
    seen = min(1.4 * label.seen, 1) * (0.3 + 0.7 * label.strokes)
    return 5 + tested - 6 * seen - 2 * legible - 3.5 * label.strokes


def usual_blankness(labels: Sequence[LabelEvidence]) -> float:
    """What to take off the odds of labels of one sort, of which a set often has blank ones."""
    blank = sum(no_text(label) > -2 for label in labels)
    return 2 * max(_log(max(blank - 1, 0) / (len(labels) + 5) / 0.04), 0)


def _log(value: float) -> float:
    return math.log(max(value, 1e-4))


def _logit(chance: float) -> float:
    return _log(chance) - _log(1 - chance)
