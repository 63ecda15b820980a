"""The hidden file in which an output folder records what we wrote there."""

import json
from dataclasses import dataclass, field
from pathlib import Path

RECEIPT = ".mt-labels-output"
"""Its name. Beside a single label file, that file's name follows."""
Stamp = list[int]
"""A file's size and, unless it is a photo, its CRC-32."""


@dataclass(frozen=True)
class Receipt:
    command: str
    files: dict[str, Stamp] = field(default_factory=dict)
    """By path from the receipt's folder."""
    coming: dict[str, Stamp] | None = None
    """While one result is being swapped for the next: the next one's files."""
    shared: bool = False
    """Whether the folder held other things."""
    made_from: list[str] = field(default_factory=list)
    """Paths from the receipt's folder to the sources."""

    def to_bytes(self) -> bytes:
        return json.dumps(vars(self), separators=(",", ":")).encode()

    @classmethod
    def read(cls, path: Path) -> "Receipt | None":
        """None if it is missing or damaged, which leaves its files as anyone else's."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
