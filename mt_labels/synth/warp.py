"""From a flat sign to the photo: a bend along a circle, then a homography.

Labels go through the mapping and pixels through its inverse, so the two agree exactly.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mt_labels.arrays import Array, Floats, Size
from mt_labels.geometry.ragged import unpack


@dataclass(frozen=True, eq=False)
class Warp:
    middle: Floats
    """The point of the flat sign that the bend leaves in place."""
    radius: float
    """Positive for an arch, negative for a bowl, 0 for no bend."""
    matrix: Floats

    def moved(self, shift: Floats) -> "Warp":
        move = np.eye(3)
        move[:2, 2] = shift
        return replace(self, matrix=move @ self.matrix)

    def points(self, flat: Floats) -> Floats:
        x, y = (flat - self.middle).T
        if self.radius:
            reach, angle = self.radius - y, x / self.radius
            x, y = reach * np.sin(angle), self.radius - reach * np.cos(angle)
        return cv2.perspectiveTransform(np.stack([x, y], 1)[None], self.matrix)[0]

    def outlines(self, boxes: Floats, tolerance: float) -> list[Floats]:
        """Flat boxes as polygons, clockwise from the top left, within ``tolerance`` of the arcs."""
        step = np.sqrt(6 * abs(self.radius) * tolerance) or np.inf
        flat: list[tuple[float, float]] = []
        offsets = [0]
        for x0, y0, x1, y1 in boxes.tolist():
            pieces = int((x1 - x0) / step) + 1
            xs = [x0 + (x1 - x0) * i / pieces for i in range(pieces + 1)]
            flat += [(x, y0) for x in xs] + [(x, y1) for x in reversed(xs)]
            offsets.append(len(flat))
        return unpack(self.points(np.array(flat)), np.array(offsets))

    def sources(self, corner: Array, size: Size) -> tuple[Array, Array]:
        """For `cv2.remap`: where on the sign each pixel of a window of the photo comes from."""
        xs = np.arange(size[1], dtype=np.float32) + float(corner[0] + 0.5)
        ys = np.arange(size[0], dtype=np.float32)[:, None] + float(corner[1] + 0.5)
        x, y, depth = (a * xs + (b * ys + c) for a, b, c in np.linalg.inv(self.matrix).tolist())
        x, y = x / depth, y / depth
        if self.radius:
            side = 1 if self.radius > 0 else -1
            x, y = side * x, side * (self.radius - y)
            x, y = self.radius * np.arctan2(x, y), self.radius - side * np.sqrt(x * x + y * y)
        return x + float(self.middle[0] - 0.5), y + float(self.middle[1] - 0.5)


def random_warp(rng: np.random.Generator, size: Size) -> Warp:
    """A pose for a sign of that size, around the origin. Most signs are nearly level."""
    height, width = size
    radius = 0.0
    if rng.random() < 0.35:
        radius = max(width / rng.uniform(0.6, 2.8), 1.6 * height) * (
            1 if rng.random() < 0.65 else -1
        )
    kind = rng.random()
    degrees = rng.normal(0, 3 if kind < 0.55 else 22) if kind < 0.95 else rng.uniform(-95, 95)
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), [0, 0, 1]])
    view = np.eye(3)
    if rng.random() < 0.15:
        view[0, 1] = -rng.uniform(0.1, 0.3)
    if rng.random() < 0.45:
        view[1, 0] = rng.normal(0, 0.1)
        view[2, :2] = rng.uniform(-0.4, 0.4, 2) / max(size)
    return Warp(np.array([width, height]) / 2, float(radius), turn @ view)
