"""Reading and writing label files. `registry.FORMATS` lists the formats, one module each."""

from .benchmarks import BENCHMARKS, default_short_side
from .finding import find_labels
from .frames import reframe
from .names import pairing_key
from .reading import read_dataset
from .registry import FORMATS
from .writing import write_dataset

__all__ = [
    "BENCHMARKS",
    "FORMATS",
    "default_short_side",
    "find_labels",
    "pairing_key",
    "read_dataset",
    "reframe",
    "write_dataset",
]
