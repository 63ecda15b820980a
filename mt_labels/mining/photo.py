"""Mining one photo: the paper's rule, then what the word labels can add to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mt_labels.alphabet import ALPHABET, letter_of
from mt_labels.arrays import Flags, Floats, Ints, Polygons
from mt_labels.errors import InputError
from mt_labels.formats.coco.rle import Mask
from mt_labels.geometry.overlap import overlaps
from mt_labels.geometry.repair import repair_polygons
from mt_labels.outcome import FIRST_IGNORED
from mt_labels.parts import are_parts
from mt_labels.results import Result
from mt_labels.sample import Characters, Sample

from .align import align_glyphs, order_glyphs
from .glyphs import Rivals, find_rivals, leaders, votes
from .rule import Verdict, assign, check_threshold, screen, take

MOST_RIVALS = 1000
"""Only so many of a word's candidates, the best, are compared with one another."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """With the three switches off, this is the paper's rule alone."""

    min_score: float = 0.1
    min_share: float = 0.8
    alphabet: str = ALPHABET
    """Its character i has the category i + 2."""
    deduplicate: bool = True
    """Keep only the best of the candidates for one glyph."""
    order: bool = True
    """List each word's characters along the word, not by falling score."""
    align: bool = True
    """Where a word has a transcription, keep at most one candidate for each of its letters, and
    give it that letter. For those words this includes the two options above."""

    def __post_init__(self) -> None:
        check_threshold("min_score", self.min_score)
        check_threshold("min_share", self.min_share)
        if not 0 < len(self.alphabet) == len(set("".join(self.alphabet.split()))):
            raise InputError(
                f"the alphabet must list each character once, with no spaces: {self.alphabet!r}"
            )


@dataclass(frozen=True, eq=False, repr=False)
class Mined(Result):
    """What mining made of one photo. The last four fields have a row for each word."""

    characters: Characters
    """The mined characters and those that the sample keeps, word by word."""
    verdicts: Ints
    """The `Verdict` on each candidate."""
    corrected: int
    """Kept candidates whose category the transcription changed."""
    searched: Flags
    """Words that were mined: usable, not ignored, and without true characters."""
    found: Ints
    """Characters mined in the word."""
    expected: Ints
    """Characters of its transcription that are in the alphabet."""
    outside_alphabet: Ints
    """The other characters of its transcription, spaces apart."""

    @property
    def coverage(self) -> Floats:
        """``found / expected``, at most 1; NaN for words not searched or with nothing to expect."""
        known = self.searched & (self.expected > 0)
        return np.where(known, np.minimum(self.found / np.maximum(self.expected, 1), 1), np.nan)


def mine_sample(
    sample: Sample,
    candidates: Polygons,
    scores: ArrayLike,
    categories: ArrayLike | None = None,
    *,
    masks: Sequence[Mask | None] = (),
    rules: Rules | None = None,
) -> Mined:
    """Character labels for a sample's words, chosen from a model's candidates. None is invented.

    Ignored words and words with true characters keep what they have. In the other words, the
    characters of an earlier mining are replaced. ``masks`` are as `read_results` gives them.
    """
    rules = rules or Rules()
    verdicts = screen(len(candidates), scores, categories, rules.min_score, rules.alphabet)
    words, usable, searched = searchable(sample)

    rows = np.flatnonzero(verdicts == Verdict.KEPT)
    shapes = repair_polygons(take(candidates, rows))[0]
    patches = [masks[row] if masks else None for row in rows.tolist()]
    owners = _owners(words, shapes, patches, searched, rules.min_share)
    barred = np.where(usable, Verdict.IN_LABELLED_WORD, Verdict.IN_IGNORED_WORD)
    by_word = np.where(searched, Verdict.KEPT, barred)
    verdicts[rows] = np.append(by_word, Verdict.OUTSIDE_WORDS)[owners]

    all_scores = np.asarray(scores, np.float64)
    ranked = np.lexsort((-all_scores[rows], owners))
    compares = rules.deduplicate or rules.align
    if compares:
        places = np.arange(len(ranked)) - np.searchsorted(owners[ranked], owners[ranked])
        late = rows[ranked[places >= MOST_RIVALS]]
        verdicts[late[verdicts[late] == Verdict.KEPT]] = Verdict.TOO_MANY_IN_WORD
    ranked = ranked[verdicts[rows[ranked]] == Verdict.KEPT]
    rows, owners, shapes = rows[ranked], owners[ranked], [shapes[i] for i in ranked]
    guesses = [""] * len(rows)
    if categories is not None:
        guesses = [letter_of(int(c), rules.alphabet) for c in np.asarray(categories)[rows]]

    pairs = overlaps(shapes, shapes, groups=(owners, owners)) if compares else None
    bounds = np.searchsorted(owners, np.arange(len(words) + 1)).tolist()
    picks: list[int] = []
    letters: list[str] = []
    for word in np.unique(owners):
        start, stop = bounds[word], bounds[word + 1]
        rivals = find_rivals(pairs, start, stop) if pairs else None
        own = shapes[start:stop], all_scores[rows[start:stop]], guesses[start:stop]
        if rivals and rules.align and sample.texts[word].strip():
            chosen, named, why = _by_text(words[word], sample.texts[word], *own, rivals, rules)
        else:
            chosen = _by_shape(words[word], own[0], rivals, rules)
            named, why = [own[2][i] for i in chosen], np.full(stop - start, Verdict.DUPLICATE)
        why[chosen] = Verdict.KEPT
        verdicts[rows[start:stop]] = why
        picks += (start + chosen).tolist()
        letters += named

    mined = np.ones(len(picks), bool)
    polygons = [shapes[pick] for pick in picks]
    new = Characters(polygons, letters, owners[picks], ~mined, all_scores[rows[picks]], mined)
    written = ["".join(text.split()) for text in sample.texts]
    expected = np.array([sum(c in rules.alphabet for c in text) for text in written], np.int64)
    return Mined(
        characters=merge_characters(sample.characters, new, searched),
        verdicts=verdicts,
        corrected=sum(guesses[p] not in ("", c) for p, c in zip(picks, letters, strict=True)),
        searched=searched,
        found=np.bincount(new.words, minlength=len(words)),
        expected=expected,
        outside_alphabet=np.array([len(text) for text in written], np.int64) - expected,
    )


