"""A Dask cluster that has no worker, or loses its workers or scheduler."""

import threading
import time

import dask
import pytest
from distributed import LocalCluster

import learners.parallel.cluster
from learners.errors import WorkerError
from learners.parallel import map_jobs, using
from learners.progress import watching
from otio import InputError
from otsuite.app import dispatch_command
from support.paths import SAMPLES


@pytest.fixture
def cluster(monkeypatch):
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            processes=False,
            protocol="tcp://",
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
    ):
        monkeypatch.setattr(learners.parallel.cluster, "TIMEOUT_SECONDS", 2.0)
        yield cluster


def remove_workers(cluster):
    for worker in list(cluster.workers.values()):
        cluster.sync(worker.close, executor_wait=False)


def close_scheduler(cluster):
    cluster.sync(cluster.scheduler.close)


def test_command_scheduler_without_workers_prints_one_error(cluster, capsys):
    remove_workers(cluster)
    arguments = ["learn", "edcd", str(SAMPLES / "nasals.txt"), "--runs", "2"]
    assert dispatch_command([*arguments, "--scheduler", cluster.scheduler_address]) == 1
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert last_line.startswith("error: The Dask scheduler has had no worker")


@pytest.mark.parametrize(
    ("cause_failure", "expected"), [(remove_workers, "no worker"), (close_scheduler, "was lost")]
)
def test_map_jobs_failure_during_run_raises_worker_error(cluster, cause_failure, expected):
    failure = threading.Thread(target=cause_failure, args=[cluster])

    def fail_after_first_job(task, done_count, total):
        if done_count == 1:
            failure.start()

    with (
        using(scheduler=cluster.scheduler_address),
        watching(fail_after_first_job),
        pytest.raises(WorkerError, match=expected),
    ):
        map_jobs(time.sleep, [0.1] * 30, task="Sleeping")
    failure.join()


def test_map_jobs_on_cluster_preserves_order_and_job_errors(cluster):
    def reject_item(item):
        raise InputError(f"item={item}")

    with using(scheduler=cluster.scheduler_address):
        assert map_jobs(str, range(101), task="Formatting") == list(map(str, range(101)))
        with pytest.raises(InputError, match="item=0"):
            map_jobs(reject_item, range(3), task="Rejecting")
