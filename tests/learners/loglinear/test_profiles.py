"""Profile likelihood intervals against closed forms."""

import pytest
from scipy.stats import chi2

import learners
from support.factories import make_tableaux
from support.maxent import (
    compute_binary_log_likelihood,
    make_binary_input,
)


@pytest.mark.parametrize(("first_count", "second_count"), [(30, 10), (48, 52), (12, 0)])
def test_profile_limits_have_chi_squared_deviance(first_count, second_count):
    tableaux = make_tableaux("A", make_binary_input("x", first_count, second_count, 1))
    result = learners.maxent(
        tableaux, profile=True, confidence=0.9, tokens=first_count + second_count
    )
    lower, upper = result.intervals["A"]
    assert (lower == 0, upper is None) == (first_count < second_count, second_count == 0)
    for limit in filter(None, (lower, upper)):
        decrease = result.log_likelihood - compute_binary_log_likelihood(
            first_count, second_count, limit
        )
        assert 2 * decrease == pytest.approx(chi2.ppf(0.9, 1), abs=1e-5)


@pytest.mark.parametrize("sigma", [1e6, 1e7, 1e30])
def test_profile_with_very_wide_prior_equals_profile_without(sigma):
    tableaux = make_tableaux(
        "A B C", make_binary_input("x", 3e5, 1e5, 1, -1, 0), make_binary_input("y", 12, 0, 0, 0, 1)
    )
    with_prior, without_prior = (
        learners.maxent(tableaux, sigma=value, profile=True).intervals for value in (sigma, None)
    )
    assert with_prior["C"][0] == pytest.approx(without_prior["C"][0])
    assert with_prior["C"][1] == (pytest.approx(1.96e6, rel=1e-3) if sigma == 1e6 else None)
