"""Work that needs the models, on all cores."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TypeVar

from mt_labels.inference.detector import Detector
from mt_labels.runtime.pool import core_count, map_in_processes

from .models import ModelFiles
from .reader import Ocr

Job = TypeVar("Job")
Answer = TypeVar("Answer")
_JOBS_A_WORKER = 4
"""Starting a worker takes about as long as reading so many photos."""


def map_with_models(
    work: Callable[[Ocr, Detector | None, Job], Answer],
    jobs: Sequence[Job],
    ocr: Ocr,
    detector: Detector | None,
    workers: int | None,
) -> Iterator[Answer]:
    """Each worker loads the models once, and runs them on one thread."""
    # A detector of torch's uses all cores by itself, or a GPU.
    processes = 1 if detector else min(workers or core_count(), len(jobs) // _JOBS_A_WORKER)
    each = partial(_in_worker, work, ocr.files) if processes > 1 else partial(work, ocr, detector)
    return map_in_processes(each, jobs, processes)


def _in_worker(work: Callable[[Ocr, None, Job], Answer], files: ModelFiles, job: Job) -> Answer:
    return work(_loaded(files), None, job)


@cache
def _loaded(files: ModelFiles) -> Ocr:
    return Ocr(files, threads=1)
