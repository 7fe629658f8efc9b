"""Files stored in a released format version open whole."""

import json
import shlex
import shutil

import pytest

import learners
from otsuite.app import dispatch_command
from support.paths import ROOT, SAMPLES

STORED_V1 = ROOT / "tests" / "data" / "stored_v1"
MANIFEST = json.loads((STORED_V1 / "manifest.json").read_text("utf-8"))["files"]
CASES = [case for entry in MANIFEST for case in entry["opened_by"]]
SINGLE_RESULTS = [
    path for path in sorted(STORED_V1.glob("learn_*.json")) if "runs" not in path.stem
]


@pytest.fixture(scope="module")
def working_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stored")
    for source in (STORED_V1, SAMPLES):
        shutil.copytree(source, directory / source.name)
    return directory


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["command"])
def test_command_opens_stored_file(case, working_directory, monkeypatch, capsys):
    monkeypatch.chdir(working_directory)
    expected_status = case.get("exit_status", 0)
    assert dispatch_command(shlex.split(case["command"])[1:]) == expected_status
    if expected_status != 0:
        return
    output = json.loads(capsys.readouterr().out)
    assert {key: output[key] for key in case["expected"]} == case["expected"]
    if "expected_predicted" in case:
        predicted = [row["predicted"] for row in output["predictions"]]
        assert predicted == pytest.approx(case["expected_predicted"], abs=case["tolerance"])


@pytest.mark.parametrize("path", SINGLE_RESULTS, ids=lambda path: path.name)
def test_result_from_dict_keeps_every_entry(path):
    stored = json.loads(path.read_text("utf-8"))
    reopened = learners.Result.from_dict(stored).to_dict()
    stored_tableaux = stored.pop("tableaux")
    assert {key: reopened[key] for key in stored} == stored
    assert stored_tableaux.items() <= reopened["tableaux"].items()
