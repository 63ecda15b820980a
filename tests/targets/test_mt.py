import numpy as np
import pytest
import shapely
import skimage.measure
from hypothesis import given, settings
from hypothesis import strategies as st
from shapes import CANVAS, DUMBBELL, depth_map, pixel_centres, polygons, rect, ring, scribbles

import mt_labels as mt
from mt_labels import Outcome

MASKS = ("center_mask", "text_mask", "gap_mask", "valid_mask")


def blobs(mask):
    return skimage.measure.label(mask > 0.5, connectivity=2).max()


@given(polygons, st.floats(0.05, 0.9))
def test_center_mask_is_the_text_at_the_right_distance(polygon, mu):
    polygon, size = polygon / 3, (100, 100)
    t = mt.make_targets([polygon], size, mu=mu)
    depth, inset = depth_map(polygon, size), mu * t.pmd[0, 2]
    if t.outcomes[0] == Outcome.USED:
        assert t.center_mask[depth > inset + 0.005].all()
        assert not t.center_mask[depth < inset - 0.005].any()
        np.testing.assert_array_equal(t.text_mask, mt.fill_polygons([polygon], size))
        np.testing.assert_array_equal(t.gap_mask, 1 - (t.text_mask & ~t.center_mask))
        assert t.valid_mask.all()
    else:
        assert t.outcomes[0] == Outcome.TOO_THIN
        assert 2 * (1 - mu) * t.pmd[0, 2] < 1.001 or not (depth > inset + 0.005).any()
        assert not t.text_mask.any()
        assert not t.valid_mask[depth > 1e-6].any()


@given(polygons, st.integers(-120, 120), st.integers(-120, 120))
def test_the_canvas_only_cuts_the_raster(polygon, dx, dy):
    polygon = polygon + np.array([0.123, 0.456])
    whole = mt.make_targets([polygon + 200], (700, 700))
    cut = mt.make_targets([polygon + np.array([dx, dy])], CANVAS)
    np.testing.assert_allclose(cut.rays, whole.rays, atol=1e-3)
    window = np.s_[200 - dy : 500 - dy, 200 - dx : 500 - dx]
    np.testing.assert_array_equal(cut.center_mask, whole.center_mask[window])
    inside = ((cut.centers >= 0) & (cut.centers < 300)).all(axis=2)
    np.testing.assert_array_equal(cut.center_valid, inside & (cut.outcomes[0] == Outcome.USED))


@given(polygons, st.sampled_from([2, 3, 4]))
def test_a_stride_gives_covered_shares(polygon, stride):
    fine, coarse = (mt.make_targets([polygon], CANVAS, stride=s) for s in (1, stride))
    np.testing.assert_array_equal(coarse.pmd, fine.pmd)
    pooled = {n: skimage.measure.block_reduce(getattr(fine, n), stride, np.mean) for n in MASKS}
    assert (coarse.outcomes[0] == Outcome.USED) == (pooled["center_mask"].max() > 0.5)
    for name in MASKS if coarse.outcomes[0] == Outcome.USED else ():
        np.testing.assert_allclose(getattr(coarse, name), pooled[name], atol=1e-6)


@given(st.lists(scribbles, max_size=6), st.sampled_from([1, 4]))
@settings(max_examples=200)
def test_no_label_becomes_background(labels, stride):
    t = mt.make_targets(labels, (80, 80), stride=stride)
    assert len(t.outcomes) == len(t.centers) == len(t.pieces) == len(labels)
    labelled = skimage.measure.block_reduce(mt.fill_polygons(labels, (80, 80)), stride, np.mean)
    assert (t.text_mask + (1 - t.valid_mask) >= labelled).all()
    assert ((t.pieces > 0) == (t.outcomes < Outcome.MARKED)).all()
    assert blobs(t.center_mask) >= np.count_nonzero(t.pieces)


def test_ignored_text_is_masked_except_under_cared_text():
    t = mt.make_targets([rect(0, 0, 60, 20), rect(40, 0, 100, 20)], (40, 100), [True, False])
    assert (1 - t.valid_mask).sum() == (1 - t.valid_mask[:20, :40]).sum() == 800
    assert t.outcomes.tolist() == [Outcome.MARKED, Outcome.USED]
    assert t.center_valid.sum(axis=1).tolist() == [0, 5]


