"""Projection onto a polyhedron against an independent solver."""

import numpy as np
import pytest
from scipy.optimize import nnls

from learners.numerics.quadratic_program import ProjectionSolver


@pytest.mark.parametrize("seed", range(30))
def test_projection_matches_non_negative_least_squares(seed):
    rng = np.random.default_rng(seed)
    rows, lower_bounds = rng.integers(-2, 3, (12, 5)) * 1.0, rng.integers(-2, 2, 12) * 1.0
    system, right_side = np.r_[rows.T, lower_bounds[None]], np.eye(6)[-1]
    residual = system @ nnls(system, right_side)[0] - right_side
    solver = ProjectionSolver(np.zeros(5))
    feasible = solver.add_inequalities(rows[:6], lower_bounds[:6]) and solver.add_inequalities(
        rows[6:], lower_bounds[6:]
    )
    assert feasible == (np.linalg.norm(residual) > 1e-9)
    if feasible:
        assert solver.point == pytest.approx(-residual[:-1] / residual[-1], abs=1e-7)
