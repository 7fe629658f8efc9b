"""Access to reference material and system programs that are not part of the project.

If one is missing, the test is skipped, or fails in CI. Call these functions inside a test.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.paths import ROOT


def _skip_or_fail(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def get_shared_path(path):
    """Return the location of `path` in the reference directory, `../shared`."""
    shared_path = ROOT.parent / "shared" / path
    if not shared_path.exists():
        _skip_or_fail(f"needs ../shared/{path}, which is not part of the project")
    return shared_path


def load_golden_cases(*algorithms):
    """Return OTSoft's golden test cases for `algorithms`."""
    cases = json.loads(get_shared_path("otsoft_golden/expected.json").read_text("utf-8"))["cases"]
    return [case for case in cases if case["algorithm"] in algorithms]


def find_program(*names):
    """Return the path of the first installed program among `names`."""
    for name in names:
        if path := shutil.which(name):
            return path
    _skip_or_fail(f"needs {names[0]}")


def run_praat(directory, *commands):
    """Run script lines in real Praat, with a fixed seed. File names are relative to `directory`.

    Returns the result of each `Get` command, as a float if it is numeric.
    """
    lines = ["random_initializeWithSeedUnsafelyButPredictably (1)"]
    for command in commands:
        is_query = command.startswith("Get ")
        lines += [f"result$ = {command}", "appendInfoLine: result$"] if is_query else [command]
    script = Path(directory, "script.praat").resolve()
    script.write_text("\n".join(lines) + "\n", encoding="utf-8")
    arguments = [find_program("praat_nogui", "praat"), "--no-pref-files", "--utf8", "--run", script]
    process = subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=120)
    assert process.returncode == 0, process.stderr
    return [_parse_praat_result(line) for line in process.stdout.splitlines()]


def _parse_praat_result(line):
    try:
        return float(line.partition(" ")[0])  # a unit may follow the number
    except ValueError:
        return line


def format_praat_rankings(values):
    """Return the Praat commands that set each constraint's ranking value and disharmony."""
    return [f"Set ranking: {number}, {value}, {value}" for number, value in enumerate(values, 1)]
