"""Running jobs on a Dask cluster, and detecting the loss of its workers or scheduler.

Joblib's Dask backend is not used: it never returns if the scheduler fails a task.
"""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import batched
from typing import Any

lazy from distributed import Client

from learners.errors import WorkerError
from otio import InputError
from otio.text import format_option

TIMEOUT_SECONDS = 10.0
"""The maximum wait for a connection, and for a worker while the cluster has none."""

_RESPONSE_TIMEOUT_SECONDS = 60.0
_POLL_INTERVAL_SECONDS = 0.5
_BATCHES_PER_THREAD = 32


@contextmanager
def connect_to_cluster(address: str) -> Iterator[Client]:
    """Yield a client of the scheduler at `address`."""
    try:
        client = Client(address, timeout=TIMEOUT_SECONDS, set_as_default=False)
    except ImportError:
        raise InputError("A cluster needs Dask. Install otsuite with its 'dask' extra.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler: {error}", address) from None
    try:
        yield client
    finally:
        with suppress(OSError):  # the scheduler is already lost
            client.close()


def map_on_cluster[Item, Value](
    client: Client, job: Callable[[Item], Value], items: Sequence[Item]
) -> Generator[Value]:
    """Yield `job(item)` for each item, in order. Dask reruns the tasks of a lost worker.

    Raises:
        WorkerError: The scheduler is lost, has no worker, or cannot complete a task.
    """
    with _translate_cluster_errors():
        batch_size = max(1, len(items) // (_BATCHES_PER_THREAD * _wait_for_threads(client)))
        futures = [
            client.submit(partial(_run_batch, job, batch), pure=False)
            for batch in batched(items, batch_size, strict=False)
        ]
    for future in futures:
        with _translate_cluster_errors():
            outcome = _wait_for_result(client, future)
        if isinstance(outcome, Exception):
            raise outcome
        yield from outcome


def _run_batch[Item, Value](
    job: Callable[[Item], Value], items: Sequence[Item]
) -> list[Value] | Exception:
    """Return the job's own exception, which distinguishes it from a failure of the cluster."""
    try:
        return [job(item) for item in items]
    except Exception as error:
        return error


def _wait_for_result(client: Client, future: Any) -> Any:
    while True:
        with suppress(TimeoutError):
            return future.result(timeout=_POLL_INTERVAL_SECONDS)
        _wait_for_threads(client)


def _wait_for_threads(client: Client) -> int:
    """Return the number of worker threads, as soon as it is positive."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        if client.status != "running":
            raise ConnectionError
        threads_by_worker = client.nthreads(callback_timeout=_RESPONSE_TIMEOUT_SECONDS)
        if thread_count := sum(threads_by_worker.values()):
            return int(thread_count)
        if time.monotonic() > deadline:
            raise WorkerError(
                f"The Dask scheduler has had no worker for {TIMEOUT_SECONDS:g} seconds. "
                f"Start one with `dask worker`, or omit {format_option('scheduler')}."
            )
        time.sleep(_POLL_INTERVAL_SECONDS)


@contextmanager
def _translate_cluster_errors() -> Iterator[None]:
    try:
        yield
    except WorkerError, MemoryError:
        raise
    except Exception as error:  # Dask's errors have no common base class
        if isinstance(error, OSError) or "scheduler-connection-lost" in str(error):
            raise WorkerError("The connection to the Dask scheduler was lost.") from error
        reason = str(error).strip().partition("\n")[0]
        raise WorkerError(f"The Dask cluster failed: {type(error).__name__}: {reason}") from error
