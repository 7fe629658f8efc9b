"""Expanding file arguments, and pairing tableau files with frequency files."""

import shutil
from pathlib import Path

import pytest

import otio
from otsuite.input_files import expand_paths, find_companion_files
from support.cli_runner import run_in_process, run_in_process_json
from support.factories import make_tableaux
from support.paths import SAMPLES


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("data [old]/*.txt", ["data [old]/a.txt", "data [old]/a[1].txt", "data [old]/a1.txt"]),
        ("data*/a[1].???", ["data [old]/a[1].txt"]),
        ("*[old]/?.txt", ["data [old]/a.txt"]),
    ],
)
def test_expand_paths_brackets_are_literal(pattern, expected):
    for name in ("data [old]/a.txt", "data [old]/a[1].txt", "data [old]/a1.txt", "data o/a.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    assert set(expand_paths([Path(pattern)])[0]) == set(map(Path, expected))


def test_expand_paths_returns_warning_without_printing(capsys):
    Path("data/inner").mkdir(parents=True)
    Path("data/a.txt").touch()
    files, [warning] = expand_paths([Path("data"), Path("data/a.txt")])
    assert files == [Path("data/a.txt")]
    assert (warning.severity, warning.message) == ("warning", "Subdirectories are not read: inner.")
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("x.Distributions x.OTGrammar", {"x.OTGrammar": "x.Distributions"}),
        ("x.OTGrammar.txt x.PairDistribution.txt", {"x.OTGrammar.txt": "x.PairDistribution.txt"}),
        ("x.OTGrammar other/x.Distributions", None),
        ("x.OTGrammar x.Distributions x.PairDistribution", None),
        ("x.txt x_dist.txt", None),
    ],
)
def test_find_companion_files_pairs_only_unambiguous_siblings(names, expected):
    shutil.copy(SAMPLES / "nasals.txt", "x_dist.txt")  # tableaux, not frequencies
    paths = [Path(name) for name in names.split()]
    companions = find_companion_files(paths)
    if expected is None:
        assert companions == dict.fromkeys(paths)
    else:
        assert {path.name: companion.name for path, companion in companions.items()} == expected


@pytest.mark.parametrize(("name", "format_name"), [("x.txt", "jarosz"), ("x.OTGrammar", "praat")])
def test_commands_pair_frequency_files_identically(name, format_name):
    tableaux = make_tableaux("A B", ("x", [("a", 3, 0, 1), ("b", 1, 1, 0)]))
    otio.write(tableaux, "source.txt")
    Path("data").mkdir()
    run_in_process("convert", "source.txt", f"data/{name}", "--to", format_name)
    assert len(list(Path("data").iterdir())) == 2

    [checked] = run_in_process_json("check", "data")["files"]
    [compared] = run_in_process_json("compare", "data", "--learners", "maxent")["files"]
    [converted] = run_in_process_json("convert", "data", "output")["files"]
    assert checked["sum_frequencies"] == 4
    assert [row["observed"] for row in compared["results"][0]["predictions"]] == [0.75, 0.25]
    assert otio.read(converted["written"][0]).frequencies.tolist() == [3, 1]
