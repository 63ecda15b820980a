import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from shapes import polygons, rect, ring, scribbles

import mt_labels as mt
from mt_labels import Outcome


def repair(polygon):
    [fixed], [outcome] = mt.repair_polygons([polygon])
    return fixed, Outcome(outcome)


@given(polygons)
def test_valid_polygons_are_untouched(polygon):
    fixed, outcome = repair(polygon)
    assert outcome is Outcome.USED
    np.testing.assert_array_equal(fixed, polygon)


@given(scribbles)
@settings(max_examples=400)
def test_anything_ends_valid_or_ignored(polygon):
    fixed, outcome = repair(polygon)
    valid = len(polygon) >= 3 and shapely.polygons(polygon).is_valid
    assert (outcome is Outcome.USED) == valid
    if outcome.fate != "ignored":
        assert shapely.Polygon(fixed).is_valid


@pytest.mark.parametrize(
    ("polygon", "expected", "area"),
    [
        (ring((50, 0), (80, 30), (30, 80), (0, 50)), Outcome.USED, 3000),
        (ring((0, 0), (100, 20), (100, 0), (0, 20)), Outcome.UNCROSSED, 2000),
        (ring((0, 0), (100, 0), (0, 20), (100, 20), (0, 0)), Outcome.UNCROSSED, 2000),
        (ring((0, 0), (60, 0), (60, 20), (90, 20), (60, 20), (0, 20)), Outcome.TRIMMED, 1200),
        (ring((0, 0), (40, 0), (60, 20), (100, 20), (100, 0), (60, 0), (40, 20), (0, 20)),
         Outcome.TANGLED, 2000),
    ],
)  # fmt: skip
def test_field_cases(polygon, expected, area):
    fixed, outcome = repair(polygon)
    assert (outcome, shapely.Polygon(fixed).area) == (expected, area)


def test_limits():
    angles = np.linspace(0, 2 * np.pi, 10_001, endpoint=False)
    circle = 1000 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert repair(circle)[1] is Outcome.TOO_MANY_VERTICES
    assert repair(circle[1:])[1] is Outcome.USED
    assert repair(np.random.default_rng(0).permutation(circle[1:]))[1] is Outcome.TANGLED
    assert repair(rect(0, 0, 1e6 + 1, 5))[1] is Outcome.OUT_OF_RANGE
