"""Reading many photos on all cores, with each result kept for a run that resumes this one."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from mt_labels.arrays import Floats
from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.frames import check_size
from mt_labels.inference.detector import Detector
from mt_labels.inference.ocr import Ocr, Texts
from mt_labels.inference.ocr.workers import map_with_models
from mt_labels.io.files import File
from mt_labels.io.header import read_header
from mt_labels.io.images import read_image, read_photo_bytes
from mt_labels.io.output import Draft
from mt_labels.io.pdf import PdfPage
from mt_labels.sample_files import photo_of


@dataclass(frozen=True)
class _Job:
    index: int
    key: str
    photo: File
    upright: bool
    outlines: Sequence[Floats] | None
    """Those to read, or None to find them too."""


def read_all(
    data: Dataset,
    wanted: Mapping[int, list[int] | None],
    draft: Draft,
    ocr: Ocr,
    detector: Detector | None,
    unit: str,
    workers: int | None,
) -> Iterator[tuple[int, Any]]:
    """Each photo's index with what was read in it, or else a message; remembered ones first.

    ``wanted`` has the rows to read in each, or None where the outlines must be found too.
    """
    done, jobs = draft.remembered(), []
    digest = lru_cache(1)(lambda file: hashlib.sha256(read_photo_bytes(file)).hexdigest())
    for index, rows in wanted.items():
        sample = data[index]
        try:
            photo = photo_of(sample)
            upright = rows is None or sample.upright
            outlines = None if rows is None else [sample.polygons[row] for row in rows]
            if outlines and sample.size:
                check_size(sample, read_header(photo).size(upright))
            page = (photo.document, photo.number) if isinstance(photo, PdfPage) else (photo, 0)
            asked = hashlib.sha256(repr([o.tolist() for o in outlines or ()]).encode()).hexdigest()
            key = f"{digest(page[0])} {page[1]} {upright} {asked[:16]}"
        except InputError as error:
            yield index, str(error)
            continue
        if key in done:
            yield index, done[key]
        else:
            jobs.append(_Job(index, key, photo, upright, outlines))
    for job, answer in map_with_models(partial(_read, unit), jobs, ocr, detector, workers):
        if not isinstance(answer, str):
            draft.remember(job.key, answer)
        yield job.index, answer


def _read(unit: str, ocr: Ocr, detector: Detector | None, job: _Job) -> tuple[_Job, Any]:
    try:
        image = read_image(job.photo, upright=job.upright)
        orientation = 1 if isinstance(job.photo, PdfPage) else read_header(job.photo).orientation
        if job.outlines is not None:
            found = ocr.transcribe(image, job.outlines)
        elif detector is None:
            found = ocr.read(image, unit)
        else:
            found = _unread_apart(ocr.transcribe(image, detector.detect(image).polygons))
    except InputError as error:
        return job, str(error)
    return job, {**found.to_dict(), "size": image.shape[:2], "orientation": orientation}


def _unread_apart(found: Texts) -> Texts:
    rows = [row for row, text in enumerate(found.texts) if text]
    unread = [
        outline for outline, text in zip(found.polygons, found.texts, strict=True) if not text
    ]
    polygons, texts = [found.polygons[row] for row in rows], list(filter(None, found.texts))
    return Texts(polygons, texts, found.scores[rows], unread)
