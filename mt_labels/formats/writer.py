"""How a format describes its writer."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from mt_labels.sample import Attributes, Sample

T = TypeVar("T")


@dataclass(frozen=True)
class WholeSet:
    """What a writer must know of all the splits, so that their files agree."""

    samples: Sequence[Sample]
    classes: Sequence[str]
    """In order of first use. The empty one is among them if an instance has no class."""
    characters: bool
    attributes: Attributes
    out: Path
    """Where the output folder really is."""
    decimals: int = 4
    file: str | None = None
    """The one label file's name, where the user chose it."""
    unlabelled: frozenset[Sample] = frozenset()
    """Those of the samples that nobody has looked at, and that so are no negatives."""
    _known: dict[Any, Any] = field(default_factory=dict, init=False)

    def once(self, survey: Callable[["WholeSet"], T]) -> T:
        """What ``survey`` finds in the set. It runs once, however many files ask."""
        if survey not in self._known:
            self._known[survey] = survey(self)
        return self._known[survey]


class Page(NamedTuple):
    """A label file to be."""

    name: str
    """Its path from the output folder."""
    samples: Sequence[Sample]
    photos: Sequence[str]
    """How it names each sample's photo: unless arranged otherwise, by the path from its folder."""


@dataclass(frozen=True)
class Arrangement:
    """An output folder as its tool wants it."""

    pages: Sequence[Page]
    side_files: Mapping[str, str] = field(default_factory=dict)
    """The text of each further file, by its path from the output folder."""
    advice: Sequence[str] = ()
    """What the user must do or know to load it."""


Changes = Counter[str]
"""How often each change was made. A key is the note, with ``{}`` for the count."""

EVERYTHING = frozenset(
    {"texts", "ignored", "ignored texts", "line breaks", "scores", "characters"}
    | {"classes", "attributes", "model-labelled"}
)
"""All that a format may hold."""
OPENCV_READS = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
"""The suffixes that tools built on OpenCV look for, and that all its versions decode."""


@dataclass(frozen=True)
class Writer:
    file: str
    """The file's name. With ``{name}`` in it there is one file a photo."""
    dump: Callable[[Sequence[Sample], Sequence[str], WholeSet], Iterable[str]]
    """Samples, and how the file names their photos, to the pieces of the file."""
    holds: frozenset[str]
    """Of `EVERYTHING`."""
    wants_size: bool = False
    fit: Callable[[Sample, int, Changes], Sample | None] | None = None
    """A sample as the tool can take it, with so many decimals. None leaves its photo out."""
    arrange: Callable[[Sequence[Page], WholeSet], Arrangement] | None = None
    photos: Literal["anywhere", "beside", "served", "never"] = "anywhere"
    """Where the tool finds photos: at any path; only in the output; in any folder on disk, through
    a server, which also takes them without labels; or nowhere."""
    suffixes: tuple[str, ...] = ()
    """The kinds of photo that the tool opens, if it does not open all."""
    exif: Literal["agreed", "disputed", "upright"] = "agreed"
    """Whether all its readers treat a JPEG's EXIF turn alike. If they do not, copies have no tag,
    and their pixels are in the format's frame, or with ``upright`` the right way up."""
    by_stem: bool = False
    """Whether the tool pairs labels and photos by their stems, which so must differ."""
