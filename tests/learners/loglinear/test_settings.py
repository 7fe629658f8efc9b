"""Validation of the MaxEnt settings."""

import pytest

import learners
from support.factories import make_tableaux
from support.maxent import (
    make_binary_input,
)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": 1, "sigma2": 1}, "only one of sigma and sigma2"),
        ({"sigma": 1, "sigmas": [1]}, "only one of"),
        ({"sigma": 0}, "above 0"),
        ({"sigmas": ["wide"]}, "numbers"),
        ({"sigmas": [-1]}, "above 0"),
        ({"mu": 1}, "needs sigma"),
        ({"mu": {"A": 1}, "sigma": {"B": 1}}, "A has a mu but no sigma"),
        ({"priors": {"A": (0, 0)}}, "above 0"),
        ({"priors": "priors.txt"}, "read_priors"),
        ({"priors": {"A": (0, 1)}, "sigma": {"A": 2}}, "already covers A"),
        ({"upper": -1}, "below the lower"),
        ({"trials": 10}, "only with online=True"),
        ({"apriori": [("A", "B")]}, "only with online=True"),
        ({"online": True, "tests": True}, "cannot be used with online=True"),
    ],
)
def test_settings_reject_invalid_options(options, message):
    with pytest.raises(learners.SettingError, match=message):
        learners.maxent(make_tableaux("A B", make_binary_input("x", 3, 1, 1, 0)), **options)
