from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mt_labels as mt
from mt_labels.alphabet import ALPHABET
from mt_labels.mining import Rules, Verdict, mine_sample
from mt_labels.mining.align import _best_chain
from mt_labels.synth import make_scene

PLAIN = Rules(deduplicate=False, order=False, align=False)


def rect(x0, y0, x1, y1):
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)


def cells(*places):
    return [rect(20 * place + 2, 2, 20 * place + 18, 22) for place in places]


def word(text, length=None):
    return mt.Sample("a", [rect(0, 0, 20 * (length or len(text)), 24)], [text])


def kinds(letters):
    return [ALPHABET.index(letter) + 2 for letter in letters]


@cache
def scene(seed):
    return make_scene(seed, 320)[1]


def test_characters_outside_the_alphabet_hold_their_places_and_are_counted():
    mined = mine_sample(word("Né-7"), cells(0, 1, 2, 3), [0.9] * 4, kinds("Nel7"))
    assert kinds(mined.characters.texts) == [25, 9]
    assert mined.outside_alphabet.tolist() == [2] and mined.coverage.tolist() == [1]
    assert mined.verdicts.tolist() == [0, Verdict.OUTSIDE_ALPHABET, Verdict.OUTSIDE_ALPHABET, 0]


@pytest.mark.parametrize("rules", [PLAIN, Rules()])
def test_no_box_is_invented(rules):
    boxes = cells(0, 2)
    mined = mine_sample(word("WIDE"), boxes, [0.9, 0.8], kinds("WD"), rules=rules)
    assert (mined.found[0], mined.expected[0], mined.coverage[0]) == (2, 4, 0.5)
    np.testing.assert_array_equal(mined.characters.polygons, boxes)
    assert list(mined.characters.texts) == ["W", "D"] and mined.characters.mined.all()
    assert mined.characters.scores.tolist() == [0.9, 0.8]


def test_position_names_glyphs_whose_categories_are_all_wrong():
    mined = mine_sample(word("HOUSE"), cells(4, 1), [0.2, 0.2], kinds("37"))
    assert list(mined.characters.texts) == ["O", "E"] and mined.corrected == 2


def test_duplicates_go_whatever_their_category():
    boxes = [*cells(1, 0), cells(0)[0] + 1, rect(4, 4, 10, 12)]
    found = boxes, [0.9, 0.5, 0.6, 0.3], kinds("BAHi")
    assert list(mine_sample(word("", 2), *found, rules=PLAIN).characters.texts) == list("BHAi")
    mined = mine_sample(word("", 2), *found)
    assert list(mined.characters.texts) == ["H", "B"] and np.isnan(mined.coverage[0])
    assert mined.verdicts.tolist() == [0, Verdict.DUPLICATE, 0, Verdict.DUPLICATE]


def test_two_glyphs_beat_a_surer_box_around_both():
    boxes = [rect(2, 2, 38, 22), *cells(0, 1, 2)]
    mined = mine_sample(word("RAN"), boxes, [0.8, 0.2, 0.2, 0.2], kinds("MXXN"))
    assert mined.verdicts.tolist() == [Verdict.DUPLICATE, 0, 0, 0]


def test_a_surer_candidate_in_a_space_is_an_extra():
    mined = mine_sample(
        word("AB CD"), cells(0, 1, 2, 3, 4), [0.3, 0.3, 0.9, 0.3, 0.3], kinds("AB1CD")
    )
    assert mined.verdicts.tolist() == [0, 0, Verdict.NOT_IN_TRANSCRIPTION, 0, 0]


@pytest.mark.parametrize("bend", [0, 2.5, -4.5])
@pytest.mark.parametrize("degrees", [0, 60, 90, 180, 270])
def test_words_are_read_in_any_pose(bend, degrees):
    def pose(points):
        x, y = points.T
        z = (
            x + 1j * y
            if not bend
            else -1j * (160 / bend - y + 12) * np.exp(1j * bend * (x / 160 - 0.5))
        )
        z = z * np.exp(1j * np.radians(degrees))
        return np.column_stack([z.real, z.imag])

    xs = np.linspace(0, 160, 12)
    outline = pose(np.array([(x, 0) for x in xs] + [(x, 24) for x in xs[::-1]]))
    sample = mt.Sample("a", [np.roll(outline[::-1], 5, 0)], ["HARBOURS"])
    places = [3, 7, 0, 5, 1, 6, 2, 4]
    guesses = ["HA8B0UR5"[place] for place in places]
    mined = mine_sample(sample, [pose(c) for c in cells(*places)], [0.5] * 8, kinds(guesses))
    assert "".join(mined.characters.texts) == "HARBOURS"
    np.testing.assert_array_equal(mined.characters.polygons, [pose(c) for c in cells(*range(8))])


