"""The file of a review's edits. It only grows, a line for each step, so a kill can lose none."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mt_labels.errors import InputError
from mt_labels.io.files import StrPath, shown

from .columns import to_json

JOURNAL = "edits.review"
VERSION = 1
_HEAD = "mt-labels review"


def is_review(folder: StrPath) -> bool:
    journal = Path(folder, JOURNAL)
    return os.path.isfile(journal) and journal.stat().st_size > 0


def begin(home: Path) -> None:
    append(home, {_HEAD: VERSION})


def read_steps(home: Path) -> list[dict[str, Any]]:
    """A last line that a kill cut short is left out. Nobody was told that it was saved."""
    path, lines = home / JOURNAL, []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], 1):
        try:
            lines.append(dict(json.loads(line)))
        except (ValueError, TypeError):
            raise InputError(
                f"{shown(path)}:{number}: this line is damaged. Restore the file, or delete the "
                "line and lose that one edit"
            ) from None
    if not lines or lines[0].get(_HEAD) != VERSION:
        raise InputError(f"{shown(path)} is not a review that this release can read; upgrade")
    return lines[1:]


def mend(home: Path) -> None:
    """Drop a line that was cut short, so that the next one does not run into it."""
    with (home / JOURNAL).open("r+b") as stream:
        stream.truncate(stream.read().rfind(b"\n") + 1)


def append(home: Path, step: Mapping[str, Any]) -> None:
    """Return once the step is on disk. After an error, no part of it is."""
    line = to_json(step).encode() + b"\n"
    # Opened anew and never created, so that saving fails aloud once the folder is gone.
    with (home / JOURNAL).open("r+b", buffering=0) as stream:
        end = stream.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[stream.write(line) :]
            os.fsync(stream.fileno())
        except OSError:
            stream.truncate(end)
            raise
