"""Work on all cores, in threads or in processes."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from contextlib import contextmanager
from typing import Any, TypeVar

from mt_labels.errors import WorkerError

Job = TypeVar("Job")
Answer = TypeVar("Answer")
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
_MOST_THREADS = 8


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    work: Callable[[Job], Answer], jobs: Iterable[Job], threads: int | None = None
) -> Iterator[Answer]:
    """``map``, for work that releases the GIL, as decoding a photo does."""
    threads = threads or min(core_count(), _MOST_THREADS)
    if threads == 1:
        yield from map(work, jobs)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, jobs)


@contextmanager
def process_pool(processes: int) -> Iterator[Executor]:
    """Fresh interpreters of one thread each, which die with this process however it ends.

    loky neither forks, with the caller's threads and labels, nor runs the caller's script again.
    """
    from multiprocessing import Pipe

    from loky import ProcessPoolExecutor

    lifeline, held = Pipe(duplex=False)
    pool = ProcessPoolExecutor(processes, initializer=_start, initargs=(lifeline,), env=_ONE_THREAD)
    with lifeline, held:
        try:
            yield pool
        except BrokenExecutor:
            raise WorkerError(
                "a worker process died. If memory ran out, give fewer --workers, and run the "
                "same command again."
            ) from None
        finally:
            pool.shutdown(kill_workers=True)


def map_in_processes(
    work: Callable[[Job], Answer], jobs: Iterable[Job], processes: int
) -> Iterator[Answer]:
    """The answers as they finish, in any order. One process means this one."""
    if processes <= 1:
        yield from map(work, jobs)
        return
    with process_pool(processes) as pool:
        yield from as_finished(pool, work, jobs, lambda: 2 * processes)


def as_finished(
    pool: Executor, work: Callable[[Job], Answer], jobs: Iterable[Job], window: Callable[[], int]
) -> Iterator[Answer]:
    """Only ``window()`` jobs exist at once, so that memory does not grow with their number."""
    running: set[Future[Answer]] = set()
    for job in jobs:
        running.add(pool.submit(work, job))
        if len(running) >= window():
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    yield from (future.result() for future in as_completed(running))


def _start(lifeline: Any) -> None:
    def die_with_parent() -> None:
        try:
            lifeline.recv()  # Nothing is ever sent: this ends when the parent's end closes.
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=die_with_parent, daemon=True).start()
