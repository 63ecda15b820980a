"""The one way that we compile loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

unsigned: Any = np.uint64
"""For an index: it spares numba the test for a negative one, which would stop vectorising."""
variable: Any = np.int64
"""For a constant argument, for each value of which numba would compile the kernel again."""


def kernel(function: Function, *, reorder_sums: bool = False) -> Function:
    """Compile on first use, serially (threads would not survive a fork), and keep the result."""
    liberties = {"reassoc"} if reorder_sums else False
    compiled = numba.njit(function, nogil=True, error_model="numpy", fastmath=liberties)
    # With neither the install nor the home folder writable, each process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
