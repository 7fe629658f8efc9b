"""The derivatives of the likelihood."""

import numpy as np
import pytest

import learners
from learners.loglinear.marginal import MarginalLikelihood
from learners.loglinear.objective import Likelihood
from support.maxent import (
    generate_degenerate_tableaux,
)


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_gradient_and_hessian_match_finite_differences(seed, hidden):
    tableaux = generate_degenerate_tableaux(seed)
    likelihood = Likelihood(tableaux.compact_violations, tableaux.sizes, tableaux.counts)
    if hidden:
        tableaux = tableaux.replace(overt=["ab"[i % 2] for i in range(tableaux.n_candidates)])
        likelihood = MarginalLikelihood.from_tableaux(tableaux, tableaux.compact_violations)
    weights = np.random.default_rng(seed).normal(size=tableaux.n_constraints)

    def compute_loss(point):
        grammar = learners.MaxEnt(dict(zip(tableaux.constraints, point, strict=True)))
        return -grammar.evaluate(tableaux).log_likelihood

    def approximate_derivative(function):
        steps = 1e-5 * np.eye(len(weights))
        quotients = [(function(weights + step) - function(weights - step)) / 2e-5 for step in steps]
        return pytest.approx(np.array(quotients), abs=1e-7 * tableaux.counts.sum())

    gradient, hessian = likelihood.compute_gradient_and_hessian(
        likelihood.compute_log_probabilities(weights)
    )
    assert likelihood.compute_loss(likelihood.compute_log_probabilities(weights)) == pytest.approx(
        compute_loss(weights)
    )
    assert gradient == approximate_derivative(compute_loss)
    assert hessian == approximate_derivative(
        lambda point: likelihood.compute_gradient_and_hessian(
            likelihood.compute_log_probabilities(point)
        )[0]
    )
