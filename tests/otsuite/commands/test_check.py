"""`otsuite check`."""

import json

import pytest

import otio
from support.cli_runner import run_in_process
from support.factories import make_tableaux
from support.paths import SAMPLES


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_check_reports_summary():
    data = json.loads(run_in_process("check", SAMPLES / "gang_effect.txt", "--json").stdout)
    tableaux = otio.read(SAMPLES / "gang_effect.txt")
    assert (data["format"], data["faithfulness"]) == ("otsoft", ["Ident(voice)"])
    assert (data["n_inputs"], data["n_candidates"]) == (tableaux.n_inputs, tableaux.n_candidates)
    assert data["constraints"] == list(tableaux.constraints)
    assert data["sum_frequencies"] == tableaux.n_inputs
    assert data["sum_violations"] == tableaux.violations.sum()
    assert "No problems found" in run_in_process("check", SAMPLES / "gang_effect.txt").stdout


def test_check_reports_data_problems():
    tableaux = make_tableaux(
        "A B B2 Never",
        ("tied", [("a", 1, 1, 0, 0, 0), ("b", 0, 1, 0, 0, 0), ("c", 0, 0, 1, 1, 0)]),
        ("bounded", [("a", 1, 2, 0, 0, 0), ("b", 0, 1, 0, 0, 0)]),
        ("together", [("a", 1, 1, 1, 1, 0), ("b", 0, 2, 0, 0, 0), ("c", 0, 0, 2, 2, 0)]),
        ("wug", [("a", 0, 1, 0, 0, 0), ("a", 0, 0, 1, 1, 0), ("a", 0, 1, 0, 0, 0)]),
    )
    otio.write(tableaux, "a.txt")
    problems = json.loads(run_in_process("check", "a.txt", "--json").stdout)["problems"]
    messages = [
        f"{problem['severity']} {problem['where']} {problem['message']}" for problem in problems
    ]
    expected = [
        "warning a.txt, row 13 1 row repeats",
        "warning a.txt, row 12 'a' is listed again",
        "note a.txt Never violated: Never.",
        "note a.txt These constraints have identical violations throughout: B, B2.",
        "note a.txt, row 11 The input 'wug' has no winner",
        "warning a.txt, row 4 'a' and 'b' are tied",
        "warning a.txt, row 6 The winner 'a' of 'bounded' is harmonically bounded by 'b':",
        "warning a.txt, row 8 The winner 'a' of 'together' is harmonically bounded by 'b', 'c' tog",
    ]
    assert [
        line[: len(prefix)] for line, prefix in zip(messages, expected, strict=True)
    ] == expected


def test_check_invalid_file_lists_problems(tmp_path):
    (tmp_path / "bad.txt").write_text("\t\t\tA\tA\na\tb\tx\t1\t?\n")
    output = run_in_process("check", "bad.txt", "--json", status=1)
    locations = [
        (problem["severity"], problem["where"][-2:])
        for problem in json.loads(output.stdout)["problems"]
    ]
    assert locations == [("warning", "E1"), ("error", "C2"), ("error", "E2")]
    assert "cell C2" in output.stderr
    batch = run_in_process("check", "bad.txt", "none.txt", SAMPLES / "nasals.txt", status=1)
    assert "Checked 3 files: 2 refused" in batch.stdout
    assert "no such file" in batch.stderr


def test_check_validates_apriori_table(tmp_path):
    (tmp_path / "cycle.txt").write_text("\tMax\tDep\nMax\t\t1\nDep\t1\n")
    output = run_in_process("check", SAMPLES / "nasals.txt", "--apriori", "cycle.txt", status=1)
    assert "cycle" in output.stderr


def test_check_unmatched_glob_prints_json():
    data = json.loads(run_in_process("check", "*.txt", "--json", status=1).stdout)
    assert [problem["severity"] for problem in data["problems"]] == ["error"]
