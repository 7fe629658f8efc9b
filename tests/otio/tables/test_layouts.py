"""Printed and comparative tableaux, Solver sheets, and other programs' variants of the header."""

import random

import numpy as np
import pytest

import learners
import otio
from support.cli_runner import run_in_process, run_in_process_json
from support.factories import make_tableaux

TAK = ("/tak/", [("ta", 1, 0, 0, 1), ("tak", 0, 1, 0, 0)])
PIT = ("/pit/", [("pi", 1, 0, 0, 1), ("piti", 0, 0, 2, 0)])
COMPARATIVE = "Input,Winner,Loser,*Coda,Dep,Max\ntak,ta,tak,W,,L\ntak,ta,taki,,W,L\n"
SOLVER = (
    ",,,L1 penalty,0.1,0.2\n,sigma:,100,mu:,0,0\n,,,weights:,1.25,0.5\n"
    "input,candidate,obs.prob,tab.prob,*Coda,Max,H,p\n"
    "pat,pa,1,9,0,1,0.5,0.68\npat,pat,0,9,1,0,1.25,0.32\n"
)


@pytest.mark.parametrize(
    "text",
    [
        "/tak/,,*Coda,Dep,Max\nta,1,,,*\ntak,,*,,\n/pit/,,*Coda,Dep,Max\npi,1,,,*\npiti,,,**,\n",
        "/tak/,*Coda,Dep,Max\n☞ ta,,,*\ntak,*!\n\n(2) Next\n"
        "/pit/,Max,*Coda,Dep\n☞ pi,*\npiti,,,*!*\n",
        "/tak/,,,*Coda,Dep,Max\na.,☞,ta,,,*\nb.,,tak,*\n/pit/\na.,☞,pi,,,*\nb.,,piti,,**\n",
        "/tak/,*Coda,Dep,Max\na. ☞ ta,,,*\nb. tak,*\n"
        "/pit/,*Coda,Dep,Max\na. ☞ pi,,,*\nb. piti,,2\n",
        "Input: /tak/,*Coda,Dep,Max\nta,1,0,0,1\ntak,0,1,0,0\n\n"
        "Input: /pit/,*Coda,Dep,Max\npi,1,0,0,1\npiti,0,0,2,0\nall other features\nMax,3.5\n",
    ],
)
def test_read_printed_tableaux(read_content, text):
    tableaux = read_content(text)
    assert tableaux == make_tableaux("*Coda Dep Max", TAK, PIT)
    assert tableaux.source.format == "printed"


def test_read_single_printed_tableau(read_content):
    text = "/tak/,,*Coda,Dep,Max\nta,1,,,*\ntak,,*,,\n"
    assert read_content(text) == make_tableaux("*Coda Dep Max", TAK)
    with pytest.raises(otio.InputError, match="cell C3: 'x'"):
        read_content(text.replace("tak,,*,,", "tak,,x,1,"))
    with pytest.raises(otio.InputError, match="cell B2: 'n/a' is not a frequency"):
        read_content(text.replace("ta,1", "ta,n/a"))


def test_read_printed_tableaux_with_other_constraints_is_rejected(read_content):
    with pytest.raises(otio.InputError, match=r"row 3: .* all constraints"):
        read_content("/tak/,,*Coda,Max\nta,1,,*\n/a/,,Onset,Dep\nta,1,,*\n")


@pytest.mark.parametrize(
    "text",
    [
        COMPARATIVE,
        COMPARATIVE.replace("Winner,Loser", "Sieger,Verlierer"),
        "Input,W ~ L,*Coda,Dep,Max\ntak,ta ~ tak,W,e,L\n,ta ~ taki,e,W,L\n",
        ",*Coda,Dep,Max\nr1,W,e,L\nr2,e,W,L\n",
    ],
)
def test_rcd_ranks_comparative_tableau(read_content, text):
    strata = learners.rcd(read_content(text)).strata
    assert list(map(set, strata)) == [{"*Coda", "Dep"}, {"Max"}]


