"""Among equally good weights, the fit returns those of least norm."""

import itertools
import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import learners
from support.factories import make_tableaux
from support.maxent import (
    generate_degenerate_tableaux,
    subtract_most_frequent_rows,
)

SCALES = [1e-9, 1e-3, 1, 1000, 1e12]


@pytest.mark.parametrize("seed", range(40))
def test_weights_have_no_larger_norm_than_slsqp(seed):
    tableaux = generate_degenerate_tableaux(seed)
    result = learners.maxent(tableaux)
    weights, rows, separated = (
        result.grammar.vector,
        subtract_most_frequent_rows(tableaux),
        result.estimate.fit.separated,
    )
    totals = tableaux.totals[tableaux.tableau_index]
    _, singular_values, right_vectors = np.linalg.svd(rows[~separated])
    row_space = right_vectors[: (singular_values > 1e-9).sum()]
    log_probabilities = result.prediction.log_probabilities

    def compute_slack(point):
        log_costs = np.log(totals) + log_probabilities - rows @ (point - weights)
        return math.log(9e-7) - logsumexp(log_costs[separated])

    constraints = []
    if len(row_space):
        constraints.append({"type": "eq", "fun": lambda point: row_space @ (point - weights)})
    if separated.any():
        constraints.append({"type": "ineq", "fun": compute_slack})
    bounds = [(0, None)] * len(weights)
    reference = minimize(
        lambda w: w @ w, weights, bounds=bounds, constraints=constraints, method="SLSQP"
    )
    assert np.linalg.norm(weights) <= np.linalg.norm(reference.x) + 1e-5


@pytest.mark.parametrize("seed", range(3))
def test_weights_on_large_categorical_data_attain_dual_bound(seed):
    violations = np.random.default_rng(seed).poisson(0.4, (400, 10, 18))
    violations = np.array([sorted(rows.tolist()) for rows in violations])
    violations = violations[(violations[:, 0] != violations[:, 1]).any(axis=1)]
    inputs = [("x", [(str(i), i == 0, *row) for i, row in enumerate(rows)]) for rows in violations]
    tableaux = make_tableaux([f"C{column}" for column in range(18)], *inputs)
    weights = learners.maxent(tableaux).grammar.vector
    rows = subtract_most_frequent_rows(tableaux)[tableaux.counts == 0]
    costs = np.exp(-rows @ weights)
    # Any multipliers give a lower bound on the norm. The best are in proportion to the costs.
    rows, costs = rows[costs > 1e-30], costs[costs > 1e-30]
    multipliers = costs * (weights @ weights) / (costs @ rows @ weights)
    system = (rows.T * multipliers**0.5)[weights > 0]
    multipliers += (
        multipliers**0.5 * np.linalg.lstsq(system, (weights - multipliers @ rows)[weights > 0])[0]
    )
    norm_lower_bound = (
        -multipliers
        @ np.log(9e-7 * multipliers / multipliers.sum())
        / np.linalg.norm((multipliers @ rows).clip(0))
    )
    assert norm_lower_bound > 1000
    assert np.linalg.norm(weights) == pytest.approx(norm_lower_bound, rel=1e-6)


@pytest.mark.parametrize(
    ("violations", "token_count"), list(itertools.product(SCALES, [1, 1e6, 1e12]))
)
def test_log_likelihood_on_separable_data_is_just_within_tolerance(violations, token_count):
    result = learners.maxent(
        make_tableaux("A B", ("x", [("a", token_count, 0, 1), ("b", 0, violations, 0)]))
    )
    assert -1e-6 < result.log_likelihood < -0.8e-6
    assert result.unbounded == ["A"]
    assert result.grammar.values["B"] == 0
