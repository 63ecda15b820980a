"""How likely it is that the set's authors meant to label a word that has no label."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from mt_labels.arrays import Array, Flags, Floats

from .locate import in_frame
from .unlabelled import TRAITS, Sightings
from .words import Word, joined

# Each trait's value in a plain word, and what it does to the log odds of having a label until a
# set shows otherwise.
_PLAIN_AND_WEIGHT = {
    "sure": (5.0, 0.6),
    "read": (1.0, 1.0),
    "letters": (1.5, 1.2),
    "size": (3.0, 0.3),
    "relative size": (0.0, 1.0),
    "level": (1.0, 0.5),
    "whole": (1.0, 0.0),
    "own": (1.0, 2.0),
    "company": (1.0, 2.0),
}
_PLAIN, _WEIGHTS = np.array([_PLAIN_AND_WEIGHT[name] for name in TRAITS]).T
_NO_COMPANY = np.array([name != "company" for name in TRAITS])
_PLAIN_ODDS = 3.5
_EVEN = 1.7
"""The log odds of having a label at which a word without one is as likely forgotten as not."""
_GAP = 1.2
"""The widest gap between the words of a line, in heights."""


def missing_odds(photos: Sequence[Sightings]) -> list[Floats]:
    """For each photo, the log odds that each of its unlabelled words was forgotten.

    A logistic regression learns which words this set labels. Where it would have expected a label,
    one is missing; where the set often has none, as on small print, it is not.
    """
    if not photos:
        return []
    traits = np.concatenate([photo.traits for photo in photos]) - _PLAIN
    labelled = np.concatenate([photo.labelled for photo in photos])
    weights, alone = _fit(traits, labelled), _fit(traits * _NO_COMPANY, labelled)
    odds = []
    for photo in photos:
        own = photo.traits[~photo.labelled] - _PLAIN
        # Words that lack labels together were mostly left out on purpose, but not always.
        learned = np.maximum(
            weights[0] + own @ weights[1:], alone[0] + own * _NO_COMPANY @ alone[1:] - 2
        )
        # A set that labels everything cannot show that a doubtful word is often none at all.
        plain = _PLAIN_ODDS + 1 + own @ _WEIGHTS + 2 * own[:, TRAITS.index("whole")]
        odds.append(np.minimum(learned, plain) * 1.3 - _EVEN)
    return odds


def left_out(photos: Sequence[Sightings]) -> list[str]:
    """A sentence on small print, if the set mostly leaves it out while it labels larger text."""
    traits = np.concatenate([photo.traits for photo in photos])
    legible = (traits[:, TRAITS.index("read")] > 0) & (traits[:, TRAITS.index("letters")] > 1)
    heights = np.exp(traits[legible, TRAITS.index("size")])
    order = np.argsort(heights)
    labelled = np.concatenate([photo.labelled for photo in photos])[legible][order]
    lead = np.cumsum(np.where(labelled, -2, 1))
    if not len(lead) or lead.max() < 5 or not labelled[lead.argmax() :].any():
        return []
    return [f"Text up to {heights[order[lead.argmax()]]:.0f} px high is mostly left unlabelled."]


def in_lines(words: Sequence[Word], odds: Floats) -> Iterator[tuple[Word, float]]:
    """The words, with those that follow one another joined."""
    order = sorted(range(len(words)), key=lambda at: _along(words[at]))
    lines: list[list[int]] = []
    for at in order:
        line = next(
            (line for line in reversed(lines) if _follows(words[line[-1]], words[at])), None
        )
        if line is None:
            lines.append(line := [])
        line.append(at)
    for line in lines:
        text = " ".join(words[at].text for at in line)
        score = min(words[at].score for at in line)
        yield Word(joined([words[at].ribbon for at in line]), text, score), float(odds[line].max())


def _along(word: Word) -> float:
    quarter = np.pi / 2 * round(word.ribbon.angle / 90)
    return float(word.ribbon.middle[0] @ (np.cos(quarter), np.sin(quarter)))


def _follows(before: Word, after: Word) -> bool:
    a, b = before.ribbon, after.ribbon
    height = max(a.height, b.height)
    if not (before.text and after.text) or abs(b.middle[0] - a.middle[-1]).max() > 2 * height:
        return False
    along, across = in_frame(a, b.middle[0])
    near = -0.5 * height < along - a.length < _GAP * height and abs(across) < 0.4 * height
    return bool(near and height < 2 * min(a.height, b.height))


def _fit(traits: Array, labelled: Flags) -> Floats:
    """The weights, held near the usual ones so that a few photos cannot teach it much."""
    usual = np.append(_PLAIN_ODDS, _WEIGHTS)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, stray = weights[0] + traits @ weights[1:], weights - usual
        errors = expit(odds) - labelled
        value = np.logaddexp(0, np.where(labelled, -odds, odds)).sum() + stray @ stray / 2
        return value, np.append(errors.sum(), errors @ traits) + stray

    return minimize(loss, usual, jac=True, method="L-BFGS-B").x
