"""Separable data against linear programs and closed forms."""

import math

import numpy as np
import pytest
from scipy.optimize import linprog

import learners
from support.factories import make_tableaux
from support.maxent import (
    generate_degenerate_tableaux,
    subtract_most_frequent_rows,
)


@pytest.mark.parametrize("seed", range(100))
def test_separated_candidates_match_linear_programs(seed):
    tableaux, allow_negative = generate_degenerate_tableaux(seed), seed % 3 == 0
    result = learners.maxent(tableaux, negative_weights=allow_negative)
    rows, is_attested = subtract_most_frequent_rows(tableaux), tableaux.counts > 0
    rows = np.c_[rows, -rows] if allow_negative else rows
    row_count, constraint_count = rows.shape
    # One direction gives a margin of 1 to every candidate that any direction separates.
    equalities = {
        "A_eq": np.c_[rows[is_attested], np.zeros((is_attested.sum(), row_count))],
        "b_eq": np.zeros(is_attested.sum()),
    }
    max_separation = linprog(
        np.r_[np.zeros(constraint_count), -np.ones(row_count)],
        np.c_[-rows, np.eye(row_count)],
        np.zeros(row_count),
        bounds=[(0, None)] * constraint_count + [(0, 1)] * row_count,
        **equalities,
    )
    separated = max_separation.x[constraint_count:] > 0.5
    fit = result.estimate.fit
    assert fit.separated.tolist() == separated.tolist()
    min_norm = linprog(
        np.ones(constraint_count),
        -rows,
        -1.0 * separated,
        rows[is_attested],
        np.zeros(is_attested.sum()),
    )
    assert np.abs(result.estimate.recession_direction).sum() == pytest.approx(
        min_norm.fun, abs=1e-6
    )
    assert bool(result.unbounded) == separated.any()


def test_unbounded_lists_only_min_l1_direction():
    tableaux = make_tableaux("Twice Once Same", ("x", [("a", 1, 0, 0, 0), ("b", 0, 2, 1, 2)]))
    assert learners.maxent(tableaux).unbounded == ["Twice", "Same"]
    assert learners.maxent(tableaux, sigma=10).unbounded == []


def test_separation_is_detected_under_large_upper_bound():
    tableaux = make_tableaux(
        "A B", ("x", [("a", 1, 0, 0), ("b", 0, 1, 0)]), ("y", [("a", 1, 0, 0), ("b", 0, 0, 1)])
    )
    result = learners.maxent(tableaux, upper={"A": 50, "B": 3}, profile=True)
    assert result.grammar.values == pytest.approx({"A": -math.log(9e-7), "B": 3})
    assert (result.unbounded, result.at_bound) == (["A"], ["B"])
    assert result.intervals["A"][1] == 50
