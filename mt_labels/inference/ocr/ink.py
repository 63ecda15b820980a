"""Which pixels of a level strip are the text's strokes."""

import cv2
import numpy as np

from mt_labels.arrays import Array, Image


def inkiness(strip: Image) -> Array:
    """How like the ink each pixel is: 1 at its mean colour, 0 at the ground's, parted at 0.5.

    Colours are measured along their main axis, so that red on green counts as much as black on
    white. The ground is the side that the strip's rim mostly lies on.
    """
    height = len(strip)
    pixels = strip.reshape(-1, 3).astype(np.float32)
    inner = strip[height // 8 : height - height // 8 : 2, ::2].reshape(-1, 3).astype(np.float32)
    inner -= (mean := inner.mean(0))
    axis = np.linalg.eigh(inner.T @ inner)[1][:, -1]
    values = inner @ axis
    low, span = values.min(), max(np.ptp(values), 1e-3)
    levels = ((values - low) * (255 / span)).astype(np.uint8)
    split = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0]
    over = levels > split
    if over.all() or not over.any():
        return np.zeros(strip.shape[:2], np.float32)
    contrast = values[over].mean() - values[~over].mean()
    shade = ((pixels - mean) @ axis - low - (split + 0.5) * span / 255).reshape(
        height, -1
    ) / contrast
    edge = max(height // 8, 1)
    rim = np.mean(shade[:edge] > 0) / 2 + np.mean(shade[-edge:] > 0) / 2
    core = np.mean(shade[height // 3 : -height // 3] > 0)
    return (0.5 - shade if 2 * rim - core > 0.5 else 0.5 + shade).astype(np.float32)
