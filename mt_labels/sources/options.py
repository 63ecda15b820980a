"""What every function that takes labels takes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from mt_labels.io.files import StrPath
from mt_labels.results import Result
from mt_labels.sample import Sample

Source = StrPath | Sample | Iterable[Any]
"""A path, a benchmark's name, a Cache, a Dataset, samples, or a list of any of these."""
Only = StrPath | Sequence[str] | Result
"""A file of names or of a command's ``--json``, a list of names, or that command's result."""


class Selection(TypedDict, total=False):
    """The options of `read_dataset`, for a function whose ``format`` is the one that it writes."""

    split: str | None
    root: StrPath | None
    images: StrPath | None
    encoding: str
    skip_bad: bool
    unit: str
    split_of: Mapping[str, str] | None
    classes: str | Iterable[str] | None
    only: Only | None
    update: Source | None


class Reading(Selection, total=False):
    """The options of `read_dataset`."""

    format: str | None
