"""Robust interpretive parsing in the online learners."""

import pytest
from scipy import stats

from learners import gla, nhg
from support.factories import make_tableaux
from support.online_data import for_each_learner

# The overt form "x" has a parse that violates A and one that violates B; "y" violates C.
HIDDEN = make_tableaux(
    "A B C",
    ("in", [("x1", 1, 1, 0, 0), ("y", 0, 0, 0, 1), ("x2", 0, 0, 1, 0)]),
    overt=["x", "y", "x"],
)


@for_each_learner
def test_interpretive_parsing_selects_optimal_parse(learn):
    start = {"A": 90, "B": 50, "C": 10}
    result = learn(HIDDEN, start=start, schedule=[(1, 1, 1)], seed=1)
    assert result.grammar.values == {"A": 90, "B": 49, "C": 11}
    correct = learn(HIDDEN, start=start | {"C": 130}, trials=1000, seed=1)
    assert correct.schedule.error_counts == [0] * 4
    assert correct.log_likelihood == pytest.approx(0, abs=1e-9)


def test_gla_warns_on_tied_parse():
    rows = [("x1", 1, 1, 0), ("x2", 0, 0, 1), ("y", 0, 0, 1)]
    result = gla(
        make_tableaux("A B", ("in", rows), overt="xxy"), start={"A": 150}, trials=1000, seed=1
    )
    assert result.prediction.misplaced == pytest.approx(0.5)
    assert "converged on wrong parses" in result.notes[0].message


@pytest.mark.parametrize(("learn", "options"), [(gla, {}), (nhg, {"negative": True})])
def test_resample_parse_is_independent_of_error(learn, options):
    fixed = {"start": {"A": 1, "B": 0, "C": 0}, "schedule": [(60_000, 0, 0)], "seed": 1}
    results = [
        learn(HIDDEN, resample_parse=resample, full_history=True, **fixed, **options)
        for resample in (False, True)
    ]
    reused_rate, resampled_rate = (
        (result.schedule.error_history.observed == 2).mean() for result in results
    )
    assert resampled_rate == pytest.approx(
        stats.norm.cdf(1 / (results[0].grammar.noise * 2**0.5)), abs=0.015
    )
    assert reused_rate < resampled_rate - 0.015


@for_each_learner
def test_train_online_matches_variable_overt_forms(learn):
    result = learn(HIDDEN.replace(frequencies=[1, 3, 0]), seed=1)
    assert result.prediction.probabilities[1] == pytest.approx(0.75, abs=0.015)
