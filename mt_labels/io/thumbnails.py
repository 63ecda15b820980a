"""A picture as a few grey cells, which resizing and saving it again barely change."""

from functools import lru_cache

import cv2
import numpy as np

from mt_labels.arrays import Array

THUMBNAIL_SIDE = 32
LEAST_SIDE = 5 * THUMBNAIL_SIDE
"""Of a picture that is reduced on the way. A coarser one would move thin strokes between cells."""


def shrink(grey: Array, extent: tuple[float, float]) -> Array:
    """``extent`` is the part of ``grey`` that the picture fills, as reducing rounds a size up."""
    height, width = extent
    while min(height, width) >= 2 * LEAST_SIDE:  # Halving is many times quicker than the rest.
        if any(odd := [side % 2 for side in grey.shape]):
            grey = cv2.copyMakeBorder(grey, 0, odd[0], 0, odd[1], cv2.BORDER_REPLICATE)
        grey = cv2.resize(grey, None, None, 0.5, 0.5, cv2.INTER_AREA)
        height, width = height / 2, width / 2
    blurred = cv2.sepFilter2D(grey, -1, _tent(width), _tent(height), borderType=cv2.BORDER_REFLECT)
    side = THUMBNAIL_SIDE
    cells = cv2.resize(blurred, None, None, side / width, side / height, cv2.INTER_LINEAR)
    return np.ascontiguousarray(cells[:side, :side])


@lru_cache(maxsize=256)
def _tent(extent: float) -> Array:
    """Each cell fades into its neighbours. With hard edges, a ruled line would fall into either."""
    reach = max(extent / THUMBNAIL_SIDE, 1)
    weights = 1 - np.abs(np.arange(-int(reach), int(reach) + 1)) / reach
    return (weights / weights.sum()).astype(np.float32)
