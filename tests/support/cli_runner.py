"""Runners for the `otsuite` command: in a subprocess or, much faster, in the test process."""

import io
import json
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout

import pytest

lazy from otsuite.app import dispatch_command


def run_otsuite(*arguments, status=0, **options):
    """Run the command in a subprocess; assert the exit `status` and the absence of a traceback."""
    command = [sys.executable, "-m", "otsuite", *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in process.stderr, process.stderr
    assert process.returncode == status, process.stderr
    return process


def run_otsuite_json(*arguments, **options):
    """Call `run_otsuite` with --json, and parse its output."""
    return _parse_strict_json(run_otsuite(*arguments, "--json", **options).stdout)


def run_in_process(*arguments, status=0, cwd="."):
    """Run the command in this process, in the directory `cwd`, and assert the exit `status`.

    Returns a `CompletedProcess` with text in `stdout` and `stderr`, as `run_otsuite` does.
    """
    arguments = list(map(str, arguments))
    stdout, stderr = _create_capture_stream(), _create_capture_stream()
    with chdir(cwd), redirect_stdout(stdout), redirect_stderr(stderr):
        exit_status = dispatch_command(arguments)
    process = subprocess.CompletedProcess(
        arguments, exit_status, _read_captured_text(stdout), _read_captured_text(stderr)
    )
    assert process.returncode == status, process.stderr
    return process


def run_in_process_json(*arguments, **options):
    """Call `run_in_process` with --json, and parse its output."""
    return _parse_strict_json(run_in_process(*arguments, "--json", **options).stdout)


def _create_capture_stream():
    """Create a text stream that, like `sys.stdout`, has a binary `buffer`."""
    return io.TextIOWrapper(io.BytesIO(), encoding="utf-8")


def _read_captured_text(stream):
    stream.seek(0)
    return stream.read()


def _parse_strict_json(text):
    """Parse JSON, and fail the test on NaN or Infinity."""
    return json.loads(text, parse_constant=pytest.fail)
