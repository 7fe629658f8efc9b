"""Online MaxEnt against the batch fit."""

import pytest

import learners
from support.factories import make_tableaux
from support.maxent import (
    TWO_CANDIDATES,
)


def test_online_fit_marks_undetermined_test_items():
    tableaux = make_tableaux(
        "A Idle",
        ("x", [("a", 3, 0, 0), ("b", 1, 1, 0)]),
        ("determined", [("a", 0, 0, 0), ("b", 0, 2, 0)]),
        ("undetermined", [("a", 0, 0, 0), ("b", 0, 0, 1)]),
    )
    result = learners.maxent(tableaux, online=True, trials=100, seed=0)
    assert result.prediction.undetermined.tolist() == [False, False, True]


def test_online_fit_with_prior_approaches_batch_fit():
    options = {"sigma": 1, "mu": {"B": 1}, "fixed": {"A": 1.5}}
    online = learners.maxent(TWO_CANDIDATES, online=True, seed=0, **options)
    batch = learners.maxent(TWO_CANDIDATES, **options)
    assert online.grammar.values == pytest.approx(batch.grammar.values, abs=0.05)


def test_online_fit_reports_idle_and_unbounded_constraints():
    tableaux = make_tableaux("A B Same", ("x", [("a", 1, 0, 1, 2), ("b", 0, 1, 0, 2)]))
    options = {"online": True, "trials": 1000, "seed": 0}
    data = learners.maxent(tableaux, **options).to_dict()
    assert (data["idle"], data["unbounded"]) == (["Same"], ["A"])
    assert any("separable" in note["message"] for note in data["notes"])
    assert learners.maxent(tableaux, sigma=1, **options).unbounded == []
    ranked = learners.maxent(tableaux, apriori=[("B", "A")], **options).to_dict()
    assert "unbounded" not in ranked and ranked["omitted"] == ["unbounded"]
