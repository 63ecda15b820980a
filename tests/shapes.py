"""The polygons that every geometric function is tested on, and the reference that judges it."""

import numpy as np
import shapely
from hypothesis import assume
from hypothesis import strategies as st

CANVAS = (300, 300)


def rect(x0, y0, x1, y1):
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def ring(*points):
    return np.array(points, float)


DUMBBELL = ring(
    (0, 0), (40, 0), (40, 17), (60, 17), (60, 0), (160, 0),
    (160, 40), (60, 40), (60, 23), (40, 23), (40, 40), (0, 40),
)  # fmt: skip
C_SHAPE = ring((0, 0), (100, 0), (100, 20), (20, 20), (20, 60), (100, 60), (100, 80), (0, 80))


def iou(first, second):
    first, second = shapely.Polygon(first), shapely.Polygon(second)
    return (first & second).area / (first | second).area


def pixel_centres(size):
    return np.meshgrid(np.arange(size[1]) + 0.5, np.arange(size[0]) + 0.5)


def depth_map(polygon, size):
    """Each pixel centre's distance from the contour: positive inside, negative outside."""
    shape = shapely.Polygon(polygon)
    x, y = pixel_centres(size)
    distance = shapely.distance(shape.exterior, shapely.points(x, y))
    return np.where(shapely.contains_xy(shape, x, y), distance, -distance)


def _turned(points, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return points @ np.array([[cos, sin], [-sin, cos]])


def _convex(rng):
    cloud = _turned(rng.uniform(-1, 1, (rng.integers(3, 15), 2)) * (100, 50), rng.uniform(0, 7))
    return shapely.get_coordinates(shapely.MultiPoint(cloud).convex_hull)[:-1]


def _concave(rng):
    count = rng.integers(5, 40)
    angles = (np.arange(count) + rng.uniform(0, 0.9, count)) * 2 * np.pi / count
    return np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(20, 120, (count, 1))


def _ribbon(rng, tilt=np.pi):
    length, height, count = rng.uniform(120, 230), rng.uniform(24, 50), rng.integers(2, 12)
    bend = rng.uniform(0.01, 0.25 * count) * rng.choice([-1, 1])
    angles, radius = np.linspace(-bend / 2, bend / 2, count), length / bend
    sides = [
        np.column_stack([r * np.sin(angles), radius - r * np.cos(angles)])
        for r in (radius + height / 2, radius - height / 2)
    ]
    points = np.concatenate([sides[0], sides[1][::-1]])
    return _turned(points - points.mean(axis=0), rng.uniform(-tilt, tilt))


def _near_degenerate(rng):
    """Slivers, and outlines with repeated, nearly repeated and collinear points."""
    points = _concave(rng) * (1, rng.choice([1, 0.01, 0.001]))
    middles = (points + np.roll(points, -1, axis=0)) / 2
    again = points + (middles - points) * rng.choice([0, 1e-7])
    return np.stack([points, again, middles], axis=1).reshape(-1, 2)


def _on_grid(rng):
    """Whole coordinates, as labels have: scan lines and rays then pass through vertices."""
    return np.round(_concave(rng) / 20) * 20


@st.composite
def _placed(draw, makers):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    points = draw(st.sampled_from(makers))(rng) + 150
    assume(len(points) >= 3 and shapely.Polygon(points).is_valid)
    points = np.roll(points, draw(st.integers(0, 3)), axis=0)
    return points[::-1].copy() if draw(st.booleans()) else points


polygons = _placed([_convex, _concave, _ribbon, _near_degenerate, _on_grid])
general_polygons = _placed([_convex, _concave, _ribbon])
"""In general position, so that no tie or touch is left to the reference's rounding."""
ribbons = _placed([lambda rng: _ribbon(rng, tilt=0.6)])
scribbles = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=12).map(
    lambda points: np.array(points, float).reshape(-1, 2) * 10
)
