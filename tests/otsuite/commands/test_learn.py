"""The `learn` command."""

import pytest

from support.cli_runner import run_in_process, run_in_process_json
from support.paths import SAMPLES

NASALS = SAMPLES / "nasals.txt"
HEADER = "\t\t\tNoCoda\tMax\n\t\t\tNoCoda\tMax\n"


def test_learn_prints_strata_and_annotated_tableaux():
    text = run_in_process("learn", "rcd", NASALS).stdout
    assert "*Nasal coda, Max-IO, Dep-IO" in text
    assert "☞" in text and "*!" in text


def test_learn_json_has_public_keys_and_respects_apriori():
    data = run_in_process_json("learn", "rcd", NASALS, "--apriori", SAMPLES / "nasals_apriori.txt")
    assert data["strata"] == [
        ["*Nasal coda", "Max-IO"],
        ["Dep-IO"],
        ["Ident(nasal)", "No Coda"],
        ["*Nasal vowel"],
    ]
    assert (data["learner"], data["consistent"], data["omitted"]) == ("rcd", True, [])
    assert data["settings"]["apriori"] == [["Max-IO", "Dep-IO"]]
    first = {"tableau": 1, "input": "/bɔn/", "candidate": "bɔ̃", "observed": 1, "predicted": 1}
    assert data["predictions"][0] == first


@pytest.mark.parametrize(
    ("content", "expected_fragments"),
    [
        (None, ["data.txt"]),
        ("", ["empty"]),
        (HEADER + "pat\tpa\t1\t\tx\n\tpat\t\t1\t\n", ["E3", "'x'"]),
        (HEADER + "pat\tpa\t\t\t1\n\tpat\t\t1\t\n", ["frequency above 0"]),
    ],
)
def test_learn_invalid_input_writes_nothing(tmp_path, content, expected_fragments):
    if content is not None:
        (tmp_path / "data.txt").write_text(content)
    process = run_in_process(
        "learn", "maxent", "data.txt", "-o", "out.xlsx", status=1, cwd=tmp_path
    )
    assert all(fragment in process.stderr for fragment in expected_fragments), process.stderr
    assert not process.stdout
    assert {path.name for path in tmp_path.iterdir()} <= {"data.txt"}


def test_learn_cyclic_apriori_table_names_cells(tmp_path):
    table = tmp_path / "apriori.txt"
    table.write_text("\tMax\tDep\tNoCoda\nMax\t\t1\nDep\t\t\t1\nNoCoda\t1\n")
    stderr = run_in_process("learn", "rcd", NASALS, "--apriori", table, status=1).stderr
    assert all(fragment in stderr for fragment in ("cycle", "C2", "D3", "B4")), stderr
