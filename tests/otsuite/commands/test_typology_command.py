"""The `typology` command: output files and option validation."""

import csv
import json

import openpyxl
import pytest

import learners
import otio
from support.cli_runner import run_in_process, run_in_process_json
from support.paths import SAMPLES

NASALS, GANG = SAMPLES / "nasals.txt", SAMPLES / "gang_effect.txt"


def test_typology_command_writes_every_format(tmp_path):
    names = ["t.xlsx", "t.csv", "t.json", "t.dot", "t.html"]
    targets = [word for name in names for word in ("-o", tmp_path / name)]
    options = "--framework", "hg", "--grammars", "--show-patterns", "2"
    data = run_in_process_json("typology", GANG, *options, *targets)
    assert json.loads((tmp_path / "t.json").read_text("utf-8")) == data
    assert (data["n_patterns"], data["hg_only"], data["attested"]) == (5, [2], [2])
    assert data["grammars"][1] == {"values": dict(zip(data["constraints"], [3, 2, 2], strict=True))}
    header, *rows = csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())
    assert header[1:4] == data["inputs"]
    assert [row[1:4] for row in rows] == data["patterns"]
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert {"Patterns", "T-order", "Grammars", "Pattern 2"} <= set(book.sheetnames)


def test_typology_command_counts_with_apriori_rankings():
    options = "--apriori", SAMPLES / "nasals_apriori.txt", "--count"
    data, tableaux = run_in_process_json("typology", NASALS, *options), otio.read(NASALS)
    assert not {"patterns", "inputs", "t_order"} & set(data)
    restricted = learners.typology(tableaux, apriori=[("Max", "Dep")])
    assert data["n_patterns"] == restricted.n_patterns < learners.typology(tableaux).n_patterns
    assert restricted.n_rankings == 360


@pytest.mark.parametrize(
    ("options", "status", "expected_text"),
    [
        (["--max-patterns", "3"], 1, "has 4 patterns, more than the 3"),
        (["--show-patterns", "0"], 2, "no pattern 0"),
        (["--show-patterns", "x"], 2, "pattern numbers"),
        (["--count", "--grammars"], 2, "--count lists no patterns"),
    ],
)
def test_typology_command_rejects_invalid_options(options, status, expected_text):
    assert expected_text in run_in_process("typology", GANG, *options, status=status).stderr
