"""The speed, scaling and interval coverage of mixed-effects MaxEnt, which `run.py` measures.

Times are CPU seconds for the fit with its standard errors. Each measurement prints its figures,
and returns whether it meets its target. The simulation and the call of lme4 are those of the tests.
"""

import resource
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import learners
from otio import Tableaux

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.lme4 import run_glmer
from support.mixed_data import WEIGHTS, simulate_experiment

SDS = {("participant", "A"): 0.8, ("input", "B"): 0.5}
RANDOM = [f"{column}={constraint}" for column, constraint in SDS]
FORMULA = "A + B + C + (0 + A | participant) + (0 + B | input)"
MIN_SPEEDUP = 5
MAX_LOG_LIKELIHOOD_ERROR = 0.1
MAX_MEGABYTES = 2000
MAX_TIME_EXPONENT = 1.3
MIN_COVERAGE = 0.9


def time_fit(tableaux: Tableaux) -> tuple[float, float]:
    """Return the minimum time of three fits, and the marginal log likelihood."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = learners.maxent(tableaux, random=RANDOM)
        assert result.standard_errors
        times.append(time.process_time() - start)
    return min(times), result.marginal_log_likelihood


def measure_speed() -> bool:
    """Time 100 participants crossed with 100 items, against glmer with its default settings."""
    tableaux = simulate_experiment(0, 100, 100, sds=SDS)
    seconds, log_likelihood = time_fit(tableaux)
    with tempfile.TemporaryDirectory() as directory:
        glmer = run_glmer(directory, tableaux, FORMULA, control="")
    (glmer_seconds,), (glmer_log_likelihood,) = glmer["seconds"], glmer["log_likelihood"]
    print(f"otsuite: {seconds:.3f} s, log likelihood {log_likelihood:.3f}")
    print(f"glmer: {glmer_seconds:.3f} s, log likelihood {glmer_log_likelihood:.3f}")
    print(f"{glmer_seconds / seconds:.1f} times as fast; the target is {MIN_SPEEDUP}")
    is_correct = abs(log_likelihood - glmer_log_likelihood) < MAX_LOG_LIKELIHOOD_ERROR
    return is_correct and glmer_seconds >= MIN_SPEEDUP * seconds


def measure_scaling() -> bool:
    """Time growing numbers of participants, each of whom responds to 10 of 100 items."""
    counts, times = [1_250, 2_500, 5_000, 10_000], []
    for count in counts:
        tableaux = simulate_experiment(0, count, 100, sds=SDS, items_per_participant=10)
        times.append(time_fit(tableaux)[0])
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{count:,} participants: {times[-1]:.2f} s, {megabytes:.0f} MB")
    exponent = np.polyfit(np.log(counts), np.log(times), 1)[0]
    print(f"Time grows with the power {exponent:.2f} of the number of participants")
    return bool(megabytes < MAX_MEGABYTES and exponent < MAX_TIME_EXPONENT)


def measure_coverage(experiment_count: int = 300) -> bool:
    """Count the intervals that cover the truth: 40 participants, 40 items and 4 candidates."""
    hits = defaultdict(list)
    for seed in range(experiment_count):
        tableaux = simulate_experiment(seed, 40, 40, sds=SDS, candidate_count=4)
        result = learners.maxent(tableaux, random=RANDOM)
        for (name, (lower, upper)), weight in zip(result.intervals.items(), WEIGHTS, strict=True):
            hits[f"weight of {name}"].append(lower <= weight <= upper)
        for effect, sd in zip(result.random_effects, SDS.values(), strict=True):
            if interval := effect["sd_interval"]:
                hits[f"sd by {effect['group']}"].append(interval[0] <= sd <= interval[1])
    for name, values in hits.items():
        print(f"{name}: {np.mean(values):.1%} of {len(values)}")
    return all(np.mean(values) >= MIN_COVERAGE for values in hits.values())
