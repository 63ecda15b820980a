import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from shapes import depth_map, general_polygons, rect

import mt_labels as mt
from mt_labels import Outcome

SIZE = (90, 80)


def distance(polygon, ratio):
    shape = shapely.Polygon(polygon)
    return shape.area * (1 - ratio**2) / shape.length


def assert_from_depth(mask, depth, level):
    clear = np.abs(depth - level) > 0.005
    np.testing.assert_array_equal(mask[clear], depth[clear] > level)


@given(general_polygons)
@settings(max_examples=30)
def test_db_maps_follow_the_distance_to_the_contour(polygon):
    polygon = polygon / 3
    t = mt.make_db_targets([polygon], SIZE, min_side=0)
    depth, reach = depth_map(polygon, SIZE), distance(polygon, 0.4)
    assert_from_depth(t.shrink_map, depth, reach)
    if t.outcomes[0] == Outcome.USED:
        assert_from_depth(t.threshold_mask, depth, -reach)
        expected = 0.3 + 0.4 * (1 - np.abs(depth) / reach).clip(0)
        np.testing.assert_allclose(t.threshold_map, expected, atol=1e-4)


@given(general_polygons)
@settings(max_examples=30)
def test_kernels_follow_the_distance_to_the_contour(polygon):
    polygon, ratios = polygon / 3, np.linspace(1, 0.4, 4)
    t = mt.make_kernels([polygon], SIZE, ratios=ratios)
    depth = depth_map(polygon, SIZE)
    if t.outcomes[0] == Outcome.USED:
        for kernel, ratio in zip(t.kernels, ratios, strict=True):
            assert_from_depth(kernel, depth, distance(polygon, ratio))
    np.testing.assert_array_equal(t.instances, t.kernels[0])


def test_ignored_and_small_text_is_masked():
    labels = [rect(0, 0, 40, 20), rect(0, 30, 40, 36), rect(0, 50, 40, 70)]
    t = mt.make_db_targets(labels, SIZE, [False, False, True])
    assert t.outcomes.tolist() == [Outcome.USED, Outcome.TOO_THIN, Outcome.MARKED]
    assert (1 - t.shrink_mask).sum() == 240 + 800
    assert not t.shrink_map[20:].any()
    kernels = mt.make_kernels(labels, SIZE, [True, False, False])
    assert np.bincount(kernels.instances.ravel()).tolist()[1:] == [0, 240, 800]
    with pytest.raises(mt.InputError, match="ratio"):
        mt.make_kernels(labels, SIZE, ratios=[1.5])
