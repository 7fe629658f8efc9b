"""Parallel backends: equal results, concurrency and cancellation."""

import gc
import os
import signal
import subprocess
import sys
import threading

import pytest
from distributed import LocalCluster

import learners
import otio
from learners.parallel import get_job_count, map_jobs
from otio.text import format_option, use_shell_options
from support.cli_runner import run_otsuite_json
from support.paths import SAMPLES

DELETION = SAMPLES / "deletion.txt"
SHORT_RUN_OPTIONS = ("--seed", 3, "--trials", 5000)


def test_serial_parallel_and_cluster_results_are_equal():
    commands = [
        ("learn", "gla", DELETION, "--runs", 3, *SHORT_RUN_OPTIONS),
        ("compare", DELETION, SAMPLES / "nasals.txt", "--folds", 2, *SHORT_RUN_OPTIONS),
    ]
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        for command in commands:
            expected = run_otsuite_json(*command)
            assert run_otsuite_json(*command, "--jobs", 2) == expected
            assert run_otsuite_json(*command, "--scheduler", cluster.scheduler_address) == expected
        task_count = cluster.scheduler.n_tasks
    assert task_count >= 2


def test_repeat_in_threads_predicts_concurrently(monkeypatch):
    barrier, evaluate = threading.Barrier(2), learners.StochasticOT._evaluate
    arrival_indices = set()

    def evaluate_after_barrier(*arguments):
        arrival_indices.add(barrier.wait(120))
        return evaluate(*arguments)

    monkeypatch.setattr(learners.StochasticOT, "_evaluate", evaluate_after_barrier)
    with learners.using(jobs=2):
        learners.repeat("gla", otio.read(DELETION), 2, seed=1, trials=2000)
    assert arrival_indices == {0, 1}


@pytest.mark.filterwarnings("ignore:.*have been cancelled")
def test_repeat_in_threads_stops_on_interrupt():
    def interrupt(task, completed, total):
        if task == "Runs":
            raise KeyboardInterrupt

    initial_threads = set(threading.enumerate())
    with (
        learners.using(jobs=2),
        learners.watching(interrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        learners.repeat("gla", otio.read(DELETION), 4, trials=10**11)
    gc.collect()
    for thread in set(threading.enumerate()) - initial_threads:
        thread.join(120)
        assert not thread.is_alive()


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_sigint_leaves_no_output_file(tmp_path, jobs):
    data = tmp_path / "data.txt"
    data.write_text("\t\t\tA\tA\npat\tpa\t1\t\t1\n\tpat\t1\t1\t\n")
    arguments = ["learn", "gla", data, "--trials", str(10**11), "--runs", "4", "--jobs", jobs]
    command = [sys.executable, "-m", "otsuite", *arguments, "-o", tmp_path / "out.xlsx"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert "repeated" in process.stderr.readline()  # the file is read, and work begins
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(2)
            process.send_signal(signal.SIGINT)
            message = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in message
    assert list(tmp_path.iterdir()) == [data]


@pytest.mark.parametrize(("jobs", "compiled"), [(1, False), (2, False), (2, True)])
def test_map_jobs_passes_context_to_workers(jobs, compiled):
    def describe_context(name):
        return format_option(name), get_job_count()

    with use_shell_options():
        values = map_jobs(describe_context, "ab", task="Jobs", jobs=jobs, compiled=compiled)
    assert values == [("--a", 2), ("--b", 2)]
    assert get_job_count() == 1
