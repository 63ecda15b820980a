"""A review's folder: a copy of the source's labels, and a journal of the edits made to them."""

from .journal import is_review
from .read import read_review

__all__ = ["is_review", "read_review"]
