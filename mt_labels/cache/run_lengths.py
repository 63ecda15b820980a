"""Run-length coding of masks. It is many times quicker than PNG, and numpy alone undoes it."""

import numpy as np

from mt_labels.arrays import Array, Size

_LONGEST = 0xFFFF


def encode_masks(center: Array, text: Array, valid: Array, stride: int) -> Array:
    """uint16 rows: the length of a run of cells, then each mask's covered pixels a cell."""
    masks = [mask.ravel() for mask in (center, text, valid)]
    begins = np.empty(center.size, bool)
    np.not_equal(masks[0][1:], masks[0][:-1], out=begins[1:])
    for mask in masks[1:]:
        begins[1:] |= mask[1:] != mask[:-1]
    begins[::_LONGEST] = True
    starts = np.flatnonzero(begins)
    runs = np.empty((len(starts), 4), "<u2")
    runs[:-1, 0], runs[-1, 0] = starts[1:] - starts[:-1], center.size - starts[-1]
    for column, mask in enumerate(masks, 1):
        runs[:, column] = mask[starts] if stride == 1 else np.rint(mask[starts] * stride**2)
    return runs


def decode_mask(runs: Array, column: int, size: Size, stride: int) -> Array:
    """The center (1), text (2), valid (3) or GAP (4) mask."""
    counts = runs[:, column] if column < 4 else stride**2 - (runs[:, 2] - runs[:, 1])
    values = counts.astype(np.uint8) if stride == 1 else counts.astype(np.float32) / stride**2
    return np.repeat(values, runs[:, 0]).reshape(-(-size[0] // stride), -1)
