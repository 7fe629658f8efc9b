"""The predictions of a `HarmonicGrammar` when harmonies are equal or nearly equal."""

from fractions import Fraction
from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learners import Grammar, HarmonicGrammar
from support.factories import generate_tableaux, make_tableaux


def predict_tableau(weights, *rows):
    names = [f"C{i}" for i in range(len(weights))]
    tableaux = make_tableaux(names, ("in", [(f"o{i}", 0, *row) for i, row in enumerate(rows)]))
    return HarmonicGrammar(dict(zip(names, weights, strict=True))).predict(tableaux).tolist()


@pytest.mark.parametrize(
    "weights",
    [
        (0.1, 0.2, 0.3),
        (1 / 3, 1 / 3, 2 / 3),
        (log(2), log(3), log(6)),
        (1e12 + 0.1, 0.2, 1e12 + 0.3),
        (1e-21, 2e-21, 3e-21),
        (0, 0, 0),
        (-0.1, -0.2, -0.3),
    ],
)
def test_tie_survives_rounding_error(weights):
    assert predict_tableau(weights, (1, 1, 0), (0, 0, 1)) == [0.5, 0.5]


def test_tie_holds_with_fractional_violations():
    assert predict_tableau((1, 1), (0.1, 0.2), (0.3, 0), (0.31, 0)) == [0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("weights", "winner", "loser"),
    [
        ((1e20, 1), (1, 0), (1, 1)),
        ((1e308, 1e-9), (5, 0), (5, 1)),
        ((1e308, 1e308), (2, 2), (5, 0)),
        ((2**52, 2**52 + 1), (1, 0), (0, 1)),
        ((1e30, 1e30, 1), (1, 0, 0), (0, 1, 1)),
        ((1e-30, 2e-30), (1, 0), (0, 1)),
        ((1, 1 + 1e-12), (1, 0), (0, 1)),
    ],
)
def test_small_exact_difference_is_no_tie(weights, winner, loser):
    assert predict_tableau(weights, loser, winner) == [0, 1]


@given(generate_tableaux(), st.lists(st.integers(-3, 9), min_size=5, max_size=5))
def test_prediction_matches_integer_arithmetic(tableaux, tenths):
    tenths = tenths[: tableaux.n_constraints]
    grammar = HarmonicGrammar(
        {c: n / 10 for c, n in zip(tableaux.constraints, tenths, strict=True)}
    )
    expected = []
    for rows in map(tableaux.get_row_slice, range(tableaux.n_inputs)):
        sums = [
            sum(map(int.__mul__, row, tenths, strict=False))
            for row in tableaux.compact_violations[rows].tolist()
        ]
        min_sum = min(sums)
        expected += [float(Fraction(total == min_sum, sums.count(min_sum))) for total in sums]
    assert Grammar.from_dict(grammar.to_dict()).predict(tableaux).tolist() == expected
