"""How to read a review's source, which stands in for the snapshot until that is written.

Copying a million labels takes seconds, and the page should not wait for them.
"""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.io.files import shown

from .snapshot import Snapshot, read_snapshot

RECIPE = "reading.review"
Recipe = dict[str, Any]
"""The arguments of `read_dataset`, with paths that start from the review's folder."""
_PATHS, _LISTS_OF_PATHS = ("root", "images", "only"), ("source", "update")


def recipe_for(arguments: Mapping[str, Any], home: Path) -> Recipe | None:
    """None unless all that they name is a file or a folder, which another process can read."""

    def way(path: Any) -> str:
        if not os.path.exists(os.fspath(path)):
            raise ValueError(path)
        return os.path.relpath(os.path.abspath(path), home.resolve())

    try:
        return json.loads(json.dumps(_with_paths(arguments, way), sort_keys=True))
    except (TypeError, ValueError):
        return None


def load_snapshot(home: Path, read: Callable[..., Dataset]) -> Snapshot:
    """``read`` is `read_dataset`."""
    try:
        recipe = json.loads((home / RECIPE).read_bytes())
    except FileNotFoundError:
        return read_snapshot(home)
    try:
        return Snapshot(
            read(**_with_paths(recipe, lambda way: os.path.normpath(home.resolve() / way)))
        )
    except InputError as error:
        raise InputError(
            f"{shown(home)} has not yet copied its source's labels, and cannot read them: {error}"
        ) from None


def _with_paths(arguments: Mapping[str, Any], change: Callable[[Any], str]) -> Recipe:
    changed = {name: value for name, value in arguments.items() if value is not None}
    for name, value in changed.items():
        if name in _PATHS:
            changed[name] = change(value)
        elif name in _LISTS_OF_PATHS:
            changed[name] = list(map(change, value if isinstance(value, list | tuple) else [value]))
    return changed
