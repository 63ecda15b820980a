"""Which photos a model has learned from, so that a score on them can say so."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mt_labels.cache.stand_in import CachedPhoto
from mt_labels.io.files import File
from mt_labels.io.images import read_photo_bytes
from mt_labels.io.output import replace_file

_DIGESTS = "trained-on.txt"
"""In a run's folder: the start of each training photo's SHA-256."""
NAMES = ".mt-labels-trained-on"
"""Among a model's results: a JSON list of those of the photos that it was trained on."""
KEY = "trained_on"
"""The same list in the attributes of a `Dataset`."""


def save_digests(run: Path, digests: Iterable[bytes], earlier: Path | None) -> None:
    """A model that starts from an ``earlier`` one has learned from that one's photos too."""
    marks = {_mark(digest) for digest in digests} | load_digests(earlier)
    replace_file(run / _DIGESTS, (f"{mark}\n".encode() for mark in sorted(marks)))


def load_digests(model: Path | None) -> set[str]:
    """Empty for a model file away from its run."""
    if model is None or not (path := model.with_name(_DIGESTS)).is_file():
        return set()
    return set(path.read_text("ascii", "replace").split())


def is_among(photo: File, digests: set[str]) -> bool:
    if isinstance(photo, CachedPhoto):
        return _mark(photo.cached.digest) in digests
    return _mark(hashlib.sha256(read_photo_bytes(photo)).digest()) in digests


def names_beside(results: Any) -> list[str]:
    """The list that ``predict`` left in a folder of results, or above one of its files."""
    if isinstance(results, str | os.PathLike):
        for folder in (Path(results), *Path(results).parents[:2]):
            with suppress(OSError, ValueError, TypeError):
                return list(map(str, json.loads((folder / NAMES).read_bytes())))
    return []


def _mark(digest: bytes) -> str:
    return digest[:8].hex()
