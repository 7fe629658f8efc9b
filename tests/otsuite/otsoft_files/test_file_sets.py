"""Validation of `--otsoft-files` before and after a run."""

import pytest

import otio
from support.factories import make_tableaux
from support.otsoft_files import NASALS


def test_existing_file_stops_run_before_any_output(output, monkeypatch):
    output.directory.mkdir()
    (output.directory / "nasalsHasse.txt").write_text("existing")
    monkeypatch.setattr(
        otio, "read", lambda *_, **__: pytest.fail("the input was read before the output check")
    )
    output.run_command("learn", "rcd", NASALS, "-o", output.directory / "report.md", status=1)
    assert "--force" in output.stderr
    assert [path.read_text() for path in output.directory.iterdir()] == ["existing"]


def test_failed_run_creates_no_directory(output, tmp_path):
    output.run_command("typology", NASALS, "--max-patterns", 2, status=1)
    assert not list(tmp_path.iterdir())


def test_option_rejects_unsupported_runs_and_targets(output, tmp_path):
    output.run_command("typology", NASALS, "--count", status=2)
    output.run_command("learn", "edl", NASALS, status=2)
    output.run_command("learn", "rcd", NASALS, "--index", status=2)
    assert "indexed constraints" in output.stderr
    output.run_command(
        "learn", "rcd", NASALS, "-o", output.directory / "nasalsSorted.txt", status=1
    )
    rows = [("(a)b", 1, 1, 0), ("a(b)", 0, 0, 1)]
    otio.write(make_tableaux("A B", ("i", rows), overt=["ab", "ab"]), tmp_path / "hidden.json")
    output.run_command("learn", "gla", tmp_path / "hidden.json", status=1)
    assert "hidden structure" in output.stderr
    output.directory.write_text("existing")
    output.run_command("learn", "rcd", NASALS, "--force", status=1)
    assert "Name a directory" in output.stderr
