"""How long work tells its caller how far it is."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Called with (done, total)."""


def tracked(
    items: Iterable[T], total: int, progress: Progress | None, done: int = 0
) -> Iterator[T]:
    """The items, each reported once the caller has dealt with it. ``done`` came before."""
    for count, item in enumerate(items, done + 1):
        yield item
        if progress:
            progress(count, total)
