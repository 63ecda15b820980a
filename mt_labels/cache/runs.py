"""Run-length coding of masks. It is many times quicker than PNG, and numpy alone undoes it."""

import numpy as np

from ..arrays import Array
from ..jit import kernel

_BLOCK = 4096
_LONGEST = 0xFFFF


def encode_masks(center: Array, text: Array, valid: Array, stride: int) -> Array:
    """uint16 rows: the length of a run of cells, then each mask's covered pixels a cell."""
    masks = [mask.ravel() for mask in (center, text, valid)]
    starts = _starts(*masks)
    runs = np.empty((len(starts) - 1, 4), "<u2")
    runs[:, 0] = starts[1:] - starts[:-1]
    for column, mask in enumerate(masks, 1):
        values = mask[starts[:-1]]
        runs[:, column] = values if stride == 1 else np.rint(values * stride**2)
    return runs


@kernel
def _starts(first: Array, second: Array, third: Array) -> Array:
    """Where each run begins, then the end of the last.

    Changes are flagged a block at a time, on whole vectors, then looked for eight flags at a time.
    """
    starts = [0]
    flags = np.zeros(_BLOCK, np.uint8)
    words = flags.view(np.uint64)
    for low in range(0, len(first) - 1, _BLOCK):
        a, b, c = first[low:], second[low:], third[low:]
        count = min(_BLOCK, len(a) - 1)
        for i in range(count):
            flags[i] = (a[i] != a[i + 1]) | (b[i] != b[i + 1]) | (c[i] != c[i + 1])
        flags[count:] = 0
        if low + _BLOCK + 1 - starts[-1] > _LONGEST:
            flags[0] = 1
        for word in range(len(words)):
            if words[word]:
                for i in range(8 * word, 8 * word + 8):
                    if flags[i]:
                        starts.append(low + i + 1)
    starts.append(len(first))
    return np.array(starts)
