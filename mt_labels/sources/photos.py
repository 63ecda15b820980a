"""Photos to run a model on, whether or not they have labels."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from mt_labels.cache import is_cache
from mt_labels.dataset import Dataset
from mt_labels.errors import Problem
from mt_labels.formats.discovery.benchmarks import BENCHMARKS
from mt_labels.frames import no_photo
from mt_labels.io.files import PHOTO_SUFFIXES, named_files
from mt_labels.names import LABEL_SUFFIXES
from mt_labels.sample import Sample

from .options import Reading, Source
from .read import read_dataset


def read_photos(source: Source, reading: Reading) -> Dataset:
    """A sample with no instances for each photo.

    Photos, folders and zips give all that they hold. Any other source, and a folder along with an
    option that only labels can answer, gives the photos that it labels.
    """
    given: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    about_labels = any(
        reading.get(key) for key in reading.keys() - {"only", "encoding", "skip_bad", "unit"}
    )
    if not about_labels and all(map(_holds_photos, given)):
        files = named_files(given, PHOTO_SUFFIXES, "photos")
        return read_dataset(
            [Sample(name, [], image_path=f) for name, f in files.items()], **reading
        )
    data = read_dataset(source, **reading)
    samples = [
        replace(s.select([]), characters=None, label_path=None) for s in data if s.image_path
    ]
    return replace(data, samples=samples, problems=[*data.problems, *_missing(data)])


def _holds_photos(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike) or is_cache(source):
        return False
    path = Path(source)
    benchmark = os.fspath(source).lower() in BENCHMARKS and not path.exists()
    return not benchmark and (path.is_dir() or path.suffix.lower() not in LABEL_SUFFIXES)


def _missing(samples: Iterable[Sample]) -> list[Problem]:
    return [
        Problem(s.label_path or s.name, no_photo(s), photo=s.name, split=s.split)
        for s in samples
        if s.image_path is None
    ]
