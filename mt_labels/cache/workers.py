"""Running jobs in local processes or on a Dask cluster, a few at a time.

The local workers are fresh interpreters that import only this package. ``multiprocessing`` would
either run the caller's script again or fork it, with its threads and all its labels.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Future,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from queue import SimpleQueue

from ..arrays import Floats, Ints
from ..errors import CacheError
from ..geometry.ragged import pack
from ..sample import OnDemand
from .job import Job, Result, run_job

Runner = Callable[[Iterable[tuple[int, Job]]], Iterator[tuple[int, Result]]]
"""Takes numbered jobs, and gives their results as they finish."""

_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]\n"
    "from mt_labels.cache.workers import serve; serve()"
)
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
_RESUME = "Run the same command again to resume."


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_runner(processes: int) -> Iterator[Runner]:
    if processes == 1:
        yield lambda jobs: ((number, run_job(job)) for number, job in jobs)
        return
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def ask(job: Job) -> Result:
        message, worker = _pickled(job), idle.get()
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(message)
            worker.stdin.flush()
            answer = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise CacheError(
                f"a worker process died on the photos from {job.samples[0].name} on. "
                f"If memory ran out, give fewer --workers. {_RESUME}"
            ) from None
        finally:
            idle.put(worker)
        if isinstance(answer, Exception):
            raise answer
        return answer

    with ThreadPoolExecutor(processes) as pool, ExitStack() as stack:
        for _ in range(processes):
            idle.put(stack.enter_context(_worker()))
        yield lambda jobs: _in_turn(jobs, lambda job: pool.submit(ask, job), lambda: processes + 1)


@contextmanager
def cluster_runner(address: str) -> Iterator[Runner]:
    from distributed import Client, KilledWorker
    from distributed.comm.core import CommClosedError

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CacheError(f"cannot reach a Dask scheduler at {address} ({error})") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=120)
        except TimeoutError:
            raise CacheError(f"the Dask scheduler at {address} has no workers") from None
        pool = client.get_executor(pure=False)

        def window() -> int:
            return 2 * sum(client.nthreads().values()) + 1

        try:
            yield lambda jobs: _in_turn(
                jobs, lambda job: pool.submit(_run_pickled, _pickled(job)), window
            )
        except KilledWorker:
            raise CacheError(f"Dask workers keep dying on the same photos. {_RESUME}") from None
        except (CancelledError, CommClosedError):
            raise CacheError(f"lost the Dask scheduler at {address}. {_RESUME}") from None
        except ImportError as error:
            raise CacheError(f"install this mt-labels on every Dask worker ({error})") from None
        finally:
            pool.shutdown(wait=False)


def serve() -> None:
    """A worker's life: answer the jobs on stdin, and die the moment that the parent does."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    jobs: SimpleQueue[Job] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        answer: Result | Exception
        try:
            answer = run_job(jobs.get())
        except Exception as error:
            error.add_note(traceback.format_exc())
            answer = error
        pickle.dump(answer, answers)
        answers.flush()


def _pickled(job: Job) -> bytes:
    """With the polygons packed: one array each would make this process the bottleneck."""
    samples = []
    for sample in job.samples:
        found = sample.characters
        found = found and replace(found, polygons=_packed(found.polygons))
        samples.append(replace(sample, polygons=_packed(sample.polygons), characters=found))
    return pickle.dumps(replace(job, samples=samples))


def _packed(polygons: Sequence[Floats]) -> Sequence[Floats]:
    return OnDemand(len(polygons), partial(_polygon, *pack(polygons)))


def _polygon(points: Floats, offsets: Ints, index: int) -> Floats:
    return points[offsets[index] : offsets[index + 1]]


def _run_pickled(job: bytes) -> Result:
    """Dask would otherwise search every polygon of a job for futures."""
    return run_job(pickle.loads(job))


@contextmanager
def _worker() -> Iterator["subprocess.Popen[bytes]"]:
    line, pipe = [sys.executable, "-Pc", _START, *map(str, sys.path)], subprocess.PIPE
    environment = {**os.environ, **_ONE_THREAD}
    with subprocess.Popen(line, stdin=pipe, stdout=pipe, env=environment) as worker:
        assert worker.stdin
        try:
            yield worker
        finally:
            worker.kill()
            # Left to Popen, an unsent job's broken pipe would replace the error under way.
            with suppress(BrokenPipeError):
                worker.stdin.close()


def _in_turn(
    jobs: Iterable[tuple[int, Job]],
    submit: Callable[[Job], "Future[Result]"],
    window: Callable[[], int],
) -> Iterator[tuple[int, Result]]:
    """Only ``window()`` jobs exist at once, so that memory does not grow with the photos."""
    running: dict[Future[Result], int] = {}
    for number, job in jobs:
        running[submit(job)] = number
        if len(running) >= window():
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    for future in as_completed(running):
        yield running[future], future.result()
