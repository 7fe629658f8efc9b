"""Helpers for testing the predictions of noisy grammars."""

from statistics import NormalDist

import numpy as np

from support.factories import make_tableaux

PHI = NormalDist().cdf
TWO_CANDIDATES = make_tableaux("A B", ("in", [("a", 1, 0, 1), ("b", 1, 1, 0)]))


def make_single_tableau(violations):
    names = [f"C{i}" for i in range(len(violations[0]))]
    return make_tableaux(names, ("in", [(f"o{i}", 1, *row) for i, row in enumerate(violations)]))


def map_to_constraints(tableaux, values):
    return dict(zip(tableaux.constraints, values, strict=True))


def assert_within_sampling_error(probabilities, expected, sample_size):
    """Allow 4.5 standard errors, between samples of 100,000 and of `sample_size`."""
    mean = (np.asarray(probabilities) + expected) / 2
    error = np.sqrt(np.abs(mean * (1 - mean)) * (1 / sample_size + 1 / 100_000))
    assert (np.abs(probabilities - expected) <= 4.5 * error + 2 / sample_size).all(), (
        probabilities,
        expected,
    )
