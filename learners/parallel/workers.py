"""Running jobs in local worker threads or processes, none of which outlives its parent."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
lazy import multiprocessing
lazy from concurrent.futures import BrokenExecutor

lazy from joblib import Parallel, delayed
lazy from joblib.externals.loky.backend.resource_tracker import ensure_running

from learners.errors import WorkerError
from otio.text import format_option

_POLL_INTERVAL_SECONDS = 0.5


def map_on_workers[Item, Value](
    job: Callable[[Item], Value], items: Sequence[Item], worker_count: int, *, use_threads: bool
) -> Generator[Value]:
    """Yield `job(item)` for each item, in order. Closing the generator kills busy processes."""
    tasks = map(delayed(job), items)
    values = None
    try:
        if use_threads:
            values = Parallel(worker_count, "threading", return_as="generator")(tasks)
        else:
            pool = Parallel(
                worker_count,
                return_as="generator",
                initializer=_initialize_worker,
                initargs=(os.getpid(),),
            )
            with _block_sigint():
                values = pool(tasks)
        for value in values:  # noqa: UP028 (`yield from` would close `values` outside the warning filter)
            yield value
    except BrokenExecutor as error:
        raise WorkerError(
            "A worker process terminated unexpectedly, possibly for lack of memory. "
            f"Use a smaller {format_option('jobs')}."
        ) from error
    finally:
        if values is not None:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of cancelled tasks
                values.close()


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Workers inherit the signal mask, so Ctrl-C cannot interrupt their start-up."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    ensure_running()  # starting loky's resource tracker would unblock SIGINT
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker(parent_pid: int) -> None:
    """Leave Ctrl-C to the parent process, and exit if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()


def _exit_with_parent(parent_pid: int) -> None:
    if os.name == "nt" and (parent := multiprocessing.parent_process()):
        parent.join()  # Windows does not reparent orphans
    else:
        while os.getppid() == parent_pid:
            time.sleep(_POLL_INTERVAL_SECONDS)
    os._exit(1)
