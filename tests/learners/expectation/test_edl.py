"""Expectation Driven Learning without indexing."""

import pickle

import numpy as np
import pytest

import learners
import otio
from support.factories import make_tableaux
from support.paths import SAMPLES

VARIABLE_CODA = make_tableaux("*Coda Max", ("pat", [("pa", 7, 0, 1), ("pat", 3, 1, 0)]))


def test_edl_batch_update_is_frequency_weighted_posterior():
    assert learners.edl(VARIABLE_CODA, iterations=1).grammar.matrix[0, 1] == pytest.approx(
        0.7, abs=1e-4
    )


def test_edl_batch_update_matches_bayes_on_three_constraints():
    # The winner needs A or B over C. Forcing A >> C always succeeds; forcing C >> A succeeds if
    # B >> C: 1/2 when that pair is visited first, else 1/4. So 1 / (1 + 3/8) = 8/11.
    tableaux = make_tableaux("A B C", ("in", [("x", 1, 0, 0, 1), ("y", 0, 1, 1, 0)]))
    matrix = learners.edl(tableaux, iterations=1, samples=50_000, seed=0).grammar.matrix
    assert [matrix[0, 2], matrix[1, 2], matrix[0, 1]] == pytest.approx([8 / 11, 8 / 11, 0.5], 0.01)


CATEGORICAL = VARIABLE_CODA.replace(frequencies=[1, 0])


def test_edl_online_update_uses_default_rate():
    result = learners.edl(CATEGORICAL, online=True, trials=3)
    assert result.grammar.matrix[0, 1] == pytest.approx(1 - 0.5 * 0.9**3, abs=1e-4)


def test_edl_online_matches_frequencies():
    result = learners.edl(VARIABLE_CODA, online=True, trials=2000, rate=0.005, samples=1, seed=0)
    assert result.prediction.probabilities[0] == pytest.approx(0.7, abs=0.08)


@pytest.mark.parametrize(
    ("start", "expected"), [({}, 0.5), ({"bias": True}, 0.9), ({"initial": {"Max": 1}}, 0.1)]
)
def test_edl_uninformative_data_keep_initial_probability(start, expected):
    uninformative = make_tableaux("*Coda Max", ("pa", [("pa", 1, 0, 0), ("at", 0, 1, 1)]))
    assert learners.edl(uninformative, **start).grammar.matrix[0, 1] == pytest.approx(expected)


def test_edl_apriori_chain_overrides_data():
    tableaux = make_tableaux("A B C", ("in", [("x", 1, 1, 0, 0), ("y", 0, 0, 0, 1)]))
    result = learners.edl(tableaux, apriori=[("B", "C"), ("A", "B")])
    assert result.grammar.matrix[0, 2] == 1
    assert result.prediction.probabilities.tolist() == [0, 1]


def test_edl_result_is_reproducible_and_picklable():
    tableaux = otio.read(SAMPLES / "t_deletion.txt")
    first, repeated, other = (learners.edl(tableaux, iterations=5, seed=s) for s in (1, 1, 2))
    assert pickle.loads(pickle.dumps(first)).grammar == repeated.grammar != other.grammar
    assert [row["iteration"] for row in first.to_dict()["errors"]] == list(range(6))


@pytest.mark.parametrize(
    "options",
    [
        {"online": True, "index": True},
        {"online": True, "iterations": 5},
        {"trials": 5},
        {"criterion": "soft"},
        {"index": True, "iterations": 5},
        {"bias": True, "initial": {"Max": 1}},
    ],
)
def test_edl_conflicting_settings_are_rejected(options):
    with pytest.raises(learners.SettingError):
        learners.edl(VARIABLE_CODA, **options)


def test_edl_too_many_constraints_are_rejected():
    names = [f"C{i}" for i in range(151)]
    with pytest.raises(learners.Unsuitable, match="at most 150"):
        learners.edl(make_tableaux(names, ("in", [("x", 1, *np.zeros(151))])))
