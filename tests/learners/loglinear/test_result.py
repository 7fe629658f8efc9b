"""The statistics of a MaxEnt result, and their dependence on token counts and seeds."""

import math
import pickle

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import chi2

import learners
from learners.parallel import using
from support.factories import make_tableaux
from support.maxent import (
    compute_binary_log_likelihood,
    make_binary_input,
    simulate_tableaux,
)


def test_statistics_of_one_weight_match_closed_form():
    result = learners.maxent(make_tableaux("A", make_binary_input("x", 30, 10, 1)), tests=True)
    weight, error, best = (
        math.log(3),
        math.sqrt(1 / 30 + 1 / 10),
        compute_binary_log_likelihood(30, 10, math.log(3)),
    )
    assert result.standard_errors["A"] == pytest.approx(error)
    assert result.intervals["A"] == pytest.approx(weight + 1.959964 * error * np.array([-1, 1]))
    assert result.criteria == pytest.approx(
        {"aic": 2 - 2 * best, "aicc": 2 - 2 * best + 4 / 38, "bic": math.log(40) - 2 * best}
    )
    [test] = result.tests
    assert test.statistic == pytest.approx(2 * (best - compute_binary_log_likelihood(30, 10, 0)))
    assert (test.p_chi2, test.p) == pytest.approx(chi2.sf(test.statistic, 1) * np.array([1, 0.5]))


@pytest.mark.parametrize("prior", [{"sigma": 0.5}, {"sigma2": 0.25}, {"sigma": {"A": 0.5}}])
def test_prior_matches_closed_form_and_is_excluded_from_log_likelihood(prior):
    result = learners.maxent(
        make_tableaux("A", make_binary_input("x", 30, 10, 1)), mu=2, tests=True, **prior
    )
    weight = brentq(lambda w: 40 / (1 + math.exp(w)) - 10 - (w - 2) / 0.25, 0, 5)
    p = 1 / (1 + math.exp(weight))
    assert result.grammar.values["A"] == pytest.approx(weight)
    assert result.log_likelihood == pytest.approx(compute_binary_log_likelihood(30, 10, weight))
    assert result.penalty == pytest.approx((weight - 2) ** 2 / 0.5)
    assert result.standard_errors["A"] == pytest.approx((40 * p * (1 - p) + 4) ** -0.5)
    assert result.tests == learners.maxent(result.tableaux, tests=True).tests


def test_statistics_on_proportions_are_withheld_without_tokens():
    proportions = make_tableaux("A", make_binary_input("x", 0.75, 0.25, 1))
    data = learners.maxent(proportions, tests=True, bootstrap=5).to_dict()
    assert data["values"]["A"] == pytest.approx(math.log(3))
    assert not {"standard_errors", "intervals", "bic", "aicc", "tests", "bootstrap"} & set(data)
    assert data["omitted"] == ["standard_errors", "tests", "bootstrap"]
    scaled, counts = (
        learners.maxent(proportions, tokens=40),
        learners.maxent(make_tableaux("A", make_binary_input("x", 30, 10, 1))),
    )
    assert scaled.standard_errors == pytest.approx(counts.standard_errors)
    assert scaled.criteria == pytest.approx(counts.criteria)


def test_tableau_weights_count_as_tokens():
    weighted = make_tableaux(
        "A", make_binary_input("x", 3, 1, 1), make_binary_input("y", 1, 1, 1), weights=[1, 3]
    )
    pooled = learners.maxent(make_tableaux("A", make_binary_input("x", 6, 4, 1)))
    assert learners.maxent(weighted).standard_errors == pytest.approx(pooled.standard_errors)
    assert learners.maxent(weighted, tokens=10).tableaux.totals == pytest.approx([5, 15])


def test_result_with_same_seed_is_independent_of_worker_count():
    tableaux, options = (
        simulate_tableaux([0.5, 1], seed=0),
        {"bootstrap": 6, "folds": 2, "tests": True},
    )
    assert learners.maxent(tableaux).seed is None
    first = learners.maxent(tableaux, **options)
    with using(2):
        repeated = learners.maxent(tableaux, seed=first.seed, **options)
    assert pickle.loads(pickle.dumps(repeated)).to_dict() == first.to_dict()
