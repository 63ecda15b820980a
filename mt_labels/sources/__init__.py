"""The one way in: paths, benchmarks, caches and samples, alone or together, as one `Dataset`."""

from .options import Reading, Selection, Source
from .read import read_dataset, read_leniently

__all__ = ["Reading", "Selection", "Source", "read_dataset", "read_leniently"]
