"""Warnings about unknown token counts and incomplete priors."""

import pytest

import learners
from learners.token_counts import explain_unknown_token_count
from support.factories import make_tableaux
from support.maxent import (
    make_binary_input,
)


@pytest.mark.parametrize(
    ("frequencies", "expected_cause"),
    [
        ([(75, 25)], "percentages"),
        ([(75, 25), (100, 0), (0, 0)], "percentages"),
        ([(75, 25), (33, 33, 33), (88, 13)], "percentages"),
        ([(66.7, 33.3)], "percentages"),
        ([(0.75, 0.25)], "not whole"),
        ([(75, 25), (60, 38)], None),
        ([(75, 25), (99, 0)], None),
        ([(60, 39)], None),
        ([(1, 0), (0, 1)], None),
    ],
)
def test_explain_unknown_token_count_by_totals(frequencies, expected_cause):
    inputs = [
        (f"i{index}", [(f"o{row}", count, row) for row, count in enumerate(counts)])
        for index, counts in enumerate(frequencies)
    ]
    tableaux = make_tableaux("A", *inputs)
    reason = explain_unknown_token_count(tableaux, None)
    assert expected_cause in reason if expected_cause else reason is None
    assert explain_unknown_token_count(tableaux, 100) is None


def test_maxent_with_totals_of_100_withholds_statistics_without_tokens():
    tableaux = make_tableaux(
        "A", make_binary_input("x", 75, 25, 1), make_binary_input("y", 60, 40, 1)
    )
    options = {"tests": True, "against": ["A"], "profile": True, "bootstrap": 3}
    keys = {"standard_errors", "intervals", "aic", "aicc", "bic", "tests", "against", "bootstrap"}
    withheld = learners.maxent(tableaux, **options).to_dict()
    assert all(withheld.get(key) is None for key in keys)
    assert "percentages" in withheld["why_omitted"]["tests"]
    complete = learners.maxent(tableaux, tokens=100, **options).to_dict()
    assert all(complete[key] for key in keys)
    assert complete["values"] == pytest.approx(withheld["values"])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"priors": {"A": (0, 1)}}, ["priors= omits B: fitted with no prior"]),
        ({"priors": {"A": (0, 1)}, "online": True, "trials": 10}, ["priors= omits B"]),
        ({"priors": {"A": (0, 1)}, "sigma": 2}, ["priors= omits B: fitted with sigma="]),
        ({"sigma2": {"B": 1}}, ["sigma2= omits A: fitted with no prior"]),
        ({"priors": {"A": (0, 1)}, "fixed": {"B": 1}}, []),
        ({"priors": {"A": (0, 1), "B": (0, 2)}}, []),
    ],
)
def test_maxent_with_partial_priors_names_omitted_constraints(options, expected):
    tableaux = make_tableaux(
        "A B", make_binary_input("x", 30, 10, 1, 0), make_binary_input("y", 30, 10, 0, 1)
    )
    messages = [note.message for note in learners.maxent(tableaux, **options).notes]
    reported = [message for message in messages if "omits" in message]
    assert all(text.startswith(start) for text, start in zip(reported, expected, strict=True))


def test_maxent_with_totals_of_100_warns():
    tableaux = make_tableaux(
        "A",
        make_binary_input("x", 75, 25, 1),
        make_binary_input("y", 60, 40, 1),
        make_binary_input("wug", 0, 0, 1),
    )
    [note] = learners.maxent(tableaux).notes
    assert note.severity == "warning" and "tokens=" in note.message
    assert not learners.maxent(tableaux, tokens=100).notes
