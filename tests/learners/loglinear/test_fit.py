"""The MaxEnt fit against closed forms and independent optimizers."""

import numpy as np
import pytest
from scipy.optimize import minimize

import learners
from learners.errors import ConvergenceError
from otio import Tableaux
from support.factories import make_tableaux
from support.maxent import (
    choose_options,
    compute_loss_and_gradient,
    generate_degenerate_tableaux,
)


def build_doubling_tableaux(constraint_count):
    """Build tableaux in which each constraint's weight must exceed twice that of the next."""
    identity = np.eye(constraint_count + 1, constraint_count)
    inputs = [
        (f"i{column}", [("w", 1, *2 * identity[column + 1]), ("l", 0, *identity[column])])
        for column in range(constraint_count)
    ]
    return make_tableaux([f"C{column}" for column in range(constraint_count)], *inputs)


@pytest.mark.parametrize("seed", range(140))
def test_fit_objective_is_no_worse_than_scipy(seed):
    tableaux = generate_degenerate_tableaux(seed)
    result = learners.maxent(tableaux, **choose_options(seed))
    lower, upper, mu, precision = result.settings.build_bounds(tableaux.constraints)

    def compute_objective(weights):
        loss, gradient = compute_loss_and_gradient(weights, tableaux)
        return loss + precision @ (weights - mu) ** 2 / 2, gradient + precision * (weights - mu)

    weights = result.grammar.vector
    assert ((lower <= weights) & (weights <= upper)).all()
    assert -result.log_likelihood + (result.penalty or 0) == pytest.approx(
        compute_objective(weights)[0], abs=1e-7
    )
    for start in (np.zeros(len(weights)), weights):
        reference = minimize(
            compute_objective, start, jac=True, bounds=np.c_[lower, upper], tol=1e-15
        )
        assert compute_objective(weights)[0] <= reference.fun + 1.05e-6


@pytest.mark.parametrize("seed", range(70))
def test_fit_is_invariant_to_row_and_column_order(seed):
    tableaux, rng = generate_degenerate_tableaux(seed), np.random.default_rng(seed)
    rows = np.lexsort((rng.random(tableaux.n_candidates), tableaux.tableau_index))
    shuffled = tableaux.replace(
        violations=tableaux.compact_violations[rows], frequencies=tableaux.counts[rows]
    )
    shuffled = shuffled.select_constraints(rng.permutation(tableaux.n_constraints).tolist())
    first, second = (learners.maxent(t, **choose_options(seed)) for t in (tableaux, shuffled))
    assert first.grammar.values == pytest.approx(second.grammar.values, abs=1e-6)
    for key in ("unbounded", "idle", "collinear", "at_bound"):
        assert set(getattr(first, key)) == set(getattr(second, key))


def test_fit_with_800_indexed_constraints_matches_closed_form():
    constraint_count = 800
    odds = np.arange(constraint_count) % 7 + 2
    tableaux = Tableaux(
        constraints=[f"C{column}" for column in range(constraint_count)],
        inputs=map(str, range(constraint_count)),
        candidates="ab" * constraint_count,
        offsets=np.arange(constraint_count + 1) * 2,
        violations=np.kron(np.eye(constraint_count), [[0], [1]]),
        frequencies=np.c_[odds, np.ones(constraint_count)].ravel(),
    )
    result = learners.maxent(tableaux)
    assert result.grammar.vector == pytest.approx(np.log(odds))
    assert list(result.standard_errors.values()) == pytest.approx(np.sqrt(1 + 1 / odds))


def test_fit_with_exponential_weights_converges_or_raises():
    assert learners.maxent(build_doubling_tableaux(30)).log_likelihood > -1e-6
    with pytest.raises(ConvergenceError, match="sigma"):
        learners.maxent(build_doubling_tableaux(80))
    assert learners.maxent(build_doubling_tableaux(80), sigma=100).grammar.values["C0"] > 1