def test_read_comparative_tableau_preserves_signs(read_content):
    rng = random.Random(0)
    for _ in range(20):
        rows = [["W", *rng.choices("WLe", k=3)] for _ in range(rng.randint(1, 9))]
        lines = [f"in{row // 3},w,l{row},{','.join(signs)}\n" for row, signs in enumerate(rows)]
        ercs = read_content("Input,Winner,Loser,A,B,C,D\n" + "".join(lines)).ercs()
        assert np.array(list("eWL"))[ercs.compute_differences()].tolist() == rows


@pytest.mark.parametrize("name", ["a.csv", "a.json", "report.xlsx"])
def test_commands_that_need_counts_reject_comparative_tableau(tmp_path, name):
    (tmp_path / "a.csv").write_text(COMPARATIVE)
    run_in_process("convert", "a.csv", "a.json", cwd=tmp_path)
    run_in_process("learn", "rcd", "a.csv", "-o", "report.xlsx", cwd=tmp_path)
    for arguments in (
        ["learn", "hg", name],
        ["typology", name],
        ["convert", name, "b.txt"],
        ["learn", "rcd", name, "--otsoft-files", "files"],
    ):
        output = run_in_process(*arguments, cwd=tmp_path, status=1)
        assert "violation counts" in output.stderr


def test_check_shows_reading_of_solver_sheet(tmp_path):
    (tmp_path / "a.csv").write_text(SOLVER.replace("pat", "pát"), encoding="utf-16")
    data = run_in_process_json("check", "a.csv", cwd=tmp_path)
    layout = data["layout"]
    assert (data["constraints"], data["sum_violations"]) == (["*Coda", "Max"], 2)
    assert data["encoding"].startswith("utf-16")
    assert layout["header_rows"] == [4]
    assert {entry["column"]: entry["role"] for entry in layout["columns"]} == {
        "A": "input",
        "B": "candidate",
        "C": "frequency",
        "D": "tableau weight",
        **dict.fromkeys("EF", "constraint"),
        **dict.fromkeys("GH", "skipped"),
    }
    locations = [entry["where"].removeprefix("a.csv, ") for entry in layout["skipped"]]
    assert locations == ["row 1", "row 2", "row 3", "cell G4", "cell H4"]
    assert "E-F constraints, G-H skipped" in run_in_process("check", "a.csv", cwd=tmp_path).stdout


def test_read_weights_above_repeated_names(read_content):
    text = ",,,weights:,1,2,3,4\ninput,candidate,obs.prob,tab.prob,A,B,A,B\na,b,1,9,0,1,0,0\n"
    assert read_content(text).constraints == ("A", "B", "A (2)", "B (2)")


@pytest.mark.parametrize("format", [None, "otsoft"])
@pytest.mark.parametrize("classes", [",,,M,F,F", ",,class,markedness,f,F", ",,,,F,"])
def test_read_class_row_declares_classes(read_content, classes, format):
    text = ",,,*Coda,KeepEdge,Max\n" * 2 + classes + "\npa,pa,1\n,p,,1,1,1\n"
    assert read_content(text, format=format).faithfulness == (False, True, True)


def test_read_initials_are_no_classes(read_content):
    tableaux = read_content(",,,Max,FtBin\n,,,M,F\npa,pa,1,,1\n,p,,1\n")
    assert (tableaux.abbreviations, tableaux.faithfulness) == (("M", "F"), (True, False))


def test_read_ot_help_weight_in_header(read_content):
    text = ",min=0,,NoCoda,Max\n,,,NoCoda,Max\npat,pa,1,,1\n,pat,,1\n[end of tableaux]\n"
    assert learners.hg(read_content(text)).grammar.values == {"NoCoda": 1, "Max": 0}


def test_read_glapl_surface_column(read_content):
    text = "input,candidate,surface,obs.prob,A\nta,(TA),TA,1,0\nta,(T)A,TA,1,1\nta,(ta),ta,0,2\n"
    tableaux = read_content(text)
    assert (tableaux.overt, tableaux.frequencies.tolist()) == (("TA", "TA", "ta"), [1, 0, 0])


@pytest.mark.parametrize("heading", ["n", "nn", "Freq", "n()", "value", "n_tokens", "total"])
def test_read_r_headings_for_counts(read_content, heading):
    assert read_content(f"input,output,{heading},A\na,b,3,1\na,c,2,0\n").frequencies.sum() == 5
