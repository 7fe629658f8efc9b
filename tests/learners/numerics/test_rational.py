"""Exact arithmetic on object arrays."""

from fractions import Fraction

import numpy as np
import pytest

from learners.numerics.rational import solve_linear_system, to_common_denominator, to_fractions


def test_to_fractions_removes_rounding_error():
    fractions = to_fractions(np.array([0.3 - 0.1, 1 / 3, 2.0, 1e-20]))
    assert fractions.tolist() == [Fraction(1, 5), Fraction(1, 3), 2, Fraction(1, 10**20)]


def test_to_common_denominator_uses_least_common_multiple():
    numerators, denominator = to_common_denominator(np.array([Fraction(1, 4), Fraction(5, 6), 2]))
    assert (numerators.tolist(), denominator) == ([3, 10, 24], 12)


@pytest.mark.parametrize("seed", range(5))
def test_solve_linear_system_is_exact_or_reports_singularity(seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        size = rng.integers(1, 5)
        augmented = rng.integers(-1, 3, (size, size + 1))
        solution = solve_linear_system(to_fractions(augmented))
        assert (solution is None) == (np.linalg.matrix_rank(augmented[:, :-1]) < size)
        if solution is not None:
            assert (augmented[:, :-1] @ np.array(solution) == augmented[:, -1]).all()
