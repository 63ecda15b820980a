"""COCO: its label files, its results lists and its run-length masks."""

from .results import Results, read_results

__all__ = ["Results", "read_results"]
