"""Which photo of one set is a photo of another, where the two were labelled apart."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from mt_labels.errors import InputError
from mt_labels.pairing import NameIndex, same_side
from mt_labels.phrases import some
from mt_labels.sample import Sample


class PhotoFinder:
    """Finds a sample's photo among others: by its very file, and else by its name."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples, self.names = samples, NameIndex.of(samples)
        self._by_file = defaultdict(list)
        for row, sample in enumerate(samples):
            if sample.image_path is not None:
                self._by_file[_file(sample)].append(row)

    def find(self, sample: Sample, *, proven: bool = False) -> list[int]:
        """The rows of the sample's photo. There are several if the set lists one file twice.

        A namesake counts unless its picture differs or it is across the line to the test split.
        With ``proven``, it counts only if its picture is known to be the same.
        """
        if sample.image_path is not None and (rows := self._by_file.get(_file(sample))):
            return rows
        named = self.names.find_path(sample.name)
        verdicts = {row: _same_picture(sample, self.samples[row]) for row in named}
        rows = [row for row in named if verdicts[row]]
        if not rows and not proven:
            unknown = (row for row in named if verdicts[row] is None)
            rows = [row for row in unknown if same_side(sample.split, self.samples[row].split)]
        if len(rows) > 1:
            rows = [row for row in rows if self.samples[row].split == sample.split] or rows
        if len(rows) > 1 and not all(verdicts[row] for row in rows):
            raise InputError(
                f"{sample.name} of {sample.label_path or 'the other set'} could be "
                f"{some(map(self.names.full_name, rows))}; put those labels beside their photos, "
                "or into a folder that is named for their split"
            )
        return rows


def still_unlabelled(paths: Iterable[str], samples: Sequence[Sample]) -> list[str]:
    """Those of the photos that none of the samples labels."""
    listed = list(dict.fromkeys(paths))
    used = {_file(sample) for sample in samples if sample.image_path} if listed else set()
    return [path for path in listed if os.path.realpath(path) not in used]


def _file(sample: Sample) -> str:
    return os.path.realpath(str(sample.image_path))


def _same_picture(one: Sample, other: Sample) -> bool | None:
    """None where a photo is missing or cannot be read."""
    if one.image_path is None or other.image_path is None:
        return None
    from mt_labels.copies import look_alike

    try:
        return look_alike(one.image_path, other.image_path)
    except InputError:
        return None
