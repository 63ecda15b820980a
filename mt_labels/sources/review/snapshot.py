"""The copy of the source's labels, with which a review stands on its own."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.formats.record import collector_paused
from mt_labels.io.files import shown

from .columns import decode, encode, to_json

SNAPSHOT = "source.review"
_PHOTOS_PER_LINE = 1000
_OF_SET = ("benchmark", "attributes", "settings", "classes_chosen", "guessed_splits")


@dataclass(frozen=True)
class Snapshot:
    data: Dataset
    """Every photo of the source, with or without labels."""
    blank: frozenset[int] = frozenset()
    """The rows of those that have no label record."""
    recipe: Mapping[str, Any] | None = None
    """How it was read, where that can be written down."""

    def lines(self, home: Path) -> Iterator[bytes]:
        """The file's content: a line about the set, then lines of photos."""
        about = {name: getattr(self.data, name) for name in _OF_SET}
        notes = [f"left out of the review: {problem}" for problem in self.data.problems]
        head = {"photos": len(self.data), "blank": sorted(self.blank), "set": about, "notes": notes}
        yield to_json(head | {"recipe": self.recipe}).encode() + b"\n"
        samples = iter(self.data)
        while some := list(islice(samples, _PHOTOS_PER_LINE)):
            yield to_json(encode(some, home)).encode() + b"\n"

    def is_read_like_that_in(self, home: Path) -> bool:
        try:
            with (home / SNAPSHOT).open("rb") as stream:
                return bool(json.loads(stream.readline())["recipe"] == self.recipe)
        except (OSError, ValueError, LookupError, TypeError):
            return False

    def is_in(self, home: Path) -> bool:
        """Whether the folder holds this very snapshot."""
        if not (home / SNAPSHOT).is_file():
            return False
        with (home / SNAPSHOT).open("rb") as stream:
            same = all(stream.read(len(line)) == line for line in self.lines(home))
            return same and not stream.read(1)


@collector_paused()
def read_snapshot(home: Path) -> Snapshot:
    try:
        with (home / SNAPSHOT).open("rb") as stream:
            head = json.loads(stream.readline())
            samples = [sample for line in stream for sample in decode(json.loads(line), home)]
        if len(samples) == head["photos"]:
            data = Dataset(samples, "review", notes=head["notes"])
            return Snapshot(replace(data, **head["set"]), frozenset(head["blank"]))
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        pass
    raise InputError(
        f"{shown(home / SNAPSHOT)} is missing or damaged. Run the same review command again, "
        "which makes it anew and keeps the edits"
    )