def test_stacked_letters_read_downward_and_a_narrow_pair_across():
    stacked = mt.Sample("a", [rect(0, 0, 24, 80)])
    boxes = [cell[:, ::-1] for cell in cells(2, 0, 3, 1)]
    assert "".join(mine_sample(stacked, boxes, [1] * 4, kinds("FCEA")).characters.texts) == "CAFE"
    pair = mt.Sample("a", [rect(0, 0, 20, 36)], ["17"])
    mined = mine_sample(pair, [rect(11, 1, 19, 35), rect(1, 1, 9, 35)], [0.5, 0.5])
    assert [polygon[0, 0] for polygon in mined.characters.polygons] == [1, 11]


def test_ignored_words_and_true_characters_keep_what_they_have():
    down = np.array([0, 30])
    words = [rect(0, 0, 40, 24) + row * down for row in range(4)]
    old = mt.Characters(
        [cells(0)[0] + row * down for row in range(4)],
        list("wxyz"),
        np.array([0, 1, -1, 3]),
        np.zeros(4, bool),
        np.ones(4),
        np.array([True, False, False, True]),
    )
    sample = mt.Sample("a", words, ["AB"] * 4, [True, False, False, False], characters=old)
    mined = mine_sample(sample, [cells(1)[0] + row * down for row in range(5)], [0.5] * 5)
    assert [Verdict(verdict).reason for verdict in mined.verdicts] == [
        *("in ignored word", "in labelled word", "in labelled word", "kept", "outside words")
    ]
    assert list(mined.characters.texts) == list("ywxB")
    assert mined.characters.mined.tolist() == [False, True, False, True]


def test_another_alphabet():
    mined = mine_sample(word("東京"), cells(1, 0), [1, 1], [2, 2], rules=Rules(alphabet="京東"))
    assert list(mined.characters.texts) == ["東", "京"] and mined.corrected == 1


def test_a_flood_of_candidates_is_cut_to_the_best():
    mined = mine_sample(word("A"), cells(0) * 1200, np.linspace(0.2, 0.9, 1200))
    assert mined.verdicts.tolist() == [Verdict.TOO_MANY_IN_WORD] * 200 + [6] * 999 + [0]


@given(st.integers(0, 9), st.integers(0, 1000), st.booleans(), st.booleans(), st.booleans())
def test_options_only_choose_among_what_the_rule_keeps(seed, noise, deduplicate, order, align):
    sample, rng = scene(seed), np.random.default_rng(noise)
    boxes = [p + rng.normal(0, 2, 2) for p in sample.characters.polygons * 2]
    scores, categories = rng.random(len(boxes)), rng.integers(1, 64, len(boxes))
    rules = Rules(deduplicate=deduplicate, order=order, align=align)
    mined = mine_sample(replace(sample, characters=None), boxes, scores, categories, rules=rules)
    owners = mt.mine_characters(sample.polygons, boxes, scores, categories=categories)
    kept = mined.verdicts == Verdict.KEPT
    assert (owners[kept] >= 0).all() and (deduplicate or align or (kept == (owners >= 0)).all())
    assert sorted(
        (p.tobytes(), w)
        for p, w in zip(mined.characters.polygons, mined.characters.words, strict=True)
    ) == sorted((boxes[row].tobytes(), owners[row]) for row in np.flatnonzero(kept))
    assert not align or (mined.found <= mined.expected).all()


@given(st.integers(0, 10**6))
def test_the_chain_is_the_best_of_all(seed):
    gains = np.random.default_rng(seed).normal(0.5, 1, (5, 4))
    clash = np.eye(5, k=1, dtype=bool) & (seed >> np.arange(5) & 1).astype(bool)
    best = max(
        gains[list(glyphs), list(letters)].sum()
        for count in range(5)
        for glyphs in combinations(range(5), count)
        for letters in combinations(range(4), count)
        if not clash[np.ix_(glyphs, glyphs)].any()
    )
    earned, picks = _best_chain(gains, clash)
    assert earned == pytest.approx(best) == gains[picks[picks >= 0], picks >= 0].sum()
