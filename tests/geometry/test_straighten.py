import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapes import C_SHAPE, DUMBBELL, iou, rect

import mt_labels as mt
from mt_labels.geometry.ribbon import Ribbon
from mt_labels.geometry.straighten import ways_to_read

SIDE = 500
PLACES = np.stack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32) + 0.5] * 2), -1)
"""A picture whose every pixel holds its own x and y, so that a strip shows where it is from."""


@st.composite
def arcs(draw):
    """An outline with uneven vertices, and the exact band as a function of (u, v)."""
    height, tilt = draw(st.floats(16, 40)), draw(st.floats(-0.7, 0.7))
    length = height * draw(st.floats(4, 7))
    sweep = draw(st.floats(0.5, 0.45 * length / height)) * draw(st.sampled_from([-1, 1]))

    def band(u, v):
        radius = length / sweep
        flat = 1j * radius - 1j * (radius + (0.5 - v) * height) * np.exp(1j * sweep * (u - 0.5))
        points = flat * np.exp(1j * tilt) + SIDE / 2 * (1 + 1j)
        return np.stack([points.real, points.imag], -1)

    top, bottom = (np.linspace(0, 1, draw(st.integers(9, 15))) for _ in range(2))
    return np.vstack([band(top, 0), band(bottom[::-1], 1)]), band, height, length


@given(arcs())
def test_an_arc_is_sampled_along_its_radii(arc):
    outline, band, height, length = arc
    strip = mt.straighten(PLACES, outline, height=24, margin=0)
    assert strip.shape[1] == pytest.approx(24 * length / height, rel=0.06)
    u, v = np.meshgrid(*((np.arange(n) + 0.5) / n for n in strip.shape[1::-1]))
    assert np.linalg.norm(strip - band(u, v), axis=-1).max() < 0.3 * height


@given(arcs(), st.integers(0, 30), st.booleans())
def test_the_first_vertex_and_the_winding_change_nothing(arc, start, backward):
    other = np.roll(arc[0][::-1] if backward else arc[0], start, 0)
    assert np.array_equal(mt.straighten(PLACES, other), mt.straighten(PLACES, arc[0]))


@given(arcs())
def test_a_ribbons_outline_is_short_and_starts_at_the_top_left(arc):
    outline, band, height, _ = arc
    tidy = ways_to_read(outline)[0].outline()
    assert len(tidy) <= 20 and iou(tidy, outline) > 0.85
    assert np.linalg.norm(tidy[0] - band(0, 0)) < 0.3 * height
    assert shapely.LinearRing(tidy).is_ccw  # Clockwise, where y points down.


@given(st.floats(-1.3, 1.3), st.floats(-0.4, 0.4), st.integers(0, 3))
def test_four_corners_are_taken_as_they_are(angle, slant, start):
    along, down = 120 * np.exp(1j * angle), 30 * (slant + 1j) * np.exp(1j * angle)
    corners = 200 + 250j + np.array([0, along, along + down, down])
    polygon = np.roll(np.column_stack([corners.real, corners.imag]), start, 0)
    strip = mt.straighten(PLACES, polygon, 30, 0) @ (1, 1j)
    u, v = np.meshgrid(*((np.arange(n) + 0.5) / n for n in strip.shape[::-1]))
    assert abs(strip - (corners[0] + u * along + v * down)).max() < 0.1


def test_a_box_at_its_own_height_is_a_plain_cut_with_its_margin():
    image = np.random.default_rng(0).integers(0, 256, (60, 120, 3), np.uint8)
    assert np.array_equal(mt.straighten(image, rect(20, 10, 100, 30), 24), image[8:32, 18:102])
    assert mt.straighten(image[..., 0], rect(20, 10, 100, 30), 24).shape == (24, 84)


def test_large_text_is_averaged_and_long_text_is_whole():
    stripes = np.tile(np.array([0, 255], np.uint8), (400, 400))
    assert abs(mt.straighten(stripes, rect(8, 8, 792, 392), margin=0) - 127.5).max() < 2
    ramp = np.tile(np.arange(40_000, dtype=np.float32), (8, 1))
    assert np.allclose(mt.straighten(ramp, rect(0, 0, 40_000, 8), 8, 0), ramp, atol=0.1)


def test_the_text_tells_a_narrow_word_from_a_vertical_one():
    tall = rect(100, 100, 112, 160)
    assert ways_to_read(tall, "1")[0].angle == 0
    assert ways_to_read(tall, "HOTEL")[0].angle == ways_to_read(tall)[0].angle == 90
    assert Ribbon.of_corners(tall).crosswise().angle == -90


@pytest.mark.parametrize(
    "polygon",
    [
        C_SHAPE,
        DUMBBELL,
        [(0, 0), (90, 5), (40, 30)],
        rect(-50, -20, 30, 9),
        rect(0, 0, 80, 20)[[0, 2, 1, 3]],
    ],
)
def test_awkward_outlines_give_a_strip(polygon):
    strip = mt.straighten(PLACES, polygon)
    assert len(strip) == 48 and np.isfinite(strip).all()


@pytest.mark.parametrize(
    ("polygon", "options", "message"),
    [
        ([(0, 0), (5, 5), (9, 9)], {}, "no area"),
        (rect(0, 0, np.nan, 5), {}, "finite"),
        (rect(0, 0, 9, 5), {"height": 0}, "height"),
        (rect(0, 0, 9, 5), {"margin": -1}, "margin"),
    ],
)
def test_mistakes_are_named(polygon, options, message):
    with pytest.raises(mt.InputError, match=message):
        mt.straighten(PLACES, polygon, **options)
