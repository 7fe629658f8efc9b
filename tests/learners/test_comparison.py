"""`compare` with test data, folds and token counts."""

import json

import numpy as np
import pytest

import learners
import otio
from support.cli_runner import run_in_process, run_in_process_json
from support.factories import make_tableaux


def make_coin_input(name, heads, tails):
    return (name, [("heads", heads, 0), ("tails", tails, 1)])


def test_compare_test_data_are_not_trained_on():
    training, test = (
        make_tableaux("*Tails", make_coin_input("a", 8, 2)),
        make_tableaux("*Tails", make_coin_input("b", 1, 3)),
    )
    result = learners.compare(training, test=test, learners="maxent").to_dict()["results"][0]
    assert result["test"]["log_likelihood"] == pytest.approx(np.log(0.8) + 3 * np.log(0.2))


def test_compare_folds_keep_tableau_numbers():
    coins = (
        make_coin_input("wug", 0, 0),
        make_coin_input("a", 9, 1),
        make_coin_input("b", 4, 6),
        make_coin_input("c", 8, 2),
    )
    comparison = learners.compare(
        make_tableaux("*Tails", *coins), learners="maxent", folds=10, seed=4
    )
    held_out = comparison.to_dict()["results"][0]["cross_validation"]
    assert held_out["wrong"] == [3]
    assert [row["tableau"] for row in held_out["predictions"][::2]] == [2, 3, 4]
    assert comparison.to_records()[0]["seed"] == 4
    assert any("so 3 folds" in note.message for note in comparison.notes)


def test_compare_marks_undetermined_test_inputs(tmp_path):
    training = make_tableaux("A B", ("x", [("a", 3, 0, 0), ("b", 1, 1, 1)]))
    wugs = make_tableaux("A B", ("wug", [("a", 0, 1, 0), ("b", 0, 0, 1)]))
    otio.write(training, tmp_path / "training.txt")
    otio.write(wugs, tmp_path / "wugs.txt")
    arguments = "compare", "training.txt", "--test", "wugs.txt", "--learners", "maxent"
    assert "Left open for" in run_in_process(*arguments, cwd=tmp_path).stdout
    data = run_in_process_json(*arguments, cwd=tmp_path)
    assert data["test_source"]["sha256"] == otio.read(tmp_path / "wugs.txt").sha256
    assert [row["undetermined"] for row in data["results"][0]["test"]["predictions"]] == [True] * 2


def test_compare_tokens_rescale_test_data():
    training, test = (
        make_tableaux("*Tails", make_coin_input("a", 0.8, 0.2)),
        make_tableaux("*Tails", make_coin_input("b", 0.25, 0.75)),
    )
    row = learners.compare(training, test=test, learners="maxent", tokens=4).to_records()[0]
    assert row["test_log_likelihood"] == pytest.approx(np.log(0.8) + 3 * np.log(0.2))


def test_compare_directory_pairs_praat_files_and_lists_subdirectories(tmp_path):
    otio.write(make_tableaux("*Tails", make_coin_input("a", 8, 2)), tmp_path / "coin.OTGrammar")
    (tmp_path / "older").mkdir()
    process = run_in_process("compare", tmp_path, "--learners", "maxent", "--json")
    [entry] = json.loads(process.stdout)["files"]
    assert entry["results"][0]["values"]["*Tails"] == pytest.approx(np.log(4))
    assert "not read: older" in process.stderr


def test_compare_tokens_rescale_data_of_every_learner():
    comparison = learners.compare(
        make_tableaux("*Tails", make_coin_input("a", 0.8, 0.2)), tokens=10, trials=1000
    )
    assert {result.tableaux.totals.sum() for result in comparison.results} == {10}
