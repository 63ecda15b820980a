"""Labels from the pretrained models, for photos that have none and outlines that have no text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from mt_labels.arrays import Image
from mt_labels.classes import is_plain
from mt_labels.convert import Written, source_files
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError, LabelError, Problem
from mt_labels.formats.registry import format_name
from mt_labels.formats.write.writing import write_labels
from mt_labels.inference.detector import Detector
from mt_labels.inference.ocr import Ocr, load_ocr
from mt_labels.io.files import Packed, StrPath
from mt_labels.io.output import output_folder
from mt_labels.label_jobs import read_all
from mt_labels.parts import are_parts
from mt_labels.runtime.progress import Progress, tracked
from mt_labels.sample import Sample
from mt_labels.sample_files import photo_problem
from mt_labels.sources import Reading, Source
from mt_labels.sources.options import sources_around
from mt_labels.sources.partly_labelled import read_partly_labelled
from mt_labels.turned import start_attribute


@dataclass(frozen=True, eq=False, repr=False)
class Labelled(Written):
    """What was written, and how much of it the model made."""

    photos_labelled: int = 0
    found: int = 0
    """Words or lines that were found and read in those photos."""
    unread: int = 0
    """Places in them with text that cannot be read. They are ignored regions."""
    texts_filled: int = 0
    """Outlines of the source that got a text."""
    texts_missing: int = 0
    """Outlines of the source that cannot be read, and stay as they were."""


def label_dataset(
    source: Source,
    out: StrPath,
    to: str = "coco",
    *,
    ocr: Ocr | None = None,
    detector: Detector | None = None,
    fill_empty: bool = False,
    copy_photos: bool | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Labelled:
    """Write a source's labels into ``out``, with what is missing filled in by a model.

    After a stop, the same call goes on where that one was. Photos that cannot be read are raised
    as a `LabelError` once the others are written, unless ``skip_bad`` is set.

    Args:
        source: Photos, PDFs, folders or zips of them, or any source of labels.
        ocr: By default, what `load_ocr` gives.
        detector: Your own model, to find the outlines.
        fill_empty: Also label the photos whose record says that they have no text.
        copy_photos: As in `write_dataset`, but by default those in a zip or a PDF are copied too.
        reading: As in `read_dataset`. Its ``unit`` also says whether to find words or lines.
    """
    to, unit = format_name(to, writing=True), reading.get("unit", "word")
    data, blank = read_partly_labelled(source, reading)
    wanted, notes = _missing(data, blank, fill_empty)
    ocr = ocr or load_ocr()
    own = detector.identity() if detector else unit
    places = sources_around(source, out)
    if Path(out).resolve() in places:
        raise InputError(f"{out} is the source itself; choose another --out")
    with output_folder(
        out,
        "label",
        overwrite=overwrite,
        sources=source_files(data),
        made_from=places,
        job=own and f"{ocr.identity} {own}",
    ) as draft:
        samples, problems, counts = list(data), list[Problem](), Counter[str]()
        answers = read_all(data, wanted, draft, ocr, detector, unit, workers)
        for index, answer in tracked(answers, len(wanted), progress):
            sample, rows = samples[index], wanted[index]
            if isinstance(answer, str):
                problems.append(photo_problem(sample, answer))
            elif rows is None:
                samples[index] = _labelled(sample, answer, counts)
            else:
                samples[index] = _filled(sample, rows, answer, counts)
        lost = {i for i, rows in wanted.items() if rows is None and samples[i].scores is None}
        kept = [sample for i, sample in enumerate(samples) if i not in lost or not blank[i]]
        if not kept:
            raise LabelError([*data.problems, *problems], "No photo could be read.")
        done = replace(data, samples=_in_the_one_class(kept), notes=[*data.notes, *notes])
        # Labels cannot point into a zip, a cache or a PDF.
        if copy_photos is None and any(isinstance(sample.image_path, Packed) for sample in kept):
            copy_photos = True
        losses = write_labels(done, draft, to, copy_photos=copy_photos)
    if not reading.get("skip_bad") and (failed := [*data.problems, *problems]):
        raise LabelError(failed, "These photos got nothing; the others were written.")
    written = Written.of(replace(done, problems=[*data.problems, *problems]), out, to, losses)
    return Labelled(**vars(written), **cast(Any, counts))


def model_labels(name: str, image: Image, ocr: Ocr) -> Sample:
    """The words of one upright photo."""
    answer = {**ocr.read(image).to_dict(), "size": image.shape[:2], "orientation": None}
    return _labelled(Sample(name, []), answer, Counter())


def _missing(
    data: Dataset, blank: Sequence[bool], fill_empty: bool
) -> tuple[dict[int, list[int] | None], list[str]]:
    """By photo, the rows that lack a text, or None if all is missing; and notes on what is left."""
    written = {c for s in data for c, text in zip(s.classes, s.texts, strict=True) if text.strip()}
    wanted: dict[int, list[int] | None] = {}
    left = Counter[str]()
    for index, sample in enumerate(data):
        if not sample.polygons:
            if blank[index] or fill_empty:
                wanted[index] = None
            else:
                left["photos labelled as having no text, kept so unless you give --fill-empty"] += 1
        rows, parts = [], are_parts(sample)
        for row in np.flatnonzero(~sample.ignore).tolist():
            if sample.texts[row].strip():
                continue
            name = sample.classes[row]
            if parts[row]:
                left["parts of instances, which do not show their whole text, not read"] += 1
            elif written and not (data.classes_chosen or name in written or is_plain(name)):
                left[f"outlines of {name}, a class with no texts, not read without --classes"] += 1
            else:
                rows.append(row)
        if rows:
            wanted[index] = rows
    return wanted, [f"{what}: {count:,}" for what, count in left.items()]


def _labelled(photo: Sample, answer: Mapping[str, Any], counts: Counter[str]) -> Sample:
    texts, unread = answer["texts"], len(answer["unread"])
    outlines = [np.round(outline, 1) for outline in answer["polygons"] + answer["unread"]]
    read = zip(outlines, texts, strict=False)
    starts = [start_attribute(o, o[0], text, answer["orientation"]) for o, text in read]
    counts.update(photos_labelled=1, found=len(texts), unread=unread)
    return replace(
        photo,
        polygons=outlines,
        texts=texts + [""] * unread,
        ignore=np.arange(len(outlines)) >= len(texts),
        scores=np.round(answer["scores"] + [0.0] * unread, 4),
        model_labelled=np.ones(len(outlines), bool),
        attributes=[*starts, *[{}] * unread],
        size=tuple(answer["size"]),
        upright=True,
        orientation=answer["orientation"],
    )


def _filled(
    sample: Sample, rows: Sequence[int], answer: Mapping[str, Any], counts: Counter[str]
) -> Sample:
    """The outlines stay exactly as they were drawn."""
    texts, attributes = list(sample.texts), list(sample.attributes)
    scores = np.ones(len(texts)) if sample.scores is None else sample.scores.copy()
    by_model = sample.model_labelled.copy()
    read = zip(rows, answer["polygons"], answer["texts"], answer["scores"], strict=True)
    filled = [each for each in read if each[2]]
    orientation = answer["orientation"]
    for row, outline, text, score in filled:
        made = {} if by_model[row] else {"model_made": "text"}
        start = start_attribute(sample.polygons[row], np.array(outline[0]), text, orientation)
        attributes[row] = {**attributes[row], **made, **start}
        texts[row], scores[row], by_model[row] = text, min(scores[row], round(score, 4)), True
    counts.update(texts_filled=len(filled), texts_missing=len(rows) - len(filled))
    if not filled:
        return sample
    return replace(
        sample, texts=texts, attributes=attributes, scores=scores, model_labelled=by_model
    )


def _in_the_one_class(samples: list[Sample]) -> list[Sample]:
    """In a set whose labels all have one class, what the model has added gets it too."""
    classes = {name for sample in samples for name in sample.classes}
    if len(classes) != 2 or "" not in classes:
        return samples
    [name] = classes - {""}
    return [
        replace(s, classes=[name] * len(s.polygons))
        if not any(s.classes) and s.model_labelled.all()
        else s
        for s in samples
    ]
