"""Sampling from pairwise ranking probabilities, and the grammar that uses it."""

import json
from collections import Counter

import numpy as np
import pytest

from learners import Grammar, PairwiseRanking
from learners.evaluation import ranking_counts
from learners.evaluation.sampled_rankings import sample_rankings
from otio import InputError
from support.brute_force import find_optima
from support.factories import make_tableaux

MATRIX = np.array([[0.5, 0.7, 0.5], [0.3, 0.5, 0.2], [0.5, 0.8, 0.5]])


def compute_order_frequencies(rankings):
    counts = Counter(map(tuple, rankings.tolist()))
    return {"".join("ABC"[c] for c in order): n / len(rankings) for order, n in counts.items()}


def test_sample_rankings_matches_three_constraint_distribution():
    expected = {"ABC": 0.0933, "ACB": 0.32, "BAC": 0.07, "BCA": 0.0533, "CAB": 0.3033, "CBA": 0.16}
    rankings = sample_rankings(MATRIX, 300_000, np.random.default_rng(0))
    assert compute_order_frequencies(rankings) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("paired", [False, True])
def test_sample_rankings_orders_forced_pair_first(paired):
    # Given B >> A, half the time A-C comes first: A >> C (0.5) gives BAC; else B-C decides.
    forced = np.tile([[1, 0], [0, 1]], (50_000, 1))
    rankings = sample_rankings(MATRIX, len(forced), np.random.default_rng(0), forced, paired)
    assert compute_order_frequencies(rankings[::2]) == pytest.approx(
        {"BAC": 0.3, "BCA": 0.1, "CBA": 0.6}, abs=0.007
    )
    assert set(compute_order_frequencies(rankings[1::2])) == {"ABC", "ACB", "CAB"}


def test_sample_rankings_closes_chain_of_130_constraints():
    order = np.random.default_rng(0).permutation(130)
    matrix = np.full((130, 130), 0.5)
    matrix[order[:-1], order[1:]], matrix[order[1:], order[:-1]] = 1, 0
    assert (sample_rankings(matrix, 20, np.random.default_rng(0)) == order).all()


def test_pairwise_predict_is_independent_of_chunk_size(monkeypatch):
    rng = np.random.default_rng(1)
    rows = [[(f"c{j}", 0, *rng.random(3)) for j in range(200)] for _ in range(3)]
    tableaux = make_tableaux("A B C", *[("in", values) for values in rows])
    grammar = PairwiseRanking("ABC", MATRIX)
    unchunked = grammar.predict(tableaux)
    monkeypatch.setattr(ranking_counts, "_CHUNK_WORK", 1)
    assert (grammar.predict(tableaux) == unchunked).all()
    expected = sum(p * find_optima(tableaux, [c]) for c, p in enumerate([0.4133, 0.1233, 0.4633]))
    assert unchunked == pytest.approx(expected, abs=0.007)


def test_pairwise_grammar_round_trips_and_matches_by_name():
    grammar = PairwiseRanking("ABC", MATRIX)
    assert Grammar.from_dict(json.loads(json.dumps(grammar.to_dict()))) == grammar
    tableaux = make_tableaux("C B A", ("in", [("x", 0, 0, 1, 0), ("y", 0, 0, 0, 1)]))
    assert grammar.predict(tableaux)[0] == pytest.approx(0.0933 + 0.32 + 0.3033, abs=0.006)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0.5, 0.5]], "3 by 3"),
        ([[0, 0.7, 0.5], [0.7, 0, 0.5], [0.5, 0.5, 0]], "A >> B"),
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], "cycle"),
    ],
)
def test_pairwise_invalid_matrix_is_rejected(matrix, message):
    with pytest.raises(InputError, match=message):
        PairwiseRanking("ABC", matrix)
