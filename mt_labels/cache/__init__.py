"""The zarr cache: photos at the build size, labels and targets. docs/cache.md has the format."""

from .build import build_cache
from .manifest import Settings, is_cache
from .reader import Cache, CachedSample, open_cache
from .summary import Summary

__all__ = ["Cache", "CachedSample", "Settings", "Summary", "build_cache", "is_cache", "open_cache"]
