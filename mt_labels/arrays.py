"""Names for the array types in signatures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Image = NDArray[np.uint8]
"""(H, W, 3) RGB."""
Size = tuple[int, int]
"""(height, width)."""
Polygons = Sequence[ArrayLike] | Array
"""Any list of (K, 2) arrays of (x, y), or one (N, K, 2) array."""
