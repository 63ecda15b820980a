"""Copies of a photo: the same bytes, a resized or re-saved one, or a variant named alike."""

from .find import Copy, families, find_copies, look_alike
from .prints import Print, print_of_file

__all__ = ["Copy", "Print", "families", "find_copies", "look_alike", "print_of_file"]
