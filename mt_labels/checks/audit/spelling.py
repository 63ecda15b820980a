"""How a set writes its texts, learned from the labels that the recogniser reads alike."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from .evidence import LabelEvidence
from .letters import bare, changes, differences, script_of, shapes, sources_of, unaccented
from .proofread import AGREES

_SURE = 0.9
_GRAM = 4


def _marks(text: str) -> str:
    """Quotes and dashes have several forms that a photo does not tell apart."""
    marks = (c for c in unicodedata.normalize("NFKC", text) if not (c.isalnum() or c.isspace()))
    return "".join("'" if c in '"`´‘’“”„' else "-" if c in "‐–—−" else c for c in marks)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


# For each way in which two texts of the same letters may differ, what shows it. Letters whose
# capitals are only larger say nothing of case.
DETAILS: dict[str, Callable[[str], Sequence[object]]] = {
    "case": lambda text: [c.isupper() for c in unaccented(text) if c in "abdefghmnqrtABDEFGHMNQRT"],
    "accents": lambda text: [c != unaccented(c) for c in _letters(text)],
    "punctuation": _marks,
}


class Spelling:
    """A set's case, accents and punctuation, its vocabulary, and what is often misread in it."""

    def __init__(self, labels: Sequence[LabelEvidence]) -> None:
        written = [label for label in labels if bare(label.text)]
        alike = [
            (label.text, label.proof.reading)
            for label in written
            if shapes(label.text) == shapes(label.proof.reading) and label.proof.mean > _SURE
        ]
        texts = [label.text for label in written]
        self.case: Callable[[str], str] = str
        for change in (str.upper, str.lower):
            if _is_rule(texts, alike, change):
                self.case = change
        self.drops_accents = _is_rule(texts, alike, unaccented)
        self.drops_marks = _is_rule(texts, alike, _unmarked)
        shown = Counter(c for _, read in alike for c in {*read} if _marks(c))
        lost = Counter(c for text, read in alike for c in {*read} if _marks(c) not in _marks(text))
        self._dropped = {c for c, count in lost.items() if count >= max(0.6 * shown[c], 2)}
        self.slips = {name: self._share_differing(alike, see) for name, see in DETAILS.items()}
        """For each of `DETAILS`, the share of labels that differ where the photo shows one."""
        self._words = Counter(map(bare, texts))
        self._grams = Counter(
            g for text in self._words for n in range(_GRAM) for g in _grams(text, n)
        )
        self._disputes = Counter(
            change
            for label in written
            if label.proof.doubt > AGREES
            for change in {*changes(label.text, label.proof.reading)}
        )
        self._labels = len(written)
        self._scripts = Counter(map(script_of, texts))

    def habits(self) -> list[str]:
        marks = "No punctuation is written." if self.drops_marks else ""
        said = {
            "Texts are in capitals, whatever the photo shows.": self.case is str.upper,
            "Texts are in lower case, whatever the photo shows.": self.case is str.lower,
            "Accents are left out.": self.drops_accents,
            marks or f"These marks are left out: {' '.join(sorted(self._dropped))}": bool(
                marks or self._dropped
            ),
        }
        return [habit for habit, held in said.items() if held]

    def is_foreign(self, text: str) -> bool:
        """Whether a text is in a script of which the set has no label."""
        script = script_of(text)
        return bool(script) and self._labels >= 10 and not self._scripts[script]

    def restyled(self, text: str) -> str:
        """A reading as this set would have written it."""
        text = unaccented(text) if self.drops_accents else text
        text = _unmarked(text) if self.drops_marks else text
        return " ".join(self.case("".join(c for c in text if c not in self._dropped)).split())

    def corrected(self, text: str, reading: str) -> str:
        """A label's text with only those letters replaced that the photo contradicts."""
        text, reading = unicodedata.normalize("NFC", text), self.restyled(reading)
        own, read = sources_of(text), sources_of(reading)
        spans = differences(shapes(text), shapes(reading))
        if not spans or len(spans) > 1 + len(own) // 10 or len(read) > len({*read}):
            return reading
        for old, new in reversed(spans):
            if not (own[old] and read[new]) or max(len(own[old]), len(read[new])) > 2:
                # Only the reading knows on which side of a space or a comma the change is.
                return reading
            letters = reading[read[new][0] : read[new][-1] + 1]
            text = text[: own[old][0]] + letters + text[own[old][-1] + 1 :]
        return text

    def detail_in_dispute(self, text: str, reading: str) -> str | None:
        """Which of `DETAILS` two texts of the same letters differ in, beyond the set's habits."""
        pair = self.restyled(text), self.restyled(reading)
        return next((name for name, see in DETAILS.items() if see(pair[0]) != see(pair[1])), None)

    def recurrence(self, text: str, reading: str) -> float:
        """How many other labels differ from their reading in the same way, beyond chance."""
        counts = [self._disputes[change] - 1 for change in changes(text, reading)]
        return max(min(counts, default=0), 0) / (1 + self._labels / 2000)

    def preference(self, text: str, reading: str) -> float:
        """The log of how much more the reading is like the set's other texts than a label's own."""
        text, reading = bare(text), bare(reading)
        alone = self._words[text] == 1
        own = Counter(g for n in range(_GRAM) for g in _grams(text, n) if alone)
        return self._ease(reading, own) - self._ease(text, own)

    def _ease(self, text: str, own: Counter[str]) -> float:
        """The log probability by interpolated n-grams, less what any text so long would cost."""
        padded, total = f"{'^' * _GRAM}{text}$", 0.0
        for end in range(_GRAM + 1, len(padded) + 1):
            chance = 1 / 30
            for length in range(1, _GRAM):
                gram = padded[end - length - 1 : end]
                seen, chances = (self._grams[g] - own[g] for g in (gram, gram[:-1]))
                chance = (seen + 4 * chance) / (max(chances, seen) + 4)
            total += math.log(chance * 12)
        return total

    def _share_differing(
        self, alike: Sequence[tuple[str, str]], see: Callable[[str], Sequence[object]]
    ) -> float:
        pairs = [(see(self.restyled(text)), see(self.restyled(read))) for text, read in alike]
        shown = [a != b for a, b in pairs if any(a) or any(b)]
        return (sum(shown) + 1) / (len(shown) + 2)


def _unmarked(text: str) -> str:
    return "".join(c for c in text if not _marks(c) or unicodedata.combining(c))


def _is_rule(
    texts: Sequence[str], alike: Sequence[tuple[str, str]], change: Callable[[str], str]
) -> bool:
    """Whether the labels are as ``change`` leaves them, even where the photo is not."""
    telling = [change(text) == text for text, read in alike if change(read) != read]
    kept = sum(change(text) == text for text in texts)
    return 2 * sum(telling) > len(telling) and kept >= 0.9 * len(texts)


def _grams(text: str, extra: int) -> Iterator[str]:
    padded = f"{'^' * _GRAM}{text}$"
    return (padded[end - extra - 1 : end] for end in range(_GRAM, len(padded) + 1))
