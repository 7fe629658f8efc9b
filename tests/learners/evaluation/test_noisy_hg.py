"""Noisy HG probabilities, against closed forms and a direct simulation."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learners import Grammar, NoisyHG
from otio import InputError
from support.factories import make_tableaux
from support.noisy_predictions import (
    PHI,
    assert_within_sampling_error,
    make_single_tableau,
    map_to_constraints,
)


def test_noisy_hg_large_exponential_weights_preserve_small_ones():
    tableaux = make_tableaux(
        "Top A B", ("in", [("a", 0, 1, 0, 0), ("b", 1, 0, 1, 0), ("c", 0, 0, 1, 1)])
    )
    grammar = NoisyHG({"Top": 200, "A": 100, "B": 0}, exponential=True)
    assert grammar.predict(tableaux).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("variant", "z"),
    [
        ({"floor": None}, 1 / 13**0.5),
        ({}, 1 / 13**0.5),
        ({"noise_per": "candidate"}, 1 / 2**0.5),
        ({"noise_per": "cell"}, 1 / (1 + 9 + 9) ** 0.5),
        ({"noise_after": True}, 1),
        ({"noise_per": "cell", "noise_after": True}, 1 / 3**0.5),
        ({"noise_per": "cell", "noise_after": True, "noise_in_zero_cells": True}, 1 / 2),
    ],
)
def test_noisy_hg_two_candidates_match_closed_form(variant, z):
    tableaux = make_single_tableau([[1, 3], [3, 0]])  # the penalties are 79 and 78
    prediction = NoisyHG({"C0": 26, "C1": 53 / 3}, **variant).evaluate(tableaux)
    if prediction.sample_size:
        assert_within_sampling_error(prediction.probabilities, np.array([PHI(-z), PHI(z)]), 10**9)
    else:
        assert prediction.probabilities == pytest.approx([PHI(-z), PHI(z)], rel=1e-9)


def test_noisy_hg_exponential_weights_compare_as_logarithms():
    probabilities = NoisyHG({"C0": 0.2, "C1": -0.3}, 0.5, exponential=True).predict(
        make_single_tableau([[0, 2], [1, 0]])
    )
    first = PHI((0.5 - np.log(2)) / (0.5 * 2**0.5))
    assert_within_sampling_error(probabilities, np.array([first, 1 - first]), 10**9)


def test_noisy_hg_bounded_candidate_ties_at_floor():
    probabilities = NoisyHG({"C0": 0.5}).predict(make_single_tableau([[1], [0], [2]]))
    assert_within_sampling_error(
        probabilities, np.array([0, 1, 0]) + PHI(-0.5) * np.array([1, -2, 1]) / 3, 10**9
    )
    assert probabilities[0] == probabilities[2]


def simulate_probabilities(grammar, violations, sample_size):
    """Simulate the manual's table of noise variants, cell by cell."""
    rng, (row_count, column_count) = np.random.default_rng(1), violations.shape
    shape = {
        "constraint": (1, column_count),
        "cell": (row_count, column_count),
        "candidate": (row_count, 1),
    }[grammar.noise_per]
    z = rng.normal(0, grammar.noise, (sample_size, *shape))
    z = np.abs(z) if grammar.demi_gaussian else z
    floor = -np.inf if grammar.floor is None else grammar.floor
    weight = np.exp if grammar.exponential else lambda value: np.maximum(value, floor)
    if grammar.noise_per == "candidate":
        penalties = violations @ weight(grammar.vector) + z[:, :, 0]
    elif grammar.noise_after:
        cells = weight(grammar.vector) * violations + z * (
            (violations != 0) | grammar.noise_in_zero_cells
        )
        if grammar.noise_per == "constraint" and grammar.floor is not None:
            cells = np.maximum(cells, floor * violations)
        penalties = cells.sum(axis=2)
    else:
        penalties = (weight(grammar.vector + z) * violations).sum(axis=2)
    is_optimal = penalties <= penalties.min(axis=1, keepdims=True) + 1e-11
    return (is_optimal / is_optimal.sum(axis=1, keepdims=True)).mean(axis=0)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    noise_per=st.sampled_from(["constraint", "cell", "candidate"]),
    flags=st.tuples(*[st.booleans()] * 4),
    floor=st.sampled_from([0.0, 1.0, None]),
)
def test_noisy_hg_variants_match_direct_simulation(seed, noise_per, flags, floor):
    after, zero_cells, exponential, demi = flags
    rng = np.random.default_rng(seed)
    violations = rng.choice([0, 0, 0.5, 1, 2], (rng.integers(1, 6), rng.integers(1, 7)))
    tableaux = make_single_tableau(violations.tolist())
    grammar = NoisyHG(
        map_to_constraints(tableaux, rng.choice([-0.5, 0, 1, 2, 9], violations.shape[1])),
        noise=0.8,
        noise_per=noise_per,
        noise_after=after,
        noise_in_zero_cells=zero_cells and after and noise_per == "cell",
        exponential=exponential,
        demi_gaussian=demi,
        floor=floor,
    )
    assert_within_sampling_error(
        grammar.predict(tableaux), simulate_probabilities(grammar, violations, 10_000), 10_000
    )
    assert Grammar.from_dict(json.loads(json.dumps(grammar.to_dict()))) == grammar


@pytest.mark.parametrize(
    "parameters",
    [
        {"noise": -1},
        {"noise": float("nan")},
        {"noise": {"B": 1}},
        {"noise": {"A": 1}, "noise_per": "candidate"},
        {"noise_per": "row"},
        {"noise_in_zero_cells": True},
        {"floor": float("inf")},
        {"exponential": True},
    ],
)
def test_noisy_hg_invalid_parameters_are_rejected(parameters):
    with pytest.raises(InputError):
        NoisyHG({"A": 900}, **parameters)
