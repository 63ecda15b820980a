"""A local page on which a set is looked through and corrected. See docs/review.md."""

from .serve import Review, open_review

__all__ = ["Review", "open_review"]
