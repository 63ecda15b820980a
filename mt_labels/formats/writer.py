"""How a format describes its writer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from mt_labels.sample import Attributes, Sample


@dataclass(frozen=True)
class WholeSet:
    """What a writer must know of all the splits, so that their files agree."""

    classes: Sequence[str]
    """In order of first use. The empty one is among them if an instance has no class."""
    characters: bool
    attributes: Attributes


EVERYTHING = frozenset(
    {"texts", "ignored", "ignored texts", "line breaks", "scores", "characters"}
    | {"classes", "attributes", "model-labelled"}
)
"""All that a format may hold."""


@dataclass(frozen=True)
class Writer:
    file: str
    """The file's name. With ``{name}`` in it there is one file a photo."""
    dump: Callable[[Sequence[Sample], Sequence[str], WholeSet], Iterable[str]]
    """Samples, and their photos' paths from the file's folder, to the pieces of the file."""
    holds: frozenset[str]
    """Of `EVERYTHING`."""
    wants_size: bool = False
    quads: bool = False
    """Whether other polygons become the smallest rectangle around them."""
