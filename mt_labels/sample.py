"""Labels as every reader returns them and every writer takes them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

import numpy as np

from .arrays import Flags, Floats, Ints, Size
from .errors import InputError, Problem
from .files import File

T = TypeVar("T")


@dataclass(frozen=True, eq=False, slots=True)
class OnDemand(Sequence[T]):
    """Items that are made when asked for, where millions of small objects would fill memory."""

    length: int
    make: Callable[[int], T]

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[T]:
        return map(self.make, range(self.length))

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self.length)[index]
        return list(map(self.make, chosen)) if isinstance(chosen, range) else self.make(chosen)


@dataclass(frozen=True, eq=False)
class Characters:
    """The character labels of one photo. Row i of each field is character i."""

    polygons: Sequence[Floats]
    texts: Sequence[str]
    words: Ints
    """Index of each character's word in the sample, or -1."""
    ignore: Flags
    """Blank or collapsed boxes. They stay, so that later characters keep their places."""
    scores: Floats
    """The model's score for a mined character; 1 for a true one."""
    mined: Flags
    """True where a model, not the label set's authors, made the label."""

    def __len__(self) -> int:
        return len(self.polygons)


@dataclass(frozen=True, eq=False)
class Sample:
    """One photo's labels or detections, in the original photo's coordinates, never repaired.

    Row i of ``polygons``, ``texts``, ``ignore``, ``marks``, ``lines`` and ``scores`` is instance i.
    Only ``name`` and ``polygons`` are needed to make one.
    """

    name: str
    """Unique within its split."""
    polygons: Sequence[Floats]
    texts: Sequence[str] = ()
    """Empty strings where there is no transcription."""
    ignore: Flags = field(default_factory=lambda: np.zeros(0, bool))
    split: str | None = None
    image_path: File | None = None
    size: Size | None = None
    """(height, width) of the frame that the polygons are in."""
    upright: bool = False
    """Whether the labels are on the EXIF-turned picture rather than on the stored pixels."""
    characters: Characters | None = None
    scores: Floats | None = None
    """Confidences, where the instances are detections."""
    marks: Sequence[str] = ()
    """What made each ignored instance so, such as ``###`` or ``difficult``; else empty."""
    label_path: str | None = None
    lines: Sequence[int] = ()
    """Line of each instance in the label file, from 1; 0 where that is unknown."""
    image_id: int | str | None = None
    """The photo's id in a COCO file, by which detectors' results name it."""

    def __post_init__(self) -> None:
        count = len(self.polygons)
        for name, blank in (("texts", ""), ("ignore", False), ("marks", ""), ("lines", 0)):
            given = len(getattr(self, name))
            if given == 0:
                object.__setattr__(self, name, [blank] * count)
            elif given != count:
                raise InputError(f"{self.name}: {count} polygons but {given} {name}")
        object.__setattr__(self, "ignore", np.asarray(self.ignore, bool))


@dataclass(frozen=True, eq=False)
class Dataset(Sequence[Sample]):
    """A sequence of samples, with an account of everything that did not become one."""

    samples: Sequence[Sample]
    format: str
    benchmark: str | None = None
    problems: Sequence[Problem] = ()
    """Unusable places. Their photos are not among the samples."""
    unlabelled: Sequence[str] = ()
    """Photos with no label record."""
    passed_over: Sequence[str] = ()
    """Text, JSON, XML and MATLAB files in the source that were not read as labels."""

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Sample]: ...
    def __getitem__(self, index: int | slice) -> Sample | Sequence[Sample]:
        return self.samples[index]

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} photos, format {self.format}>"
