import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from mt_labels.geometry.overlap import overlaps
from mt_labels.geometry.ragged import to_shapely

SQUARE = np.array([[0, 0], [2, 0], [2, 2], [0, 2]], float)


def stars(rng, count, vertices, whole):
    """Concave outlines of either winding; on whole numbers they share edges and vertices."""
    polygons = []
    for _ in range(count):
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, vertices)))
        radii = rng.uniform(1, 8, (len(angles), 1))
        polygon = radii * np.c_[np.cos(angles), np.sin(angles)] + rng.uniform(0, 15, 2)
        polygons.append((polygon.round() if whole else polygon)[:: rng.choice([1, -1])])
    return [p for p in polygons if shapely.Polygon(p).is_valid]


@given(
    st.integers(0, 10**6), st.sampled_from([5, 12, 200]), st.booleans(), st.sampled_from([0, 9e5])
)
def test_areas_agree_with_shapely(seed, vertices, whole, shift):
    rng = np.random.default_rng(seed)
    first, second = ([p + shift for p in stars(rng, 6, vertices, whole)] for _ in range(2))
    expected = shapely.area(shapely.intersection(to_shapely(first)[:, None], to_shapely(second)))
    found = overlaps(first, second)
    assert [found.first.tolist(), found.second.tolist()] == np.argwhere(expected > 1e-9).T.tolist()
    assert found.areas == pytest.approx(expected[found.first, found.second], abs=1e-6)
    assert found.first_areas == pytest.approx(shapely.area(to_shapely(first)))


def test_shares_and_iou():
    found = overlaps([SQUARE], [SQUARE * [2, 1] + [1, 0]])
    assert (found.first_share, found.second_share, found.iou) == (0.5, 0.25, 0.2)


def test_only_equal_groups_pair():
    found = overlaps([SQUARE, SQUARE], [SQUARE] * 3, groups=([0, 7], [7, 1, 0]))
    assert (found.first.tolist(), found.second.tolist()) == ([0, 1], [2, 0])


def test_touching_and_unusable_polygons_meet_nothing():
    others = [SQUARE + np.array([2, 0]), SQUARE[:2], SQUARE[:0], SQUARE * np.nan, SQUARE + np.inf]
    found = overlaps([SQUARE], others)
    assert len(found.areas) == 0
    assert found.second_areas.tolist() == [4, 0, 0, 0, 0]
    assert len(overlaps([], [], groups=([], [])).iou) == 0
