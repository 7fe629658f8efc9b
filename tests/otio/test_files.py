"""Atomic writes under races, full disks and unusual file names, directly and in commands."""

import errno
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from otio import InputError
from otio.files import write_files
from otsuite.app import dispatch_command
from support.paths import SAMPLES

DELETION = str(SAMPLES / "deletion.txt")


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["hard links", "no hard links"])
def file_system(request, monkeypatch):
    def reject_link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":
        monkeypatch.setattr(Path, "hardlink_to", reject_link)


def read_directory():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def call_after_staging(monkeypatch, callback):
    """Call `callback` after entry temporary file is written, which follows every check."""
    write_bytes = Path.write_bytes

    def write_then_call(path, content):
        write_bytes(path, content)
        callback(content)

    monkeypatch.setattr(Path, "write_bytes", write_then_call)


def test_write_files_concurrent_writers_have_one_winner(file_system, monkeypatch):
    barrier = threading.Barrier(8)
    call_after_staging(monkeypatch, lambda _: barrier.wait(60))
    with ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(write_files, {"a": bytes([i])}, force=False) for i in range(8)]
    [winner] = [index for index, future in enumerate(futures) if not future.exception()]
    assert read_directory() == {"a": bytes([winner])}
    assert sum("Use force=True" in str(future.exception()) for future in futures) == 7


def test_write_files_conflict_rolls_back_earlier_targets(file_system, monkeypatch):
    call_after_staging(monkeypatch, lambda _: Path("b").write_text("other"))
    with pytest.raises(InputError, match="b: This file exists"):
        write_files({"a": b"1", "b": b"2"}, force=False)
    assert read_directory() == {"b": b"other"}


def test_write_files_force_replaces_and_creates(file_system):
    Path("a").write_text("old")
    write_files({"a": b"1", "b": b"2"}, force=True)
    assert read_directory() == {"a": b"1", "b": b"2"}


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_write_files_failure_changes_nothing(monkeypatch, error, expected):
    def fail_second_file(content):
        if content == b"2":
            raise error

    Path("a").write_text("old")
    call_after_staging(monkeypatch, fail_second_file)
    with pytest.raises(expected):
        write_files({"a": b"1", "b": b"2"}, force=True)
    assert read_directory() == {"a": b"old"}


@pytest.mark.skipif(os.name != "posix", reason="creates a named pipe")
def test_write_files_special_file_is_not_replaced():
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="regular file"):
        write_files({"pipe": b"1"}, force=True)
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize(
    ("arguments", "target"),
    [
        (["learn", "rcd", DELETION, "-o", "a.md", "-o", "a.json"], "a.json"),
        (["learn", "rcd", DELETION, "--otsoft-files", "."], "deletionSorted.txt"),
        (["convert", DELETION, "a.OTGrammar"], "a.PairDistribution"),
    ],
)
def test_command_target_created_during_run_is_kept(monkeypatch, capsys, arguments, target):
    call_after_staging(monkeypatch, lambda _: Path(target).write_text("other"))
    assert dispatch_command(arguments) == 1
    assert f"{target}: This file exists" in capsys.readouterr().err
    assert read_directory() == {target: b"other"}


@pytest.mark.parametrize("command", ["learn rcd", "typology", "compare --learners rcd ."])
def test_command_undecodable_file_name_gives_valid_utf8(capsys, command):
    try:
        source = os.fsdecode(b"caf\xe9.txt")
        shutil.copy(DELETION, source)
    except OSError, UnicodeError:
        pytest.skip("this file system accepts only Unicode names")
    outputs = [f"--output=a.{suffix}" for suffix in ("json", "csv", "html", "md", "tex", "txt")]
    assert dispatch_command([*command.split(), source, *outputs, "--json"]) == 0
    assert "caf\ufffd.txt" in str(json.loads(capsys.readouterr().out))
    assert "caf\ufffd.txt" in Path("a.json").read_text("utf-8")
    assert all(path.read_text("utf-8") for path in Path().glob("a.*"))
