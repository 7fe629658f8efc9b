"""Small probabilities and standard errors, against closed forms and repeated samples."""

import numpy as np
import pytest
from scipy import integrate, stats

from learners import NoisyHG, Prediction, StochasticOT
from learners.evaluation import stochastic_ot
from support.noisy_predictions import (
    assert_within_sampling_error,
    make_single_tableau,
    map_to_constraints,
)


def integrate_maximum_probability(means, index):
    """The probability that this one of independent unit normal variates is the largest."""
    others = np.delete(means, index)
    points = np.linspace(means.min() - 9, means.max() + 9, 4000)
    density = stats.norm.pdf(points, means[index]) * stats.norm.cdf(points[:, None], others).prod(1)
    return integrate.trapezoid(density, points)


@pytest.mark.parametrize("max_fine_cells", [0, 50_000])
@pytest.mark.parametrize("seed", range(3))
def test_stochastic_ot_rare_forms_match_quadrature(seed, max_fine_cells, monkeypatch):
    """Each candidate violates one constraint of its own, so the lowest constraint decides."""
    monkeypatch.setattr(stochastic_ot, "_MAX_FINE_CELLS", max_fine_cells)
    tableaux = make_single_tableau(np.eye(6).tolist())
    if not max_fine_cells:
        tableaux = tableaux.replace(frequencies=np.zeros(6))
    values = np.random.default_rng(seed).uniform(0, 20, 6)
    expected = np.array([integrate_maximum_probability(-values / 2, i) for i in range(6)])
    prediction = StochasticOT(map_to_constraints(tableaux, values)).evaluate(tableaux)
    is_checked = expected > (1e-30 if max_fine_cells else 1e-9)
    assert prediction.sample_size is None
    assert prediction.probabilities[is_checked] == pytest.approx(
        expected[is_checked], rel=0.02, abs=0
    )


def test_stochastic_ot_chain_matches_sample_past_state_bound(monkeypatch):
    rng = np.random.default_rng(0)
    tableaux = make_single_tableau(rng.integers(0, 3, (14, 9)).tolist())
    values, noise = rng.normal(0, 2, 9), rng.uniform(1, 3, 9)
    grammar = StochasticOT(
        map_to_constraints(tableaux, values), map_to_constraints(tableaux, noise)
    )
    exact = grammar.evaluate(tableaux)
    monkeypatch.setattr(stochastic_ot, "MAX_TABLEAU_STATES", 20)
    sampled = grammar.evaluate(tableaux)
    assert (exact.sample_size, sampled.sample_size) == (None, 100_000)
    assert_within_sampling_error(sampled.probabilities, exact.probabilities, 10**9)


@pytest.mark.parametrize("variant", [{}, {"floor": None}, {"noise_per": "candidate"}])
def test_noisy_hg_rare_forms_match_quadrature(variant):
    tableaux, values = make_single_tableau(np.eye(4).tolist()), np.array([30.0, 31, 36, 42])
    expected = [integrate_maximum_probability(-values, index) for index in range(4)]
    grammar = NoisyHG(map_to_constraints(tableaux, values), **variant)
    assert grammar.predict(tableaux) == pytest.approx(expected, rel=0.02, abs=0)


def test_noisy_hg_rare_tie_at_floor_matches_closed_form():
    tableaux = make_single_tableau([[0, 0], [1, 2]])
    probability = NoisyHG({"C0": 5, "C1": 4}).predict(tableaux)[1]
    assert probability == pytest.approx(
        stats.norm.cdf(-5) * stats.norm.cdf(-4) / 2, rel=0.03, abs=0
    )


@pytest.mark.parametrize("variant", [{}, {"demi_gaussian": True}])
def test_log_likelihood_se_matches_spread_over_seeds(variant):
    tableaux = make_single_tableau([[1, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 2]])
    grammar = NoisyHG({"C0": 1, "C1": 0.5, "C2": 0.2}, **variant)
    if variant:
        tableaux = tableaux.replace(frequencies=[9, 1, 0, 4])
    predictions = [grammar.evaluate(tableaux, seed=seed) for seed in range(25)]
    spread = np.std([prediction.log_likelihood for prediction in predictions], ddof=1)
    assert np.mean([p.log_likelihood_se for p in predictions]) == pytest.approx(spread, rel=0.5)


def test_log_likelihood_se_without_replicates_is_binomial():
    prediction = Prediction(make_single_tableau([[0], [1]]), np.array([0.2, 0.8]), 10_000)
    assert prediction.log_likelihood_se == pytest.approx((1 / 0.2 - 1 / 0.8) * 0.004)
