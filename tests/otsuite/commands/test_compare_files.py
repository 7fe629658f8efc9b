"""The `compare` command, on one file and on a batch."""

import csv
import shutil

import openpyxl
import pytest

import otio
from support.cli_runner import run_otsuite, run_otsuite_json
from support.external import get_shared_path
from support.paths import SAMPLES

DELETION = SAMPLES / "deletion.txt"
HEADER = "\t\t\tNoCoda\tMax\n\t\t\tNoCoda\tMax\n"


def read_nonempty_cells(sheet):
    return [[cell for cell in row if cell is not None] for row in sheet.iter_rows(values_only=True)]


def test_compare_workbook_round_trips(tmp_path):
    report = tmp_path / "report.xlsx"
    anttila = get_shared_path("otsoft_golden/inputs/AnttilaFinnishGenitivePlurals.txt")
    run_otsuite("compare", anttila, "-o", report)
    workbook = openpyxl.load_workbook(report, data_only=True)
    names = {"Summary", "rcd", "hg", "maxent", "gla", "nhg", "ERCs", "Tableaux"}
    assert names <= set(workbook.sheetnames)
    summary = read_nonempty_cells(workbook["Summary"])
    maxent = next(row for row in summary if row[:2] == ["MaxEnt", "maxent"])
    assert maxent[3] == pytest.approx(-922.914, abs=5e-4)
    assert "bcd, lfcd: This learner needs faithfulness constraints" in str(summary)
    assert otio.read(report) == otio.read(anttila)


def test_compare_result_equals_learn_result():
    results = run_otsuite_json("compare", DELETION, "--seed", 5, "--trials", 20_000)["results"]
    assert [entry["learner"] for entry in results] == [
        "rcd",
        "bcd",
        "lfcd",
        "hg",
        "maxent",
        "sot-ml",
        "gla",
        "nhg-ml",
        "nhg",
    ]
    assert results[7] == run_otsuite_json("learn", "nhg-ml", DELETION, "--seed", 5)
    assert results[6] == run_otsuite_json("learn", "gla", DELETION, "--seed", 5, "--trials", 20_000)


def test_compare_without_winners_gives_typology():
    data = run_otsuite_json("compare", SAMPLES / "azba.txt")
    assert (data["n_patterns"], data["results"]) == (41, [])


def test_compare_batch_continues_after_invalid_file(tmp_path):
    directory = tmp_path / "data"
    directory.mkdir()
    for name in ("nasals.txt", "gang_effect.txt", "azba.txt"):
        shutil.copy(SAMPLES / name, directory)
    (directory / "broken.txt").write_text(HEADER + "pat\tpa\t1\t\tx\n")
    (directory / "~$nasals.xlsx").write_text("Excel's lock file")
    run_otsuite(
        "compare",
        "data",
        "-o",
        "all.xlsx",
        "-o",
        "all.csv",
        "--trials",
        999,
        status=1,
        cwd=tmp_path,
    )
    with (tmp_path / "all.csv").open(encoding="utf-8") as file:
        status = {(row["file"][5:], row["learner"]): row["status"] for row in csv.DictReader(file)}
    assert len(status) == 20
    assert status["broken.txt", ""] == "refused"
    assert status["azba.txt", "typology"] == "no winners"
    assert (status["gang_effect.txt", "rcd"], status["gang_effect.txt", "hg"]) == (
        "no grammar fits",
        "fitted",
    )
    assert "E3" in str(
        read_nonempty_cells(openpyxl.load_workbook(tmp_path / "all.xlsx")["Problems"])
    )


def test_compare_expands_wildcards_without_shell():
    data = run_otsuite_json("compare", "de?et*n.txt", "g*t.txt", "--learners", "rcd", cwd=SAMPLES)
    assert [entry["file"] for entry in data["files"]] == ["deletion.txt", "gang_effect.txt"]
