"""Find what is wrong with a label set, and what a size and a stride would cost it."""

from .findings import KINDS, Finding
from .run import Check, check_dataset

__all__ = ["KINDS", "Check", "Finding", "check_dataset"]
