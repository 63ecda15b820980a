import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapes import C_SHAPE, general_polygons, polygons, rect, ring

import mt_labels as mt

ANGLES = np.arange(8) * np.pi / 4
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def measure(polygon, **options):
    centers = mt.center_points([polygon], **options)
    return centers[0], mt.pmd([polygon], centers)[0], mt.cast_rays([polygon], centers)[0]


def reference(polygon):
    """By vertical chords, unless a tall polygon's middle centre is then degenerate."""
    across = across_reference(polygon)
    width, height = np.ptp(polygon, axis=0)
    if height > width:
        centers, pmd, rays = across_reference(polygon[:, ::-1])
        if height > 4 * pmd[2] and across[1][2] < 0.95 * pmd[2]:
            return np.flip(centers, 1), pmd, np.array(rays)[:, (2 - np.arange(8)) % 8]
    return across


def across_reference(polygon):
    shape = shapely.Polygon(polygon)
    x0, y0, x1, y1 = shape.bounds
    centers = []
    for x in x0 + (x1 - x0) * np.array([0.1, 0.3, 0.5, 0.7, 0.9]):
        cut = shapely.line_merge(shape & shapely.LineString([(x, y0 - 1), (x, y1 + 1)]))
        chord = max(shapely.get_parts(cut), key=lambda c: (round(c.length, 6), -c.bounds[1]))
        centers.append(chord.centroid.coords[0])
    points = shapely.points(centers)
    rays = [
        [p.distance(shape.exterior & shapely.LineString([c, c + 1e4 * d])) for d in DIRECTIONS]
        for p, c in zip(points, np.array(centers), strict=True)
    ]
    return centers, shapely.distance(points, shape.exterior), rays


@given(general_polygons)
def test_agrees_with_shapely(polygon):
    for ours, theirs in zip(measure(polygon), reference(polygon), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_agrees_with_shapely_on_real_labels(data):
    labels = mt.read_dataset(data / "labels" / "ctw1500-2020-test.zip")[:60]
    # A slight turn takes the whole-number vertices off the scan lines, where shapely's closed
    # chords and our open ones differ on purpose.
    turn = np.array([[1, 1e-4], [-1e-4, 1]])
    for polygon in (polygon @ turn for sample in labels for polygon in sample.polygons):
        targets = mt.make_targets([polygon], (8, 8))
        made = (targets.centers[0], targets.pmd[0], targets.rays[0])
        for ours, theirs in zip(made, reference(polygon), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=0.001)


@given(polygons)
def test_centers_are_inside_and_rays_end_on_the_contour(polygon):
    shape = shapely.Polygon(polygon)
    centers, pmd, rays = measure(polygon)
    assert shapely.contains_xy(shape, *centers.T).all()
    assert (pmd[:, None] <= rays + 1e-9).all()
    ends = centers[:, None] + rays[..., None] * DIRECTIONS
    assert shapely.distance(shapely.points(ends), shape.exterior).max() < 1e-6
    starts = np.broadcast_to(centers[:, None], ends.shape)
    paths = shapely.linestrings(np.stack([starts, ends], axis=2))
    assert shapely.covers(shape.buffer(1e-5), paths).all()


@given(polygons, st.floats(0.1, 30), st.floats(-1e4, 1e4), st.floats(-1e4, 1e4))
def test_translation_and_scaling(polygon, scale, dx, dy):
    centers, pmd, rays = measure(polygon)
    moved = measure(polygon * scale + (dx, dy))
    expected = (centers * scale + (dx, dy), pmd * scale, rays * scale)
    for ours, theirs in zip(moved, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@given(polygons)
def test_mirroring(polygon):
    centers, pmd, rays = measure(polygon, always_across=True)
    expected = (centers[::-1] * (-1, 1), pmd[::-1], rays[::-1][:, [4, 3, 2, 1, 0, 7, 6, 5]])
    for ours, theirs in zip(measure(polygon * (-1, 1), always_across=True), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_c_shape_uses_the_upper_arm_and_rays_stop_at_the_first_exit():
    centers, pmd, rays = measure(C_SHAPE)
    assert centers[2].tolist() == [50, 10]
    assert pmd[2] == 10
    np.testing.assert_allclose(rays[2], [50, 200**0.5, 10, 200**0.5] * 2)


def test_a_chord_never_runs_along_an_edge():
    step = ring((0, 0), (100, 0), (100, 60), (50, 60), (50, 20), (0, 20))
    assert mt.center_points([step])[0, 2].tolist() == [50, 10]


def test_count_and_longer_side():
    tall = rect(0, 0, 10, 90)
    assert mt.center_points([tall], 3, longer_side=True)[0].tolist() == [[5, 15], [5, 45], [5, 75]]
    assert mt.center_points([tall], 1)[0].tolist() == [[5, 45]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mt.center_points([ring((0, 0), (np.nan, 1), (5, 5))]), "polygon 0 .* nan"),
        (lambda: mt.center_points(rect(0, 0, 5, 5)), "list of"),
        (lambda: mt.center_points([rect(0, 0, 5, 5)], 0), "count"),
        (lambda: mt.pmd([rect(0, 0, 5, 5)], [(1, 1)]), "shape"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(mt.InputError, match=message):
        call()


@given(general_polygons)
def test_always_across_is_the_papers_rule(polygon):
    ours = measure(polygon, always_across=True)
    for own, theirs in zip(ours, across_reference(polygon), strict=True):
        np.testing.assert_allclose(own, theirs, atol=1e-6)


def test_only_a_degenerate_centre_changes_the_axis():
    assert mt.center_points([rect(0, 0, 20, 200)])[0, :, 1].tolist() == [100] * 5
    # The middle chord of this bow runs near its inner edge.
    turns = np.linspace(-0.4, 0.4, 9)
    arc = np.column_stack([np.cos(turns), np.sin(turns)])
    bow = np.vstack([arc * 320, arc[::-1] * 298]) + np.array([-260, 140])
    assert measure(bow, always_across=True)[1][2] < 7
    assert measure(bow)[1][2] == pytest.approx(11, abs=0.1)
    [back] = mt.reconstruct(mt.make_targets([bow], (280, 80)).center_mask).polygons
    assert shapely.Polygon(back).symmetric_difference(shapely.Polygon(bow)).area < 0.05 * 22 * 247
