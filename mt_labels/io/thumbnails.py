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
    rows, columns = _weights(grey.shape[0], height), _weights(grey.shape[1], width)
    return (rows @ grey.astype(np.float32) @ columns.T + 0.5).astype(np.uint8)


@lru_cache(maxsize=256)
def _weights(pixels: int, extent: float) -> Array:
    """Each cell fades into its neighbours. With hard edges, a ruled line would fall into either."""
    places = (np.arange(pixels) + 0.5) * THUMBNAIL_SIDE / extent
    reach = max(1, THUMBNAIL_SIDE / extent)
    weights = np.maximum(1 - np.abs(places - np.arange(THUMBNAIL_SIDE)[:, None] - 0.5) / reach, 0)
    weights *= np.clip(extent - np.arange(pixels), 0, 1)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
