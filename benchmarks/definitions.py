"""Time Lamont's three footing typologies, and generation from a definition file.

Times are the least CPU seconds of three runs, from reading the file to the result, and multiples
of Y. `run.py --only definitions` runs these jobs.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

import learners
import otio

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support import definitions

REPETITIONS = 3


class DefinitionJob(NamedTuple):
    """A task that must return `expected_count` for the definition file with `rows`."""

    name: str
    rows: Sequence[Sequence[str]]
    task: Callable[[Path], int]
    expected_count: int
    target_time: float


def count_languages(path: Path, serial: bool) -> int:
    return len(learners.typology(otio.read(path, serial=serial), serial=serial).patterns)


def count_candidates(path: Path) -> int:
    return otio.read(path, max_operations=3).n_candidates


def build_repair_rows() -> list[Sequence[str]]:
    """Return 32 inputs with free deletion and epenthesis, and 10 constraints."""
    onsets = product("ptkm", "ptkn", "sl")
    patterns = ["{C}{C}", "{V}{V}", "{C}$", "^{V}", "{C}{3}", "ə", "{+nas}{-voi}", "{V}{C}+{V}"]
    return [
        *(definitions.make_input("{}a{}{}itʰupkosat".format(*letters)) for letters in onsets),
        definitions.make_class("V", "{+syl}"),
        definitions.make_class("C", "{-syl}"),
        definitions.make_operation(".", "", "Max"),
        definitions.make_operation("", "ə", "Dep"),
        *(definitions.make_constraint(f"*{pattern}", pattern) for pattern in patterns),
    ]


TRADITIONAL, DIRECTIONAL = map(definitions.build_footing_rows, (False, True))
count_serial, count_parallel = (partial(count_languages, serial=flag) for flag in (True, False))
JOBS = [
    DefinitionJob("Traditional footing, serial", TRADITIONAL, count_serial, 265, 2),
    DefinitionJob("Directional footing, serial", DIRECTIONAL, count_serial, 179, 2),
    DefinitionJob("Directional footing, parallel", DIRECTIONAL, count_parallel, 145, 2),
    DefinitionJob("Generating candidates", build_repair_rows(), count_candidates, 106_902, 5),
]


def time_job(job: DefinitionJob, directory: Path) -> tuple[float, int]:
    path, times = definitions.write_definitions(directory, job.rows), []
    for _ in range(REPETITIONS):
        start = time.process_time()
        count = job.task(path)
        times.append(time.process_time() - start)
    return min(times), count


def run_jobs(baseline: float) -> bool:
    """Print the table of `JOBS`, given Y in seconds. Return whether all meet their targets."""
    warnings.simplefilter("ignore", otio.FileWarning)
    rows, is_success = [], True
    with tempfile.TemporaryDirectory() as directory:
        for job in JOBS:
            seconds, count = time_job(job, Path(directory))
            is_success &= count == job.expected_count and seconds <= job.target_time * baseline
            rows.append([job.name, count, seconds, seconds / baseline, job.target_time])
    print(tabulate(rows, ["Job", "Count", "s", "Y", "Target, Y"], "github", floatfmt=".2f"))
    return is_success
