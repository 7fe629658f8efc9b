"""MaxEnt with hidden structure."""

import math

import numpy as np
import pytest

import learners
from learners import MaxEnt
from support.factories import make_tableaux


def test_likelihood_sums_over_parses_of_overt_form():
    rows = [("(a)", 6, 0), ("(b)", 2, 1), ("[a]", 0, 0)]
    result = learners.maxent(make_tableaux("A", ("x", rows), overt=["a", "b", "a"]))
    assert result.grammar.values["A"] == pytest.approx(math.log(1.5))
    assert result.log_likelihood == pytest.approx(6 * math.log(0.75) + 2 * math.log(0.25))
    assert result.standard_errors is None
    assert learners.maxent(result.tableaux, seed=result.seed).to_dict() == result.to_dict()


def test_fit_keeps_improbable_parses_when_another_form_is_attested():
    rows = [("a1", 5, 0, 0), ("a2", 0, 1, 0), ("b", 5, 0, 1)]
    tableaux = make_tableaux("A B", ("x", rows), overt="aab")
    result = learners.maxent(tableaux, fixed={"B": 50}, sigma=1, seed=0)
    weight = result.grammar.values["A"]
    assert weight == pytest.approx(5 / (1 + math.exp(weight)), abs=1e-4)


@pytest.mark.parametrize(("restarts", "expected_count"), [(None, 60), (20, 20)])
def test_restarts_by_default_continue_until_best_fit_repeats(restarts, expected_count, monkeypatch):
    tableaux = make_tableaux("A", ("x", [("(a)", 6, 0), ("(b)", 2, 1), ("[a]", 0, 0)]), overt="aba")
    optima = iter(np.where(np.isin(np.arange(200), [3, 45]), math.log(1.5), 5.0)[:, None])
    monkeypatch.setattr("learners.loglinear.marginal._find_local_optimum", lambda *_: next(optima))
    result = learners.maxent(tableaux, restarts=restarts, seed=0)
    assert f"of {expected_count} starts" in result.notes[-1].message


def test_restarts_escape_local_maximum():
    tableaux = make_tableaux(
        "A B",
        ("x", [("a1", 50, 1, 0), ("a2", 0, -1, 0), ("b", 1, 0, 0)]),
        ("y", [("a", 6, 0, 0), ("b", 4, 1, 0)]),
        ("z", [("a", 3, 0, 0), ("b", 1, 0, 1)]),
        overt="aababab",
    )
    result = learners.maxent(tableaux, negative_weights=True, seed=0)
    grid = [MaxEnt({"A": weight, "B": math.log(3)}) for weight in np.linspace(-5, 5, 501)]
    best = max(grammar.evaluate(tableaux).log_likelihood for grammar in grid)
    assert np.ptp(result.estimate.restart_scores) > 1
    assert best <= result.log_likelihood < best + 1e-3