@pytest.mark.parametrize("stride", [1, 4])
@pytest.mark.parametrize("others", [0, 100])
def test_overlapping_labels_stay_apart(stride, others):
    far = [rect(20 * i, 60, 20 * i + 16, 76) for i in range(others)]
    t = mt.make_targets(
        [rect(0, 0, 120, 40), rect(70, 0, 170, 40), *far], (80, 2000), stride=stride
    )
    assert blobs(t.center_mask[: 48 // stride]) == 2
    assert t.pieces[:2].tolist() == [1, 1]


def test_a_duplicate_is_reported_and_costs_nothing():
    once, twice = (mt.make_targets([rect(5, 5, 95, 25)] * n, (40, 100)) for n in (1, 2))
    assert twice.outcomes.tolist() == [Outcome.USED, Outcome.COVERED]
    for name in MASKS:
        np.testing.assert_array_equal(getattr(once, name), getattr(twice, name))


@pytest.mark.parametrize(
    ("polygon", "stride", "outcome", "text"),
    [
        (ring((0, 0), (100, 20), (100, 0), (0, 20)), 1, Outcome.UNCROSSED, 2000),
        (ring((0, 0), (60, 0), (60, 20), (90, 20), (60, 20), (0, 20)), 1, Outcome.TRIMMED, 1200),
        (ring((5.1, 5.1), (40.2, 5.2), (40.2, 5.8), (5.1, 5.7)), 1, Outcome.TOO_THIN, 0),
        (rect(10, 10, 16, 16), 4, Outcome.TOO_THIN, 0),
        (rect(200, 0, 300, 20), 1, Outcome.OUTSIDE, 0),
        (ring((0, 0), (np.nan, 0), (50, 20), (0, 20)), 1, Outcome.OUT_OF_RANGE, 0),
        (ring((0, 0), (1e9, 0), (50, 20), (0, 20)), 1, Outcome.OUT_OF_RANGE, 0),
        (np.full((4, 2), np.inf), 1, Outcome.OUT_OF_RANGE, 0),
        (ring((0, 0), (50, 20)), 1, Outcome.TOO_FEW_POINTS, 0),
        ([], 1, Outcome.TOO_FEW_POINTS, 0),
        (ring((0, 0), (10, 10), (30, 30), (20, 20)), 1, Outcome.NO_AREA, 0),
    ],
)
def test_field_cases(polygon, stride, outcome, text):
    t = mt.make_targets([polygon], (100, 100), stride=stride)
    assert (t.outcomes.tolist(), t.text_mask.sum()) == ([outcome], text)
    assert np.isfinite(t.rays).all()


def test_a_split_center_mask_keeps_both_pieces():
    t = mt.make_targets([DUMBBELL], (50, 170))
    assert t.pieces.tolist() == [2]
    assert blobs(t.center_mask) == 2


def test_text_that_leaves_the_canvas():
    t = mt.make_targets([rect(-20, 40, 120, 60)], (100, 100))
    assert t.text_mask[40:60].all()
    assert t.text_mask.sum() == 2000
    assert t.center_valid.tolist() == [[False, True, True, True, False]]
    slanted = ring((-50, 0), (50, 50), (50, 70), (-50, 20))
    expected = shapely.contains_xy(shapely.Polygon(slanted), *pixel_centres((100, 100)))
    np.testing.assert_array_equal(mt.make_targets([slanted], (100, 100)).text_mask, expected)


def test_dense_maps_and_other_counts():
    t = mt.make_targets([rect(0, 0, 100, 20)], (30, 110), stride=4, count=2)
    assert t.pmd_map().shape == t.center_mask.shape == (8, 28)
    assert np.argwhere(t.pmd_map() == 10).tolist() == [[2, 6], [2, 18]]
    assert t.ray_maps()[[0, 2, 4], 2, 6].tolist() == [75, 10, 25]
    assert t.center_mask.sum() * 16 == 900


def test_any_list_of_polygons_will_do_and_is_left_unchanged():
    array = np.array([rect(5, 5, 95, 25)], np.float32)
    forms = [array, list(array), array.astype(int).tolist(), [np.asfortranarray(array[0])]]
    assert [mt.make_targets(form, (40, 100)).center_mask.sum() for form in forms] == [800] * 4
    np.testing.assert_array_equal(array[0], rect(5, 5, 95, 25))
    empty = mt.make_targets([], (4, 6), ignore=[])
    assert empty.rays.shape == (0, 5, 8)
    assert empty.valid_mask.all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mu": 1.2}, "0 < mu < 1"),
        ({"mu": float("nan")}, "0 < mu < 1"),
        ({"stride": 0}, "stride"),
        ({"size": (20_000, 20_000)}, "250 megapixels"),
        ({"size": (64, 64, 3)}, r"\(height, width\)"),
        ({"ignore": [True, False]}, "ignore"),
        ({"polygons": np.zeros((100_001, 4, 2))}, "100,000"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(mt.InputError, match=message):
        mt.make_targets(**{"polygons": [rect(0, 0, 9, 9)], "size": (64, 64)} | change)
