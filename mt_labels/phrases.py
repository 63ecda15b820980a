"""Counts and lists as messages spell them."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "photo"), counted(1200, "class")
    ('1 photo', '1,200 classes')
    """
    plural = noun + ("es" if noun.endswith(("s", "x")) else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def some(names: Iterable[object], most: int = 3) -> str:
    """The first few names, and how many more there are.

    >>> some("abcde")
    'a, b, c and 2 more'
    """
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(f"{name!s:.120}" for name in listed[:most]) + rest
