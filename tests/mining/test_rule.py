import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import mt_labels as mt


def rect(x0, y0, x1, y1):
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)


WORD = rect(0, 0, 100, 20)
GLYPH = rect(5, 2, 15, 18)


def test_inside_a_tilted_words_box_is_not_inside_the_word():
    word = [(0, 10), (10, 0), (100, 90), (90, 100)]
    found = mt.mine_characters([word], [rect(70, 5, 80, 15), rect(47, 47, 53, 53)], [0.9, 0.9])
    assert found.tolist() == [-1, 0]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_score_test_is_strict(dtype):
    scores = np.array([0.1, np.nextafter(dtype(0.1), dtype(1)), np.nan], dtype)
    assert mt.mine_characters([WORD], [GLYPH] * 3, scores).tolist() == [-1, 0, -1]


@given(st.floats(0, 6.3), st.floats(0.1, 30), st.floats(-5000, 5000))
def test_the_share_test_is_strict_in_any_pose(angle, scale, shift):
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    shapes = np.array([WORD, rect(92, 2, 102, 18), rect(91.9999, 2, 101.9999, 18)]) @ turn + shift
    assert mt.mine_characters(shapes[:1], shapes[1:], [1, 1]).tolist() == [-1, 0]


def test_the_share_must_lie_in_one_word_and_the_best_word_wins():
    words = [WORD, rect(100, 0, 200, 20), rect(149, 0, 170, 20), rect(300, 0, 400, 20)]
    boxes = [rect(95, 2, 105, 18), rect(150, 2, 160, 18), rect(148, 2, 158, 18)]
    assert mt.mine_characters(words, boxes, [1, 1, 1]).tolist() == [-1, 2, 1]


def test_only_categories_of_the_alphabet_are_characters():
    def mine(**options):
        kinds = [0, 1, 2, 4, 63, 64]
        return mt.mine_characters([WORD], [GLYPH] * 6, [1] * 6, categories=kinds, **options)

    assert mine().tolist() == [-1, -1, 0, 0, 0, -1]
    assert mine(alphabet="ab").tolist() == [-1, -1, 0, -1, -1, -1]


def test_masks_decide_rather_than_boxes():
    masks = np.zeros((4, 30, 120), np.float32)
    masks[0, 2:18, 92:102] = 1  # exactly 0.8
    masks[1, 2:18, 90:100], masks[1, 5, 100:115] = 0.9, 0.9  # a glyph with a thin tail
    masks[2, 2:18, 5:15] = 0.4
    masks[3, 2:18, 105:115] = 1
    boxes = [GLYPH, rect(90, 2, 115, 18), GLYPH, GLYPH]
    for given_masks in (masks, list(masks > 0.5), (masks > 0.5).astype(np.uint8) * 255):
        found = mt.mine_characters([WORD], boxes, [1] * 4, masks=given_masks)
        assert found.tolist() == [-1, 0, -1, -1]


def test_bad_polygons_are_repaired_or_hold_nothing():
    crossed = [(0, 0), (100, 20), (100, 0), (0, 20)]
    boxes = [rect(45, 2, 55, 18), [(5, 5)], rect(5, 5, 5, 9), np.full((4, 2), np.nan), []]
    assert mt.mine_characters([[(1, 1)], crossed], boxes, [1] * 5).tolist() == [1, -1, -1, -1, -1]
    assert mt.mine_characters([], [GLYPH], [1]).tolist() == [-1]
    assert mt.mine_characters([WORD], [], []).tolist() == []
    assert mt.mine_characters([WORD], [], [], masks=[]).tolist() == []


@given(st.integers(0, 10**6))
def test_the_rule_agrees_with_shapely(seed):
    rng = np.random.default_rng(seed)

    def star(radius):
        angles = (np.arange(7) + rng.random(7)) * 2 * np.pi / 7
        reach = radius * rng.uniform(0.4, 1, (7, 1))
        return rng.random(2) * 100 + reach * np.column_stack([np.cos(angles), np.sin(angles)])

    words, boxes = [star(40) for _ in range(4)], [star(8) for _ in range(40)]
    scores = rng.random(40) / 2
    found = mt.mine_characters(words, boxes, scores)
    for box, score, owner in zip(map(shapely.Polygon, boxes), scores, found, strict=True):
        shares = [(box & shapely.Polygon(word)).area / box.area for word in words]
        assert (owner >= 0) == (score > 0.1 and max(shares) > 0.8)
        assert owner < 0 or shares[owner] == pytest.approx(max(shares))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": [1, 1]}, "scores must be 1 numbers"),
        ({"categories": ["A"]}, "categories must be"),
        ({"masks": []}, "0 masks"),
        ({"masks": [[1, 0]]}, "each mask"),
        ({"min_share": 80}, "min_share"),
        ({"min_score": -1}, "min_score"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(mt.InputError, match=message):
        mt.mine_characters([WORD], [GLYPH], **{"scores": [1], **options})
