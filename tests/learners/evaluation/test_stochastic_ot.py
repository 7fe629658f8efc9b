"""Stochastic OT probabilities, against closed forms and brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import integrate, stats

from learners import StochasticOT
from support.brute_force import find_optima, iter_total_orders
from support.factories import generate_tableaux
from support.noisy_predictions import (
    PHI,
    TWO_CANDIDATES,
    assert_within_sampling_error,
    make_single_tableau,
    map_to_constraints,
)


@pytest.mark.parametrize("value_difference", [0, 0.5, -3, 20, 60])
def test_stochastic_ot_two_constraints_give_normal_probability(value_difference):
    prediction = StochasticOT({"A": 100 + value_difference, "B": 100}).evaluate(TWO_CANDIDATES)
    z = value_difference / (2 * 2**0.5)
    assert prediction.sample_size is None
    assert prediction.probabilities == pytest.approx(stats.norm.cdf([z, -z]), rel=1e-9, abs=0)


def test_stochastic_ot_two_contenders_match_quadrature():
    tableaux = make_single_tableau([[0, 0, 2, 5], [1, 3, 0, 5], [1, 3, 1, 5]])
    grammar = StochasticOT(
        map_to_constraints(tableaux, [1, 0, 2, 9]), map_to_constraints(tableaux, [1, 3, 2, 1])
    )
    cdf, pdf = stats.norm.cdf, stats.norm.pdf
    second = integrate.quad(lambda x: pdf(x, 2, 2) * cdf(x, 1, 1) * cdf(x, 0, 3), -30, 30)[0]
    assert grammar.predict(tableaux) == pytest.approx([1 - second, second, 0], abs=1e-9)
    assert grammar.compute_ranking_probabilities()[0, 1] == pytest.approx(PHI(1 / 10**0.5))


@settings(max_examples=25)
@given(generate_tableaux(candidates=6))
def test_stochastic_ot_equal_values_give_share_of_total_orders(tableaux):
    columns = range(tableaux.n_constraints)
    is_optimal = np.array(
        [find_optima(tableaux, order) for order in iter_total_orders([columns])], float
    ).T
    expected = (is_optimal / tableaux.reduce_by_tableau(is_optimal)[tableaux.tableau_index]).mean(
        axis=1
    )
    probabilities = StochasticOT(dict.fromkeys(tableaux.constraints, -1)).predict(tableaux)
    assert_within_sampling_error(probabilities, expected, 100_000)
    assert tableaux.reduce_by_tableau(probabilities) == pytest.approx(1)


def test_stochastic_ot_handles_hundreds_of_contenders():
    rng = np.random.default_rng(0)
    violations = rng.choice([-1, 0, 0.5, 1e9], (200, 70))
    tableaux, values = make_single_tableau(violations.tolist()), rng.normal(0, 3, 70)
    orders = np.argsort(rng.normal(values, 2, (3000, 70)), axis=1)
    winners = [np.lexsort(violations.T[order])[0] for order in orders]
    probabilities = StochasticOT(map_to_constraints(tableaux, values)).predict(tableaux)
    assert_within_sampling_error(probabilities, np.bincount(winners, minlength=200) / 3000, 3000)
