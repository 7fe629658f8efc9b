"""HG weights and infeasibility certificates, compared with vertex enumeration."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import learners
from learners.erc import weights
from learners.erc.weights import (
    find_minimal_certificate,
    find_minimal_weights,
    has_feasible_weights,
)
from learners.errors import PrecisionError
from learners.numerics import rational
from learners.numerics.linear_program import LinearProgram
from support.ercs import make_chain_differences, make_tableaux_from_differences

GANG_EFFECT = np.array([[1, -1, 0], [1, 0, -1], [-1, 1, 1]])


def find_optimal_vertex(rows, constraint_count):
    """Enumerate all vertices by Cramer's rule. Return the least by sum, then lexicographically."""
    inequalities = np.vstack([rows, np.eye(constraint_count)])
    vertices = []
    for active in itertools.combinations(inequalities, constraint_count):
        if determinant := round(np.linalg.det(active)):
            solution = np.linalg.solve(active, np.ones(constraint_count))
            vertex = [Fraction(round(x * determinant), determinant) for x in solution]
            if (inequalities.astype(int) @ np.array(vertex) >= 1).all():
                vertices.append(vertex)
    return min(vertices, key=lambda vertex: (sum(vertex), vertex), default=None)


def is_valid_certificate(certificate, rows):
    multipliers = np.array(list(certificate.values()), dtype=object)
    return multipliers.min() > 0 and (multipliers @ rows[list(certificate)] <= 0).all()


@pytest.mark.parametrize("seed", range(6))
def test_weights_and_certificates_match_vertex_enumeration(seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        constraint_count = rng.integers(2, 5)
        rows = rng.choice([-2, -1, -1, 0, 1, 1, 1, 2], (rng.integers(1, 7), constraint_count))
        rows = rows[rows.any(axis=1)]
        expected, actual = find_optimal_vertex(rows, constraint_count), find_minimal_weights(rows)
        assert has_feasible_weights(rows) == (expected is not None) == (actual is not None)
        exact_certificate = rational.find_exact_certificate(rows / 10) if len(rows) else {}
        certificate = find_minimal_certificate(rows)
        if expected:
            assert actual.tolist() == list(map(float, expected))
            assert certificate == exact_certificate == {}
            continue
        assert is_valid_certificate(exact_certificate, rows)
        assert is_valid_certificate(certificate, rows)
        for subset in itertools.combinations(certificate, len(certificate) - 1):
            assert find_optimal_vertex(rows[list(subset)], constraint_count)


@pytest.mark.parametrize("seed", range(10))
def test_minimal_weights_ignore_order_and_repetition_of_rows(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([-1, 0, 1], (rng.choice([8, 30, 600]), 12), p=[0.3, 0.4, 0.3])
    rows = rows * np.sign(rows @ rng.uniform(1, 9, 12)).astype(int)[:, None]
    rows = rows[rows.any(axis=1)]
    expected = find_minimal_weights(rows)
    assert (rows @ expected > 1 - 1e-9).all()
    for copy_count in (1, 20):
        shuffled = rng.permutation(np.tile(rows, (copy_count, 1)))
        assert find_minimal_weights(shuffled).tolist() == expected.tolist()


def test_minimal_weights_break_ties_lexicographically():
    assert find_minimal_weights(np.array([[1, 1, 1, -4]])).tolist() == [1, 1, 3, 1]


def test_minimal_weights_ignore_rounding_error_in_differences():
    assert find_minimal_weights(np.array([[0.3 - 0.1, -0.1]])).tolist() == [5.5, 1]


def test_minimal_weights_fall_back_on_floats_at_exact_step_limit(monkeypatch):
    rng = np.random.default_rng(0)
    rows = rng.integers(-2, 3, (200, 20))
    rows *= np.sign(rows @ rng.uniform(1, 9, 20)).astype(int)[:, None]
    expected = find_minimal_weights(rows)
    monkeypatch.setattr(rational, "MAX_EXACT_STEPS", 0)
    assert find_minimal_weights(rows) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("scale", [1e-200, 1e-15, 1e-11, 1e-9, 1e12, 1e15, 1e200])
def test_feasibility_is_scale_invariant(scale):
    assert has_feasible_weights(GANG_EFFECT * scale)
    assert set(find_minimal_certificate(np.vstack([GANG_EFFECT, [1, -1, -1]]) * scale)) == {2, 3}
    if 1e-12 < scale < 1:
        assert find_minimal_weights(GANG_EFFECT * scale) * scale == pytest.approx([3, 2, 2])


def test_dense_certificate_has_small_multipliers_or_is_omitted(monkeypatch):
    rows = np.random.default_rng(0).integers(-2, 3, (300, 50))
    certificate = find_minimal_certificate(rows)
    assert len(certificate) > 12 and max(certificate.values()) < 10**6
    assert is_valid_certificate(certificate, rows)
    monkeypatch.setattr(weights, "MAX_CONFLICT_SIZE", 12)
    result = learners.hg(make_tableaux_from_differences(rows))
    assert not result.consistent and result.to_dict()["omitted"] == ["conflict"]


def test_certificate_is_found_within_long_chain():
    chain = make_chain_differences(120)
    assert find_minimal_certificate(np.vstack([chain, -chain[[100]]])) == {100: 1, 119: 1}


def test_certificate_is_found_when_multipliers_grow_exponentially():
    identity = np.eye(45, dtype=int)
    cycle = np.vstack([make_chain_differences(45), identity[-1] - identity[0]])
    certificate = find_minimal_certificate(cycle)
    assert list(certificate) == list(range(45))
    assert is_valid_certificate(certificate, cycle)


@pytest.mark.parametrize("make_wrong_solution", [np.ones, lambda variable_count: None])
def test_invalid_solver_output_is_detected(monkeypatch, make_wrong_solution):
    monkeypatch.setattr(
        LinearProgram, "solve", lambda program: make_wrong_solution(len(program.lower_bounds))
    )
    assert has_feasible_weights(GANG_EFFECT)
    monkeypatch.setattr(rational, "MAX_EXACT_STEPS", 0)
    for function in (has_feasible_weights, find_minimal_weights):
        with pytest.raises(PrecisionError, match="could not be proved"):
            function(GANG_EFFECT)
