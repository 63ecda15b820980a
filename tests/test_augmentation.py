import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st
from shapes import CANVAS, rect, ribbons

import mt_labels as mt
from mt_labels.augmentation import Augmentation


@given(ribbons, st.integers(0, 2**32), st.sampled_from([0.2, 0.45, 1, 1.5]))
def test_pixels_and_polygons_move_together(polygon, seed, zoom):
    image = np.zeros((*CANVAS, 3), np.uint8)
    image[..., 0] = 255 * mt.fill_polygons([polygon], CANVAS)
    whole = Augmentation(crop=700, jitter=0, degrees=40, aim=0)
    view, [moved] = mt.augment(image, [polygon], np.random.default_rng(seed), whole, zoom=zoom)
    assume(moved.min() > 4 and moved.max() < 696)
    ink = view[..., 0] - view[..., 1] * (124 / 116)  # Without the grey padding.
    ink = np.where(mt.fill_polygons(mt.offset_polygon(moved, 3), ink.shape), ink, 0)
    rows, columns = np.indices(ink.shape) + 0.5
    middle = np.average(columns, weights=ink), np.average(rows, weights=ink)
    np.testing.assert_allclose(middle, shapely.Polygon(moved).centroid.coords[0], atol=0.3)


def test_crops_are_aimed_at_cared_for_text():
    image = np.zeros((1000, 1000, 3), np.uint8)
    labels = [rect(100, 100, 130, 110), rect(800, 800, 830, 810)]
    for seed in range(20):
        rng, aimed = np.random.default_rng(seed), Augmentation(crop=128, aim=1)
        view, moved = mt.augment(image, labels, rng, aimed, ignore=[True, False])
        assert view.shape == (128, 128, 3)
        assert shapely.box(0, 0, 128, 128).contains(shapely.Polygon(moved[1]).centroid)


def test_jitter_alone_is_seeded_and_moves_nothing():
    image = np.random.default_rng(0).integers(0, 255, (20, 30, 3), np.uint8)
    original = image.copy()
    views = [
        mt.augment(image, [rect(1, 2, 9, 8)], np.random.default_rng(seed), Augmentation(crop=None))
        for seed in (1, 1, 2)
    ]
    assert (views[0][0] == views[1][0]).all()
    assert (views[0][0] != views[2][0]).any()
    np.testing.assert_array_equal(views[0][1][0], rect(1, 2, 9, 8))
    np.testing.assert_array_equal(image, original)
    with pytest.raises(mt.InputError, match="scale"):
        Augmentation(scale=(2, 1))
