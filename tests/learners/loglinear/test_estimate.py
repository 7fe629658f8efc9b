"""Extreme scales, idle and collinear constraints, and bounds."""

import itertools
import math

import numpy as np
import pytest

import learners
from support.factories import make_tableaux
from support.maxent import (
    generate_degenerate_tableaux,
    make_binary_input,
)

SCALES = [1e-9, 1e-3, 1, 1000, 1e12]


@pytest.mark.parametrize(
    ("violations", "token_count"), list(itertools.product(SCALES, [1e-9, 1, 1e6, 1e12]))
)
def test_weight_equals_log_odds_at_any_scale(violations, token_count):
    result = learners.maxent(
        make_tableaux("A", ("x", [("a", 3 * token_count, 0), ("b", token_count, violations)]))
    )
    assert result.grammar.values["A"] * violations == pytest.approx(math.log(3), rel=1e-9)
    if token_count >= 1:
        assert result.standard_errors["A"] * violations == pytest.approx(
            (4 / 3 / token_count) ** 0.5
        )


@pytest.mark.parametrize("seed", range(30))
def test_fit_is_invariant_to_column_scales(seed):
    tableaux = generate_degenerate_tableaux(seed)
    scales = 10.0 ** np.random.default_rng(seed).integers(-8, 9, tableaux.n_constraints)
    unscaled = learners.maxent(tableaux)
    scaled = learners.maxent(tableaux.replace(violations=tableaux.violations * scales))
    assert scaled.log_likelihood == pytest.approx(unscaled.log_likelihood, abs=1.1e-6)
    assert scaled.rank == unscaled.rank


def test_shared_violations_do_not_reduce_precision():
    result = learners.maxent(make_tableaux("A", ("x", [("a", 3, 1e13), ("b", 1, 1e13 + 1)])))
    assert result.prediction.probabilities == pytest.approx([0.75, 0.25], abs=1e-12)


def test_constraint_with_only_rounding_differences_is_idle():
    result = learners.maxent(make_tableaux("A", ("x", [("a", 3, 0.3), ("b", 1, 0.1 + 0.2)])))
    assert result.idle == ["A"]


def test_constraints_with_single_candidate_are_idle():
    result = learners.maxent(
        make_tableaux("A B", ("x", [("a", 5, 1, 2)])), tests=True, profile=True
    )
    assert (result.grammar.values, result.idle) == ({"A": 0, "B": 0}, ["A", "B"])
    assert (result.log_likelihood, result.rank) == (0, 0)
    assert result.intervals["A"] == [0, None]


@pytest.mark.parametrize("sigma", [None, 1e3, 1e6])
def test_duplicate_constraints_share_weight(sigma):
    tableaux = make_tableaux("A B C", ("x", [("a", 3e8, 0, 0, 0), ("b", 1e8, 1, 1, 2)]))
    result = learners.maxent(tableaux, sigma=sigma)
    assert result.grammar.vector == pytest.approx(np.array([1, 1, 2]) * math.log(3) / 6, abs=1e-8)
    assert result.collinear == ["A", "B", "C"]


def test_duplicate_constraints_with_wide_prior_differ_by_prior_means():
    tableaux = make_tableaux("A B", ("x", [("a", 1e9, 0, 0), ("b", 1e6, 1, 1)]))
    values = learners.maxent(tableaux, sigma=1e5, mu={"A": 2}).grammar.values
    assert values["A"] - values["B"] == pytest.approx(2)
    assert values["A"] + values["B"] == pytest.approx(math.log(1000))


def test_weights_respect_bounds_and_fixed_values():
    tableaux = make_tableaux(
        "A B", make_binary_input("x", 10, 30, 1, 0), make_binary_input("y", 30, 10, 1, 1)
    )
    signed = learners.maxent(tableaux, negative_weights=True)
    assert signed.grammar.values == pytest.approx({"A": -math.log(3), "B": math.log(9)})
    non_negative = learners.maxent(tableaux)
    assert (non_negative.at_bound, non_negative.standard_errors["A"]) == (["A"], None)
    fixed = learners.maxent(tableaux, fixed={"A": 0.5}, tests=True)
    assert fixed.grammar.values == pytest.approx({"A": 0.5, "B": math.log(3) - 0.5})
    assert (fixed.rank, fixed.standard_errors["A"], len(fixed.tests)) == (1, None, 1)
    assert learners.maxent(tableaux, upper=0.25).grammar.values == {"A": 0, "B": 0.25}
    with pytest.raises(learners.SettingError, match="Cannot test against A"):
        learners.maxent(tableaux, lower={"A": 1}, against=["A"])
