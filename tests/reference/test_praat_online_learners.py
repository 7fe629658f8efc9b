"""Noisy predictions and online learning, compared with Praat."""

import numpy as np
import pytest

import learners
import otio
from support.external import format_praat_rankings, get_shared_path, run_praat
from support.factories import make_tableaux

SAMPLE_SIZE = 20_000


def run_with_grammar(tableaux, directory, strategy, *commands):
    """Run commands on Praat's `grammar` and `pairs`. Labels are numbered to be unique."""
    numbered = tableaux.replace(
        inputs=[f"i{i}" for i in range(tableaux.n_inputs)],
        candidates=[f"o{i}" for i in range(tableaux.n_candidates)],
    )
    otio.write(numbered, directory / "g.OTGrammar")
    return run_praat(
        directory,
        'pairs = Read from file: "g.PairDistribution"',
        'grammar = Read from file: "g.OTGrammar"',
        f'Set decision strategy: "{strategy}"',
        *commands,
    )


@pytest.mark.parametrize(
    ("strategy", "class_name", "variant"),
    [
        ("OptimalityTheory", "StochasticOT", {}),
        ("LinearOT", "NoisyHG", {}),
        ("HarmonicGrammar", "NoisyHG", {"floor": None}),
        ("PositiveHG", "NoisyHG", {"floor": 1}),
        ("ExponentialHG", "NoisyHG", {"exponential": True}),
    ],
)
def test_predict_matches_praat_distributions(tmp_path, strategy, class_name, variant):
    rng = np.random.default_rng(2)
    tableaux = make_tableaux(
        "A B C D E F",
        *[("in", [("out", 1, *row) for row in rng.poisson(0.7, (n, 6))]) for n in (2, 2, 3, 5, 9)],
    )
    values = dict(zip(tableaux.constraints, [3.5, 0.2, 1, 2, 6, -0.5], strict=True))
    counts = run_with_grammar(
        tableaux,
        tmp_path,
        strategy,
        *format_praat_rankings(values.values()),
        f"To output Distributions: {SAMPLE_SIZE}, 1.5",
        *(f"Get value: {row + 1}, 1" for row in range(21)),
    )
    expected = np.array(counts) / SAMPLE_SIZE
    actual = getattr(learners, class_name)(values, 1.5, **variant).predict(tableaux)
    assert np.count_nonzero((actual > 0.02) & (actual < 0.98)) >= 6
    assert (
        np.abs(actual - expected) <= 4.5 * np.sqrt(actual * (1 - actual) * 1.2 / SAMPLE_SIZE) + 1e-4
    ).all()


def learn_in_praat(tableaux, directory, strategy, *, start, noise, plasticity, stage_trials):
    """Return the ranking values after four stages, dividing the plasticity by 10 each time."""
    return run_with_grammar(
        tableaux,
        directory,
        strategy,
        f"Reset all rankings: {start}",
        "plusObject: pairs",
        f'Learn: {noise}, "Symmetric all", {plasticity}, {stage_trials}, 0.1, 4, 0, "yes", 1',
        "selectObject: grammar",
        *(f"Get ranking value: {column + 1}" for column in range(tableaux.n_constraints)),
    )


def test_gla_fits_anttila_as_well_as_praat(tmp_path):
    tableaux = otio.read(get_shared_path("otsoft_golden/inputs/AnttilaFinnishGenitivePlurals.txt"))
    schedule = {"start": 100, "noise": 2, "plasticity": 1, "stage_trials": 250_000}
    learned = learn_in_praat(tableaux, tmp_path, "OptimalityTheory", **schedule)
    values = dict(zip(tableaux.constraints, learned, strict=True))
    actual = learners.gla(tableaux, seed=1, plasticity=1, final_plasticity=0.001, stages=4)
    expected = learners.StochasticOT(values).evaluate(tableaux)
    assert actual.prediction.misplaced == pytest.approx(expected.misplaced, abs=0.003)

    # Both grammars give one attested form a negligible probability, which OTSoft scores as 0.001.
    for prediction in actual.prediction, expected:
        assert tableaux.counts[prediction.probabilities < 1e-5].sum() == 13
    score = tableaux.counts @ np.log(
        np.where(expected.probabilities < 1e-5, 0.001, expected.probabilities)
    )
    assert score == pytest.approx(-934, abs=3)
    assert actual.otsoft_log_likelihood == pytest.approx(score, abs=3)


def test_nhg_sinking_matches_praat_linear_ot(tmp_path):
    # B would fit best with a mean below 0, which only sinking values can reach.
    tableaux = make_tableaux(
        "A B",
        ("one", [("a", 20, 1, 0), ("b", 80, 0, 0)]),
        ("two", [("a", 26, 1, 0), ("b", 74, 0, 1)]),
    )
    schedule = {"start": 0, "noise": 1, "plasticity": 0.1, "stage_trials": 100_000}
    expected = learn_in_praat(tableaux, tmp_path, "LinearOT", **schedule)
    options = {"seed": 1, "trials": 400_000, "plasticity": 0.1, "final_plasticity": 0.0001}
    actual = learners.nhg(tableaux, stages=4, sinking=True, **options)
    assert expected[1] < -0.3
    assert actual.grammar.vector == pytest.approx(expected, abs=0.15)
    assert learners.nhg(tableaux, stages=4, **options).grammar.vector[1] == pytest.approx(
        0, abs=0.02
    )
