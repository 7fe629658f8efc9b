"""The bootstrap of MaxEnt weights."""

import numpy as np
import pytest

import learners
from support.factories import make_tableaux
from support.maxent import (
    make_binary_input,
    simulate_tableaux,
)


@pytest.mark.parametrize("resample", ["tokens", "inputs"])
def test_bootstrap_matches_wald_standard_errors(resample):
    tableaux = simulate_tableaux([0.5, 1], seed=0, input_count=200, token_count=5)
    result = learners.maxent(tableaux, bootstrap=200, resample=resample, seed=0)
    data = result.to_dict()["bootstrap"]
    assert data["standard_errors"] == pytest.approx(result.standard_errors, rel=0.2)
    assert data["intervals"]["B"] == pytest.approx(result.intervals["B"], abs=0.05)


def test_bootstrap_with_separable_resamples_has_no_upper_limit():
    data = learners.maxent(
        make_tableaux("A", make_binary_input("x", 19, 1, 1)), bootstrap=200, seed=0
    ).to_dict()
    assert data["bootstrap"]["share_open"]["A"] == pytest.approx(0.95**20, abs=0.1)
    assert data["bootstrap"]["intervals"]["A"][1] is None


def test_bootstrap_with_too_few_resamples_has_no_interval():
    tableaux = make_tableaux("A", make_binary_input("x", 300, 100, 1))
    too_few, enough = (
        learners.maxent(tableaux, bootstrap=count, seed=0).bootstrap for count in (38, 39)
    )
    assert np.isnan(too_few.compute_intervals(0.95)).all()
    assert enough.compute_intervals(0.95).tolist() == [
        [enough.min_weights.min(), enough.min_weights.max()]
    ]


@pytest.mark.parametrize("counts", [(10, 80), (10, 0)])
def test_bootstrap_omits_bound_and_unbounded_weights(counts):
    data = learners.maxent(
        make_tableaux("A", make_binary_input("x", *counts, 1)), bootstrap=40, seed=0
    ).to_dict()
    assert data["bootstrap"]["standard_errors"] == data["bootstrap"]["intervals"] == {"A": None}
