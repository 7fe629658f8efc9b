"""Results and grammars with indexed constraints, in Python and in commands."""

import json
import pickle

import numpy as np
import pytest

import learners
import otio
from learners import Grammar, IndexedGrammar, Ranking
from support.cli_runner import run_in_process_json
from support.edl_data import EXCEPTIONS, HEBREW_PATH
from support.factories import make_tableaux


@pytest.fixture
def hebrew():
    return otio.read(HEBREW_PATH)


def test_indexed_result_stores_evidence_and_new_words(hebrew):
    result = pickle.loads(pickle.dumps(learners.edl(hebrew, index=True, seed=0)))
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert [constraint["inputs"] for constraint in data["indexed"]] == [
        EXCEPTIONS[:3],
        EXCEPTIONS[3:],
    ]
    assert data["indexed"][0]["constraint"] == "*V-Stop"
    for constraint in data["indexed"]:  # 20 tokens, each twice as likely as by chance
        assert np.allclose(constraint["log_likelihood_ratios"], 20 * np.log(2), atol=2)
    assert {row["tableau"] for row in data["new_words"]} == {1, 2, 3, 4}
    assert all(abs(row["new_word"] - 0.5) < 0.06 for row in data["new_words"])
    stored = Grammar.from_dict(data["grammar"])
    assert stored.predict(hebrew) == pytest.approx(result.prediction.probabilities)


def test_indexed_grammar_matches_words_across_unicode_forms():
    grammar = IndexedGrammar(Ranking(["Max-L", "*Coda", "Max"]), [("Max-L", "Max", ["p\u00e1t"])])
    rows = [("pa", 0, 1, 0), ("pat", 0, 0, 1)]
    tableaux = make_tableaux("Max *Coda", ("pa\u0301t", rows), ("wug", rows))
    assert set(grammar.constraints) == {"Max", "*Coda"}
    assert grammar.predict(tableaux).tolist() == [0, 1, 1, 0]


def test_write_indexed_produces_input_for_other_learners(tmp_path):
    target, report = tmp_path / "indexed.txt", tmp_path / "report.html"
    run_in_process_json(
        "learn", "edl", HEBREW_PATH, "--index", "--seed", 1, "--write-indexed", target, "-o", report
    )
    assert learners.maxent(otio.read(target)).prediction.misplaced < 0.001
    assert "What a new word would do" in report.read_text(encoding="utf-8")


def test_repeat_counts_indexings_per_word(hebrew):
    rows = learners.repeat("edl", hebrew, 3, index=True, seed=1).to_dict()["times_indexed"]
    assert [row["runs"] for row in rows] == [3] * 4 + [0] * 8


def test_indexed_grammar_rejects_already_indexed_tableaux(hebrew):
    result = learners.rcd(hebrew, index=True)
    with pytest.raises(otio.InputError, match="adds the columns"):
        result.grammar.predict(result.indexed_tableaux)


@pytest.mark.parametrize("learner", ["edl", "rcd"])
def test_predict_reports_matched_indexed_words(hebrew, learner, tmp_path):
    stored, other, report = (tmp_path / name for name in ("grammar.json", "other.txt", "out.txt"))
    seed_options = ["--seed", 1, "--iterations", 48] if learner == "edl" else []
    run_in_process_json("learn", learner, HEBREW_PATH, "--index", *seed_options, "-o", stored)
    respelled = hebrew.replace(inputs=[word.replace("/dakar/", "dakar") for word in hebrew.inputs])
    otio.write(respelled.select_constraints([3, 2, 1, 0]), other)
    rows = run_in_process_json("predict", stored, other, "-o", report)["predictions"]
    assert rows[1]["predicted"] > 0.98
    assert rows[6]["predicted"] < 0.6
    assert "(indexed) finds 0 of its 1 word here" in report.read_text(encoding="utf-8")
