"""Photos without labels, as samples for a labelling tool."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from mt_labels.io.files import File, ZipMember, is_zip
from mt_labels.names import legal_name
from mt_labels.sample import Sample


def blank_samples(paths: Sequence[str], labelled: Sequence[Sample]) -> list[Sample]:
    """A sample with no instances for each photo, in the split of the labelled photos beside it."""
    splits = defaultdict(set)
    taken = set()
    for sample in labelled if paths else ():
        splits[_folder(sample.image_path)].add(sample.split)
        name = legal_name(sample.name)
        taken |= {(sample.split, name), (sample.split, name.rpartition(".")[0])}
    samples = []
    for path in map(Path, paths):
        beside = splits.get(_folder(path), ())
        split = next(iter(beside)) if len(beside) == 1 else None
        name = next(name for name in map(legal_name, _names(path)) if (split, name) not in taken)
        taken.add((split, name))
        samples.append(Sample(name, [], split=split, image_path=_file(path), upright=True))
    return samples


def _folder(photo: File | None) -> str:
    return os.path.abspath(os.path.dirname(str(photo)))


def _names(photo: Path) -> Iterator[str]:
    """Ever longer names that all end in the photo's stem, by which its labels will find it."""
    yield photo.stem
    folder = os.path.basename(_folder(photo))
    yield f"{folder}/{photo.stem}"
    yield from (f"{folder}-{number}/{photo.stem}" for number in count(2))


def _file(path: Path) -> File:
    archive = None if path.exists() else next((p for p in path.parents if is_zip(str(p))), None)
    return ZipMember(archive, path.relative_to(archive).as_posix()) if archive else path
