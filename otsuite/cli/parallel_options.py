"""The options of every command that can run jobs in parallel."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
lazy import logging

from learners import parallel
from learners.errors import SettingError
from learners.settings import Options, setting


@dataclass(frozen=True, kw_only=True)
class ParallelOptions(Options):
    """The arguments of `learners.parallel.using`."""

    jobs: int = setting(
        1, "The cores to use; -1 for all. Results do not depend on it.", at_least=-1
    )
    scheduler: str | None = setting(None, "The address of a Dask scheduler to send the work to.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.jobs == 0:
            raise SettingError("jobs must be at least 1, or -1 for all cores.")

    @contextmanager
    def use_workers(self) -> Iterator[None]:
        """Inside the block, send parallel jobs to the selected cores or Dask scheduler."""
        with ExitStack() as stack:
            if self.scheduler:  # Dask logs a traceback for each failure that it also raises
                logging.disable()
                stack.callback(logging.disable, logging.NOTSET)
            stack.enter_context(parallel.using(self.jobs, self.scheduler))
            yield
