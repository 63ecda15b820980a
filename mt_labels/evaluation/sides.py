"""The truth and the detections, each read as scoring needs it."""

from contextlib import suppress
from dataclasses import replace

from mt_labels.classes import choose_classes, require_text
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError, LabelError
from mt_labels.names import split_named
from mt_labels.sample import Sample
from mt_labels.sources import Reading, Source, read_dataset

_REMEDY = "Fix these: a score that leaves out their photos would be wrong."


def read_truth(source: Source, reading: Reading) -> Dataset:
    try:
        truth = read_dataset(source, **reading)
    except LabelError as error:
        raise LabelError(error.problems, _REMEDY) from None
    require_text(truth)
    return truth


def read_detections(
    source: Source, format: str | None, truth: Dataset, reading: Reading
) -> list[Sample]:
    encoding, split = reading.get("encoding", "utf-8-sig"), reading.get("split")
    try:
        found = read_dataset(
            source,
            format,
            encoding=encoding,
            unit=reading.get("unit", "word"),
            detections=True,
            truth=truth,
        )
    except LabelError as error:
        raise LabelError(error.problems, _REMEDY) from None
    if classes := reading.get("classes"):
        with suppress(InputError):  # A detector may well call its one class something else.
            found = choose_classes(found, classes)
    if split is None:
        return list(found)
    split = split_named(split) or split
    if len({sample.split for sample in found}) > 1:
        return [sample for sample in found if sample.split in (split, None)]
    return [replace(sample, split=split) for sample in found]
