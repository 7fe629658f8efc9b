"""EDL on published data, and on lexicons with known exceptions."""

import importlib
from functools import partial

import pytest

import learners
import otio
from support.external import get_shared_path
from support.paths import ROOT


@pytest.mark.parametrize(
    ("grammar", "frequencies"),
    [
        ("TS2000Grammar_secondary.txt", "TS1_Dist.txt"),
        ("Pater2008Grammar.txt", "Pater2008_dist.txt"),
    ],
)
def test_edl_learns_jarosz_examples(grammar, frequencies):
    directory = get_shared_path("corpus/jarosz-hidden-structure")
    tableaux = otio.read(directory / grammar, frequencies=directory / frequencies)
    prediction = learners.edl(tableaux, seed=0).prediction
    assert prediction.accuracy == 1
    assert prediction.misplaced < 0.05


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("exceptions")


def test_soft_criterion_reproduces_hebrew_results(benchmark):
    metrics = benchmark.run_hebrew_experiment(range(20), "soft")
    assert 10 <= metrics["iterations to 5% error"] <= 14
    assert (metrics["always indexed"], metrics["variable indexed"]) == (1, 0)


def test_likelihood_criterion_finds_hebrew_exceptions(benchmark):
    metrics = benchmark.run_hebrew_experiment(range(2), "likelihood")
    assert (metrics["exceptions indexed"], metrics["others indexed"]) == (1, 0)
    assert metrics["new word's fricative, after a vowel"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    "generator_name", ["generate_spirantization_lexicon", "generate_random_lexicon"]
)
def test_likelihood_criterion_recovers_generated_exceptions(benchmark, generator_name):
    make_lexicon = partial(getattr(benchmark, generator_name), word_count=2000)
    metrics = benchmark.measure_recovery(make_lexicon, range(1))
    assert metrics["precision"] >= 0.9
    assert metrics["recall"] >= 0.88
    assert benchmark.measure_recovery(partial(make_lexicon, planted=False), range(1))["false"] < 6
