"""The part of a photo that some ribbons cover."""

import cv2
import numpy as np

from mt_labels.arrays import Flags, Floats, Size
from mt_labels.geometry.ribbon import Ribbon

_PROBES = np.linspace(0.04, 0.96, 24)[:, None], np.array([0.35, 0.5, 0.65])


class Cover:
    """It is kept as a mask of at most four megapixels."""

    def __init__(self, size: Size) -> None:
        self._scale = min(2000 / np.sqrt(size[0] * size[1]), 1)
        self._mask = np.zeros([int(side * self._scale) + 1 for side in size], np.uint8)

    def add(self, ribbon: Ribbon) -> None:
        cv2.fillPoly(self._mask, [(ribbon.edge * self._scale).astype(np.int32)], 1)

    def has(self, points: Floats) -> Flags:
        cells = (points * self._scale).astype(int).clip(0, np.subtract(self._mask.shape[::-1], 1))
        return self._mask[cells[..., 1], cells[..., 0]] > 0

    def holds(self, ribbon: Ribbon) -> bool:
        """Whether it has most of the ribbon's core."""
        return bool(self.has(ribbon.at(*_PROBES)).mean() >= 0.8)
