"""Running jobs on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError

from mt_labels.errors import CacheError
from mt_labels.runtime.pool import Answer, Job, as_finished

_RESUME = "Run the same command again to resume."


def map_on_cluster(
    work: Callable[[Job], Answer], jobs: Iterable[Job], address: str
) -> Iterator[Answer]:
    """The answers as they finish. A dead worker's job goes to another."""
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
            yield from as_finished(pool, work, jobs, window)
        except KilledWorker:
            raise CacheError(f"Dask workers keep dying on the same photos. {_RESUME}") from None
        except (CancelledError, CommClosedError):
            raise CacheError(f"lost the Dask scheduler at {address}. {_RESUME}") from None
        except ImportError as error:
            raise CacheError(f"install this mt-labels on every Dask worker ({error})") from None
        finally:
            pool.shutdown(wait=False)
