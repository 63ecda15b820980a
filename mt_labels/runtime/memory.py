"""A setting of the allocator, for loops that make and drop the same large arrays."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Stop glibc from returning freed arrays to the system, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)
