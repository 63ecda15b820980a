import numpy as np
import pytest
import shapely
import skimage.draw
import skimage.measure
from hypothesis import given
from hypothesis import strategies as st
from shapes import CANVAS, DUMBBELL, general_polygons, pixel_centres, polygons, rect, ring

import mt_labels as mt
from mt_labels.geometry.contours import find_blobs, trace


@given(general_polygons, st.floats(-200, 200), st.floats(-200, 200))
def test_fill_equals_scikit_image(polygon, dx, dy):
    polygon = polygon + np.array([dx, dy])
    expected = skimage.draw.polygon2mask(CANVAS, polygon[:, ::-1] - 0.5)
    np.testing.assert_array_equal(mt.fill_polygons([polygon], CANVAS), expected)


@given(polygons)
def test_fill_differs_from_shapely_only_on_the_contour(polygon):
    shape, (x, y) = shapely.Polygon(polygon), pixel_centres(CANVAS)
    differs = mt.fill_polygons([polygon], CANVAS) != shapely.contains_xy(shape, x, y)
    assert (shapely.distance(shape.exterior, shapely.points(x[differs], y[differs])) < 1e-9).all()


def test_neighbours_share_no_pixel_and_overlaps_are_no_holes():
    halves = [
        ring((0.5, 0.5), (20.5, 0.5), (20.5, 20.5)),
        ring((0.5, 0.5), (20.5, 20.5), (0.5, 20.5)),
    ]
    assert sum(mt.fill_polygons([half], (30, 30)).sum() for half in halves) == 400
    assert mt.fill_polygons([*halves, rect(5, 5, 9, 9)], (30, 30)).sum() == 400


@given(polygons, st.floats(-40, 40))
def test_offset_equals_shapely(polygon, distance):
    pieces = mt.offset_polygon(polygon, distance)
    ours = shapely.union_all([shapely.make_valid(shapely.Polygon(piece)) for piece in pieces])
    theirs = shapely.get_parts(shapely.Polygon(polygon).buffer(distance, quad_segs=64))
    theirs = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(theirs)))
    # shapely smooths its input by up to a hundredth of the distance.
    allowed = (0.005 + 0.002 * abs(distance)) * shapely.Polygon(polygon).length
    assert (ours ^ theirs).area <= allowed


def test_offset_keeps_fractions():
    [[piece]] = mt.shrink_polygons([rect(10.9, 10.9, 50.9, 13.9)], [0.75])
    np.testing.assert_allclose(
        shapely.Polygon(piece).bounds, (11.65, 11.65, 50.15, 13.15), atol=1e-4
    )
    assert len(piece) == 4


def test_offset_pieces_and_corners():
    assert len(mt.offset_polygon(DUMBBELL, -10)) == 2
    assert mt.offset_polygon(rect(0, 0, 10, 10), -8) == []
    [square] = mt.offset_polygon(rect(0, 0, 10, 10), 5, mitre=2)
    assert shapely.Polygon(square).area == pytest.approx(400)
    [spear] = mt.offset_polygon(ring((0, -5), (100, 0), (0, 5)), 4, mitre=2)
    assert spear[:, 0].max() == pytest.approx(108, abs=1e-3)


@pytest.mark.parametrize("bad", [np.nan, 1e12])
def test_offset_refuses_what_would_abort_pyclipper(bad):
    with pytest.raises(mt.InputError, match="finite"):
        mt.offset_polygon(ring((0, 0), (bad, 0), (5, 5)), 1)
    with pytest.raises(mt.InputError, match="finite"):
        mt.offset_polygon(rect(0, 0, 5, 5), bad)


@given(st.integers(0, 2**32), st.floats(0.05, 0.95), st.integers(1, 150))
def test_blobs_and_contours_equal_scikit_image(seed, density, width):
    mask = np.random.default_rng(seed).random((12, width)) < density
    values = mask.astype(np.float32)
    blobs, _, _ = find_blobs(values, np.float32(0.5))
    labels = skimage.measure.label(mask, connectivity=2)
    assert blobs[:, 2].tolist() == np.bincount(labels.ravel())[1:].tolist()
    for number, (y, x, pixels) in enumerate(blobs[:3], 1):
        contour = np.empty((4 * pixels, 2))
        contour = contour[: trace(values, 0.5, y, x, contour)]
        found = skimage.measure.find_contours(np.pad(labels == number, 1), 0.5, "high")
        outer = max(found, key=lambda c: shapely.Polygon(c).area)[:, ::-1] - 0.5
        assert set(map(tuple, contour)) == set(map(tuple, outer))
