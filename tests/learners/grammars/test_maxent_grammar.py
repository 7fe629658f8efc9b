"""The predictions of a MaxEnt grammar."""

import math

import pytest

import otio
from learners import MaxEnt
from support.factories import make_tableaux
from support.maxent import (
    TWO_CANDIDATES,
)


@pytest.mark.parametrize("temperature", [1, 0.25, 10])
def test_predict_with_two_candidates_is_logistic(temperature):
    first = MaxEnt({"B": 0.5, "A": 1}, temperature).predict(TWO_CANDIDATES)[0]
    assert first == pytest.approx(1 / (1 + math.exp(-1.5 / temperature)))


def test_evaluate_keeps_log_of_underflowing_probability():
    prediction = MaxEnt({"A": 5000, "B": 0}).evaluate(TWO_CANDIDATES)
    assert (prediction.log_likelihood, prediction.zero_probability_rows.size) == (-10_000, 0)


def test_maxent_rejects_zero_temperature_and_overflow():
    with pytest.raises(otio.InputError, match="temperature"):
        MaxEnt({"A": 1, "B": 1}, temperature=0)
    with pytest.raises(otio.InputError, match="too large"):
        MaxEnt({"A": 1e308, "B": 1}).predict(TWO_CANDIDATES)


def test_predict_with_equal_huge_weights_keeps_exact_ties():
    tableaux = make_tableaux("A B C", ("i", [("x", 0, 3, 0, 0), ("y", 0, 0, 1, 2)]))
    grammar = MaxEnt(dict.fromkeys("ABC", math.exp(100)))
    assert grammar.predict(tableaux) == pytest.approx([0.5, 0.5])
