"""Properties that Stochastic OT and Noisy HG predictions share."""

import pytest

from learners import NoisyHG, StochasticOT
from otio import InputError
from support.factories import make_tableaux
from support.noisy_predictions import TWO_CANDIDATES, make_single_tableau, map_to_constraints


def test_evaluate_underflowing_probability_is_reported_as_sampled():
    for grammar in StochasticOT({"A": 3000, "B": 0}), NoisyHG({"A": 3000, "B": 100}):
        prediction = grammar.evaluate(TWO_CANDIDATES)
        assert prediction.probabilities.tolist() == [1, 0]
        assert prediction.sample_size == 100_000


def test_predict_zero_noise_is_deterministic_and_shares_ties():
    tableaux = make_single_tableau([[1, 0, 0], [0, 1, 0], [0, 0, 3]])
    ranked = StochasticOT(map_to_constraints(tableaux, [2, 2, 5]), 0)
    assert ranked.predict(tableaux).tolist() == [0.5, 0.5, 0]
    assert ranked.pairs() == [("C2", "C0", 1), ("C2", "C1", 1), ("C0", "C1", 0.5)]
    assert NoisyHG(map_to_constraints(tableaux, [-1, 0, 1]), 0).predict(tableaux).tolist() == [
        0.5,
        0.5,
        0,
    ]
    assert (
        NoisyHG(map_to_constraints(tableaux, [2, 1, 0]), 0, exponential=True).predict(tableaux)[1]
        == 1
    )
    with pytest.raises(InputError, match="0 for all"):
        StochasticOT(ranked.values, map_to_constraints(tableaux, [0, 1, 1]))


@pytest.mark.parametrize("grammar_class", [StochasticOT, NoisyHG])
def test_predict_depends_only_on_tableau_and_seed(grammar_class):
    rows = [("a", 1, 0, 1, 1), ("b", 1, 1, 0, 1), ("c", 0, 1, 1, 0), ("identical", 0, 1, 0, 1)]
    shifted = [(label, 0, a + 1e12, b, c) for label, _, a, b, c in rows]
    other = [("x", 1, 2, 0, 1), ("y", 0, 0, 1, 1), ("z", 0, 1, 2, 0)]
    grammar = grammar_class({"A": 1, "B": 2, "C": 0.5})
    separate = grammar.predict(make_tableaux("A B C", ("in", rows)), seed=3)
    combined = make_tableaux(
        "A B C", ("o", other), ("reversed", rows[::-1]), ("huge", shifted), ("one", rows[:1])
    )
    expected = [*separate[::-1], *separate, 1]
    assert grammar.predict(combined, seed=3)[3:] == pytest.approx(expected, rel=1e-9)
    assert separate[1] == separate[3] > 0
    reseeded = grammar.predict(make_tableaux("A B C", ("in", rows)), seed=4)
    assert (reseeded.tolist() == separate.tolist()) == (grammar_class is StochasticOT)
