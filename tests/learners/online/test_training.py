"""Updates, start values, bounds and convergence of the online learners."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from learners import NoisyHG, SettingError, StochasticOT, gla, nhg
from learners.online import training
from otio import InputError
from support.brute_force import find_optima
from support.factories import generate_tableaux, make_tableaux
from support.online_data import PATER, VARIABLE_CODA, for_each_learner, learn_online_maxent


@pytest.mark.parametrize(
    ("learn", "options", "expected_difference"),
    [
        (gla, {}, stats.norm.ppf(0.75) * 2 * 2**0.5),
        (gla, {"noise": 0.01}, stats.norm.ppf(0.75) * 0.01 * 2**0.5),
        (gla, {"faithfulness_noise": 1}, stats.norm.ppf(0.75) * 5**0.5),
        (gla, {"final_noise": 1}, stats.norm.ppf(0.75) * 2**0.5),
        (nhg, {"negative": True}, stats.norm.ppf(0.75) * 2**0.5),
        (nhg, {"noise_per": "candidate", "noise": 3}, stats.norm.ppf(0.75) * 3 * 2**0.5),
        (nhg, {"exponential": True}, stats.norm.ppf(0.75) * 0.1 * 2**0.5),
        (learn_online_maxent, {}, np.log(3)),
    ],
)
def test_train_online_matches_frequencies_at_closed_form(learn, options, expected_difference):
    values = learn(VARIABLE_CODA, seed=1, **options).grammar.values
    assert values["*Coda"] - values["Max"] == pytest.approx(expected_difference, rel=0.08)


@pytest.mark.parametrize(
    ("learn", "options", "expected"),
    [
        (gla, {}, [0.5, 0.5, 0.25, 49.5, 0]),
        (gla, {"magri": True}, [0.125, 0.125, 0.0625, 49.5, 0]),
        (nhg, {}, [0.5, 1.5, 0.5, 49, 0]),
        (learn_online_maxent, {}, [0.5, 1.5, 0.5, 49, 0]),
    ],
)
def test_train_online_single_update(learn, options, expected):
    tableaux = make_tableaux(
        "A B Max D E", ("in", [("generated", 0, 1, 3, 2, 0, 1), ("observed", 1, 0, 0, 0, 2, 1)])
    )
    result = learn(
        tableaux,
        schedule=[(1, 0.5, 0.25)],
        start={"D": 50},
        start_markedness=0,
        start_faithfulness=0,
        seed=1,
        **options,
    )
    assert result.grammar.vector.tolist() == expected
    assert result.schedule.error_counts == [1]


def make_poisson_tableaux(seed, inputs, size, constraints):
    rng = np.random.default_rng(seed)
    violations = rng.poisson(0.6, (inputs, size, constraints))
    tableaux = [("in", [(f"o{j}", 0, *row) for j, row in enumerate(rows)]) for rows in violations]
    return make_tableaux([f"C{i}" for i in range(constraints)], *tableaux)


@pytest.mark.parametrize(
    ("learn", "grammar_class", "values"),
    [(gla, StochasticOT, [6, 5, 3, 2, 0]), (nhg, NoisyHG, [4, 3, 2.5, 1, 0.5])],
)
def test_train_online_recovers_generating_distribution(learn, grammar_class, values):
    unobserved = make_poisson_tableaux(0, 25, 5, 5)
    probabilities = grammar_class(dict(zip(unobserved.constraints, values, strict=True))).predict(
        unobserved
    )
    assert learn(unobserved.replace(frequencies=probabilities), seed=1).prediction.misplaced < 0.01


@settings(max_examples=25)
@given(generate_tableaux(), st.data())
def test_train_online_fits_rankable_data(tableaux, data):
    order = data.draw(st.permutations(range(tableaux.n_constraints)))
    tableaux = tableaux.replace(frequencies=find_optima(tableaux, order))
    for learn, options in (gla, {"magri": True}), (nhg, {}):
        assert learn(tableaux, trials=40_000, seed=1, **options).prediction.misplaced < 0.01


@pytest.mark.parametrize(("learn", "depth"), [(nhg, 11), (learn_online_maxent, 7)])
def test_train_online_restarts_with_higher_plasticity_for_doubling_weights(learn, depth):
    rows = [
        [("won", 1, *(np.arange(depth) < i)), ("lost", 0, *(np.arange(depth) == i))]
        for i in range(depth)
    ]
    tableaux = make_tableaux(
        [f"C{i}" for i in range(depth)], *[("in", candidates) for candidates in rows]
    )
    result, unscaled = learn(tableaux, seed=1), learn(tableaux, seed=1, trials=10**6)
    assert result.settings.plasticity > unscaled.settings.plasticity
    assert result.prediction.misplaced < min(0.002, unscaled.prediction.misplaced / 2)


def test_online_maxent_errors_from_prior_give_no_warning():
    result = learn_online_maxent(PATER, sigma=1, seed=1)
    assert result.schedule.last_error_rate > 0.1
    assert not result.notes


@pytest.mark.parametrize("learn", [gla, nhg])
def test_train_online_zero_noise_breaks_ties_at_random(learn):
    tableaux = make_tableaux("A B", ("in", [("a", 1, 0, 1), ("b", 0, 1, 0)]))
    tied = learn(tableaux, schedule=[(10_000, 0, 0, 0, 0)], seed=1)
    assert tied.schedule.error_counts[0] == pytest.approx(5000, abs=200)
    result = learn(tableaux, noise=0, trials=1000, seed=1)
    assert result.schedule.error_counts == [1, 0, 0, 0]
    assert result.prediction.probabilities.tolist() == [1, 0]
    constrained = learn(tableaux, noise=0, trials=1000, apriori=[("B", "A")], seed=1)
    assert constrained.prediction.probabilities.tolist() == [0, 1]


@for_each_learner
def test_train_online_generates_predicted_distribution(learn):
    """With more than 64 constraints and contenders, and with ties at the floor."""
    wide = make_poisson_tableaux(1, 1, 150, 70)
    tied = make_tableaux(
        "A B", ("in", [("a", 0, 1, 1), ("b", 0, 0, 1), ("c", 0, 2, 1), ("d", 0, 1, 0)])
    )
    for unobserved, trials in (wide, 5000), (tied, 20_000):
        start = np.random.default_rng(0).normal(0, 0.3, unobserved.n_constraints)
        tableaux = unobserved.replace(frequencies=np.arange(unobserved.n_candidates) == 0)
        result = learn(
            tableaux,
            schedule=[(trials, 0, 0)],
            full_history=True,
            seed=1,
            start=dict(zip(unobserved.constraints, start, strict=True)),
        )
        generated_counts = np.bincount(
            result.schedule.error_history.generated, minlength=unobserved.n_candidates
        )[1:]
        expected = trials * result.prediction.probabilities[1:]
        assert (np.abs(generated_counts - expected) <= 4.5 * np.sqrt(expected + 1)).all()


@for_each_learner
@pytest.mark.parametrize("exact", [False, True])
def test_train_online_result_is_independent_of_chunk_size(learn, exact, monkeypatch):
    options = {"trials": 3001, "exact_proportions": exact}
    first = learn(VARIABLE_CODA, seed=5, **options)
    assert learn(VARIABLE_CODA, seed=6, **options).grammar != first.grammar
    monkeypatch.setattr(training, "CHUNK_CELLS", 4 * 37)
    reports = []
    repeated = learn(
        VARIABLE_CODA, seed=5, progress=lambda *event: reports.append(event), **options
    )
    monkeypatch.undo()
    assert repeated.to_dict() == first.to_dict() == pickle.loads(pickle.dumps(first)).to_dict()
    assert len(reports) > 80
    assert first.history.values[-1].tolist() == first.grammar.vector.tolist()
    json.dumps(first.to_dict(), allow_nan=False)


def test_start_values_take_name_then_class_then_common_value():
    tableaux = make_tableaux("*A *B Max Dep", ("in", [("out", 1, 0, 0, 0, 0)]))
    assert gla(tableaux, trials=1).grammar.vector.tolist() == [100] * 4
    result = gla(tableaux, trials=1, start={"*a": 1, "Dep": 2}, start_faithfulness=0)
    assert result.grammar.vector.tolist() == [1, 100, 0, 2]
    result = nhg(tableaux, trials=1, start=7, start_markedness=9)
    assert result.grammar.vector.tolist() == [9, 9, 7, 7]


@pytest.mark.parametrize(("learn", "gap"), [(gla, 20), (nhg, 10), (learn_online_maxent, 0)])
def test_apriori_gap_holds_after_every_update(learn, gap):
    tableaux = make_tableaux("A B C", ("x", [("x", 1, 1, 0, 0), ("y", 0, 0, 0, 1)]))
    apriori = [("A", "B"), ("B", "C")]
    result = learn(tableaux, apriori=apriori, trials=4000, full_history=True, seed=1)
    assert len(result.schedule.error_history.values) == sum(result.schedule.error_counts) > 1000
    for values in result.schedule.error_history.values, result.history.values:
        assert (-np.diff(values) >= gap - 1e-9).all()


def test_apriori_contradicted_pair_stays_bounded():
    tableaux = make_tableaux("A B", ("x", [("x", 1, 1, 0), ("y", 0, 0, 1)]))
    result = gla(tableaux, apriori=[("A", "B")], gap=8, trials=10_000, seed=1)
    assert result.grammar.vector == pytest.approx([108, 100], abs=1e-6)


CHAINED = make_tableaux(
    "A B C D",
    ("x", [("a", 3, 1, 0, 0, 0), ("b", 1, 0, 0, 1, 0)]),
    ("y", [("a", 1, 1, 0, 0, 0), ("b", 4, 0, 0, 0, 0)]),
    ("z", [("a", 1, 0, 1, 0, 0), ("b", 3, 0, 0, 0, 1)]),
)


def test_apriori_contradicted_chain_stays_bounded():
    result = gla(CHAINED, apriori=[("A", "B"), ("B", "C")], trials=100_000, seed=1)
    assert result.grammar.vector[:3].mean() < 120


@pytest.mark.parametrize("gap", [0, 0.5])
@pytest.mark.parametrize("pairs", ["AB BC", "AB BC DB", "AB AD BC DC", "DA AB BC"])
def test_online_maxent_reaches_maximum_under_apriori(pairs, gap):
    def compute_loss(weights):
        scores = -(CHAINED.violations @ weights).reshape(3, 2)
        return -CHAINED.counts @ special.log_softmax(scores, axis=1).ravel()

    apriori = [tuple(pair) for pair in pairs.split()]
    rows = [[(name == a) - (name == b) for name in "ABCD"] for a, b in apriori]
    apriori_constraints = optimize.LinearConstraint(rows, gap)
    best = optimize.minimize(
        compute_loss, np.ones(4), bounds=[(0, None)] * 4, constraints=apriori_constraints
    )
    result = learn_online_maxent(CHAINED, apriori=apriori, gap=gap, seed=1)
    assert result.grammar.vector == pytest.approx(best.x, abs=0.06)


def test_online_maxent_reaches_maximum_under_prior():
    def compute_loss(weights):
        log_probabilities = special.log_softmax(-VARIABLE_CODA.violations @ weights)
        return ((weights - 1) ** 2).sum() / (2 * 0.7**2) - VARIABLE_CODA.counts @ log_probabilities

    result = learn_online_maxent(VARIABLE_CODA, mu=1, sigma=0.7, seed=1)
    assert result.grammar.vector == pytest.approx(
        optimize.minimize(compute_loss, [0, 0]).x, abs=0.02
    )


@for_each_learner
@pytest.mark.parametrize("scale", [1e-4, 1e6])
def test_train_online_extreme_violations_fit_by_default(learn, scale):
    tableaux = VARIABLE_CODA.replace(
        violations=VARIABLE_CODA.violations * scale + np.array([1e6, 0])
    )
    assert learn(tableaux, seed=1).prediction.misplaced < 0.015


@for_each_learner
def test_train_online_handles_single_candidate_and_rewards(learn):
    single = learn(make_tableaux("A", ("in", [("out", 0.5, 3)])), trials=100)
    assert single.log_likelihood == 0
    assert single.prediction.sample_size is None
    rewarded = make_tableaux("A", ("in", [("a", 0, 0), ("b", 1, -1)]))
    assert learn(rewarded, rewards=True, seed=1).prediction.probabilities[1] > 0.999


@for_each_learner
def test_train_online_identical_candidates_cause_no_update(learn):
    tableaux = make_tableaux("A B", ("in", [("a", 0, 1, 2), ("b", 9, 1, 2)]))
    result = learn(tableaux, trials=1000)
    assert result.prediction.probabilities == pytest.approx([0.5, 0.5])
    assert np.ptp(result.history.values) == 0
    assert "do not determine A, B" in result.notes[0].message


def test_train_online_warns_of_unpresented_input():
    rows = [[("a", count, 0, 1), ("b", 0, 1, 0)] for count in (1e12, 1, 0)]
    tableaux = make_tableaux("A B", *zip(["common", "rare", "wug"], rows, strict=True))
    assert "No trial presented rare:" in nhg(tableaux, seed=1).notes[0].message


def test_gla_rejects_noise_below_resolution():
    with pytest.raises(SettingError, match="noise=0"):
        gla(VARIABLE_CODA, noise=1e-9)


def test_train_online_overflow_raises():
    with pytest.raises(InputError, match="smaller plasticity="):
        nhg(VARIABLE_CODA, plasticity=1e308, seed=1)
