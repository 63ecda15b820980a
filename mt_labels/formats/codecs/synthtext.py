"""SynthText's ``gt.mat``. With 858,750 photos, each sample is made only when it is asked for."""

from collections.abc import Iterator

import numpy as np

from mt_labels.arrays import Array, Floats
from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Record, check_range, each_file, true_characters
from mt_labels.limits import MAX_COORDINATE, MAX_INSTANCES
from mt_labels.sample import OnDemand, Sample

from .matlab import is_matlab, load_matlab

_VARIABLES = ("imnames", "wordBB", "charBB", "txt")
_COLLAPSED_AREA = 0.25


class _Photo(Record):
    words: Array
    letters: Array
    text: str

    def sample(self) -> Sample:
        texts = self.text.split()
        boxes = _quads(self.letters)
        (ax, ay), (bx, by) = (boxes[:, 2] - boxes[:, 0]).T, (boxes[:, 3] - boxes[:, 1]).T
        collapsed = np.abs(ax * by - ay * bx) / 2 < _COLLAPSED_AREA
        owners = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        letters = OnDemand(len(boxes), boxes.__getitem__)
        return Sample(
            self.name,
            list(_quads(self.words)),
            texts,
            characters=true_characters(letters, list("".join(texts)), owners, collapsed),
            lines=[self.line or 0] * len(texts),
            **self.about_photo(),
        )


def read(file: LabelFile) -> Iterator[Record]:
    variables = load_matlab(file, *_VARIABLES)
    columns = [variables.pop(name).ravel() for name in _VARIABLES]
    for number, (name, words, letters, blocks) in enumerate(zip(*columns, strict=True), 1):
        record = _Photo(file)
        with record.at(number):
            record.name_photo(name.item(0))
            texts = " ".join(blocks.ravel().tolist()).split()
            record.words, record.letters, record.text = words, letters, " ".join(texts)
            _check(words, len(texts), "words")
            _check(letters, len(record.text) - max(len(texts) - 1, 0), "characters")
        yield record


def _check(boxes: Array, count: int, what: str) -> None:
    if boxes.size != 8 * count or (count and boxes.shape[:2] != (2, 4)):
        raise Unreadable(f"the text has {count} {what}, but their boxes have shape {boxes.shape}")
    if count > MAX_INSTANCES:
        raise Unreadable(f"over the limit of {MAX_INSTANCES:,} instances a photo")
    if count and not np.abs(boxes).max() <= MAX_COORDINATE:
        check_range(boxes.ravel().tolist())


def _quads(boxes: Array) -> Floats:
    """(N, 4, 2) from (2, 4, N), or from (2, 4), which is how MATLAB keeps a single box."""
    return np.array(boxes.reshape(2, 4, boxes.size // 8).T, np.float64, order="C")


FORMAT = Format(lambda file: is_matlab(file, *_VARIABLES), each_file(read), benchmark="synthtext")
