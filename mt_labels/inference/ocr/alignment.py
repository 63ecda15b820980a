"""Where in a strip each letter of a known text is: CTC forced alignment."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mt_labels.arrays import Array, Floats, Ints
from mt_labels.runtime.jit import kernel

_LEAST = 1e-9


@dataclass(frozen=True, eq=False)
class Alignment:
    places: Floats
    """About where each letter's middle is, as a share of the strip's width."""
    scores: Floats
    """Each letter's probability there."""
    doubt: float
    """For each letter, the log of how much likelier the recogniser's own reading is."""


def letters_of(text: str) -> list[str]:
    """The characters that have a shape of their own: no spaces, and each with its accents."""
    letters: list[str] = []
    for character in unicodedata.normalize("NFC", text):
        if letters and unicodedata.combining(character):
            letters[-1] += character
        elif not character.isspace() and unicodedata.category(character) != "Cf":
            letters.append(character)
    return letters


def classes_of(letter: str, classes: Mapping[str, int]) -> list[int]:
    """The classes that may stand for a letter. Case and accents are often given wrongly."""
    bare = unicodedata.normalize("NFKD", letter)[0]
    forms = {form for each in (letter, bare) for form in (each, each.lower(), each.upper())}
    forms.update(*(group for group in ("0Oo", "1Il") if letter in group))
    return sorted(classes[form] for form in forms if form in classes)


def align(frames: Array, letters: Sequence[str], classes: Mapping[str, int]) -> Alignment | None:
    """The likeliest path through (frames, classes) probabilities that spells the letters.

    A letter that has no class fits any frame that is not blank. None if the frames are too few.
    """
    blank = (frames[:, 0] + frames[:, -1]).astype(np.float64)
    wanted = (classes_of(letter, classes) for letter in letters)
    said = np.column_stack([frames[:, own].sum(1) if own else 1 - blank for own in wanted])
    said = said.astype(np.float64).clip(_LEAST, 1)
    twins = np.array([a == b for a, b in zip(["", *letters], letters, strict=False)])
    likelihood, path = _best_path(np.log(said), np.log(blank.clip(_LEAST, 1)), twins)
    if not np.isfinite(likelihood):
        return None
    at = np.flatnonzero(path % 2)
    owners = path[at] // 2
    starts = np.searchsorted(owners, np.arange(len(letters)))
    weights = said[at, owners]
    places = np.add.reduceat(weights * (at + 0.5), starts) / np.add.reduceat(weights, starts)
    free = np.log(np.maximum.reduce([frames.max(1), blank, said.max(1)])).sum()
    doubt = float(free - likelihood) / len(letters)
    return Alignment(places / len(frames), np.maximum.reduceat(weights, starts), doubt)


@kernel
def _best_path(said: Floats, blank: Floats, twins: Array) -> tuple[float, Ints]:
    """Viterbi. State 2i + 1 is letter i, and the even states are the blanks around them."""
    frames, states = len(blank), 2 * said.shape[1] + 1
    value = np.full(states, -np.inf)
    value[0] = 0.0
    steps = np.zeros((frames, states), np.int8)
    for frame in range(frames):
        for state in range(states - 1, -1, -1):
            # Two letters that are alike need a blank between them.
            most = 2 if state % 2 and not twins[state // 2] else 1
            best = value[state]
            for step in range(1, min(most, state) + 1):
                if value[state - step] > best:
                    best, steps[frame, state] = value[state - step], step
            value[state] = best + (said[frame, state // 2] if state % 2 else blank[frame])
    state = states - 1 if value[-1] > value[-2] else states - 2
    likelihood, path = value[state], np.zeros(frames, np.int64)
    for frame in range(frames - 1, -1, -1):
        path[frame] = state
        state -= steps[frame, state]
    return likelihood, path