def searchable(sample: Sample) -> tuple[list[Floats], Flags, Flags]:
    """The repaired words, which of them are usable, and which of those lack true characters.

    One part of an instance does not show the instance's text, so it is not usable.
    """
    words, outcomes = repair_polygons(sample.polygons)
    usable = ~sample.ignore & (outcomes < FIRST_IGNORED) & ~are_parts(sample)
    return words, usable, usable & ~_labelled(words, sample.characters)


def _labelled(words: Sequence[Floats], characters: Characters | None) -> Flags:
    """The words that have true characters. Some label sets do not say whose a character is."""
    if characters is None:
        return np.zeros(len(words), bool)
    true = ~characters.mined & ~characters.ignore
    strays = take(characters.polygons, np.flatnonzero(true & (characters.words < 0)))
    owners = np.concatenate([characters.words[true], assign(words, strays, 0.5)])
    return np.isin(np.arange(len(words)), owners)


def _owners(
    words: list[Floats],
    shapes: list[Floats],
    masks: list[Mask | None],
    searched: Flags,
    min_share: float,
) -> Ints:
    """Searched words come first, so that an ignored region over a word does not take its glyphs."""
    owners = np.full(len(shapes), -1)
    for among in map(np.flatnonzero, (searched, ~searched)):
        if len(among):
            left = np.flatnonzero(owners < 0)
            held = assign(
                take(words, among), take(shapes, left), min_share, [masks[i] for i in left]
            )
            owners[left] = np.where(held < 0, -1, among[held])
    return owners


def _by_shape(word: Floats, shapes: list[Floats], rivals: Rivals | None, rules: Rules) -> Ints:
    chosen = np.arange(len(shapes))
    if rivals and rules.deduplicate:
        chosen = np.unique(leaders(rivals.clash))
    return chosen[order_glyphs(word, [shapes[i] for i in chosen])] if rules.order else chosen


def _by_text(
    word: Floats,
    text: str,
    shapes: list[Floats],
    scores: Floats,
    guesses: list[str],
    rivals: Rivals,
    rules: Rules,
) -> tuple[Ints, list[str], Ints]:
    """The chosen candidates, their letters, and the verdict that each would get if not chosen."""
    text = " ".join(text.split())
    leader = leaders(rivals.same)
    heads = np.unique(leader)
    backing = votes(leader, guesses, scores, text)[heads]
    clash = rivals.clash[np.ix_(heads, heads)]
    picks = align_glyphs(word, text, [shapes[i] for i in heads], scores[heads], backing, clash)
    places = np.flatnonzero(picks >= 0)
    chosen = heads[picks[places]]
    why = np.where(rivals.clash[chosen].any(0), Verdict.DUPLICATE, Verdict.NOT_IN_TRANSCRIPTION)
    # A glyph such as an accented letter holds its place in the word, but has no category to get.
    named = np.array([text[place] in rules.alphabet for place in places], bool)
    why[chosen[~named]] = Verdict.OUTSIDE_ALPHABET
    return chosen[named], [text[place] for place in places[named]], why


def merge_characters(old: Characters | None, new: Characters, searched: Flags) -> Characters:
    """Both, word by word, without what an earlier mining put into the searched words."""
    if old is None:
        return new
    replaced = old.mined & np.append(searched, False)[old.words]
    owners = np.concatenate([old.words, new.words])
    rows = np.argsort(owners, kind="stable")
    rows = rows[~np.concatenate([replaced, ~new.mined])[rows]]
    both = Characters(
        [*old.polygons, *new.polygons],
        [*old.texts, *new.texts],
        owners,
        np.concatenate([old.ignore, new.ignore]),
        np.concatenate([old.scores, new.scores]),
        np.concatenate([old.mined, new.mined]),
        None if len(new) else old.ids,
    )
    return both.select(rows)
