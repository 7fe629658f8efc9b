"""Cross-validation of MaxEnt, and the selection of sigma."""

import math

import pytest

import learners
from support.factories import make_tableaux
from support.maxent import (
    compute_binary_log_likelihood,
    make_binary_input,
    simulate_tableaux,
)


def test_leave_one_out_matches_closed_form():
    result = learners.maxent(
        make_tableaux("A", make_binary_input("x", 30, 10, 1), make_binary_input("y", 8, 4, 1)),
        folds=5,
    )
    data = result.to_dict()["cross_validation"]
    expected = compute_binary_log_likelihood(30, 10, math.log(2)) + compute_binary_log_likelihood(
        8, 4, math.log(3)
    )
    assert (data["folds"], data["log_likelihood"]) == (2, pytest.approx(expected))


def test_cross_validation_selects_sigma_near_weight_scale():
    tableaux = simulate_tableaux([1] * 8, seed=0, input_count=30, token_count=1)
    result = learners.maxent(tableaux, sigmas=[1000, 1, 0.01], seed=0)
    assert result.to_dict()["chosen_sigma"] == 1
    assert result.grammar == learners.maxent(tableaux, sigma=1).grammar
