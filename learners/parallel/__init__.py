"""A parallel map over files, seeds, folds or languages, on local workers or a Dask cluster."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import Context, ContextVar, copy_context
from functools import partial
from typing import Any

lazy from joblib import effective_n_jobs

from learners.progress import is_compile_event, mute_progress, report_progress, watching
from otio.text import use_shell_options, uses_shell_options
lazy from learners.parallel.cluster import connect_to_cluster, map_on_cluster
lazy from learners.parallel.workers import map_on_workers

_MAX_THREADS = 4
"""More threads would contend for the GIL between kernel calls, so processes are used."""

_worker_count: ContextVar[int] = ContextVar("worker_count", default=1)
_job_count: ContextVar[int] = ContextVar("job_count", default=1)
_dask_client: ContextVar[Any] = ContextVar("dask_client", default=None)


@contextmanager
def using(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the work inside the block in parallel. Results do not depend on the worker count.

    Args:
        jobs: The number of local workers, or -1 for one per core. None keeps the current number,
            which is 1 by default.
        scheduler: The address of a Dask scheduler to use in place of local workers.

    Example:
        >>> import learners, otio
        >>> with using(jobs=2):
        ...     runs = learners.repeat("gla", otio.read("sample_tableaux/deletion.txt"), 2, seed=1)
        >>> len(runs.results)
        2
    """
    with ExitStack() as stack:
        if scheduler:
            client = stack.enter_context(connect_to_cluster(scheduler))
            stack.enter_context(_dask_client.set(client))
            jobs = -1
        stack.enter_context(_worker_count.set(jobs or _worker_count.get()))
        yield


def get_job_count() -> int:
    """Return the total number of jobs of the enclosing `map_jobs` calls; 1 outside any."""
    return _job_count.get()


def map_jobs[Item, Value](
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    task: str,
    jobs: int | None = None,
    compiled: bool = False,
) -> list[Value]:
    """Return `[function(item) for item in items]`, computed in parallel.

    Args:
        function: The job. It must be picklable, as must the items and its return values.
        items: The argument of each job.
        task: The task name for progress reports, which count completed jobs.
        jobs: The number of workers; by default the one set by `using`.
        compiled: Whether `function` runs mostly in kernels that release the GIL. It can then use
            threads, which start faster than processes.
    """
    arguments = list(items)
    cancelled = threading.Event()
    outputs = _start_jobs(function, arguments, jobs or _worker_count.get(), compiled, cancelled)
    values: list[Value] = []
    try:
        report_progress(task, 0, len(arguments))
        for value in outputs:
            values.append(value)
            report_progress(task, len(values), len(arguments))
    finally:
        cancelled.set()
        outputs.close()
    return values


def _start_jobs[Item, Value](
    function: Callable[[Item], Value],
    items: list[Item],
    worker_count: int,
    compiled: bool,
    cancelled: threading.Event,
) -> Generator[Value]:
    """Select a backend, and return a generator of the jobs' values in the order of `items`."""
    if len(items) <= 1:  # a single job may run in parallel and report progress itself
        return (function(item) for item in items)
    job_count = get_job_count() * len(items)
    job = partial(_run_job, function, uses_shell_options(), job_count)
    if worker_count == 1:
        return (_run_muted(job, item) for item in items)
    if client := _dask_client.get():
        return map_on_cluster(client, job, items)
    use_threads = compiled and effective_n_jobs(worker_count) <= _MAX_THREADS
    if use_threads:
        job = partial(_run_thread_job, job, copy_context(), cancelled)
    else:  # joblib runs the jobs in the caller's thread if only one core is available
        job = partial(_run_muted, job)
    return map_on_workers(job, items, worker_count, use_threads=use_threads)


def _run_job[Item, Value](
    function: Callable[[Item], Value], shell_options: bool, job_count: int, item: Item
) -> Value:
    """Call `function(item)` without nested parallelism.

    Workers do not inherit context variables, so `shell_options` and `job_count` are passed in.
    """
    with using(1), use_shell_options(shell_options), _job_count.set(job_count):
        return function(item)


def _run_muted[Item, Value](job: Callable[[Item], Value], item: Item) -> Value:
    """Call `job(item)` without its progress reports, since `map_jobs` counts whole jobs."""
    with mute_progress():
        return job(item)


def _run_thread_job[Item, Value](
    job: Callable[[Item], Value],
    caller_context: Context,
    cancelled: threading.Event,
    item: Item,
) -> Value:
    """Call `job(item)` in a worker thread.

    A thread cannot be killed, so its next progress report raises once `cancelled` is set.
    """

    def handle_progress(task: str, completed: int, total: int | None) -> None:
        if cancelled.is_set():
            raise KeyboardInterrupt
        if is_compile_event(task):
            caller_context.copy().run(report_progress, task, completed, total)

    with watching(handle_progress):
        return job(item)
