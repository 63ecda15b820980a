"""The zarr cache: photos at the build size, labels and targets. docs/cache.md has the format."""

from .cached_sample import CachedSample
from .manifest import Settings, is_cache
from .reader import Cache, open_cache
from .summary import Summary

__all__ = ["Cache", "CachedSample", "Settings", "Summary", "is_cache", "open_cache"]
