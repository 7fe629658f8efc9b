"""Predictions from Praat grammar files, against Praat itself."""

import pytest

import otio
from support.cli_runner import run_in_process_json
from support.external import format_praat_rankings, run_praat
from support.factories import make_tableaux


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def get_probabilities(data):
    return [row["predicted"] for row in data["predictions"]]


def save_in_praat(strategy, values, *commands):
    """Save g.OTGrammar with this strategy and these values as praat.OTGrammar; run `commands`."""
    return run_praat(
        ".",
        'Read from file: "g.OTGrammar"',
        f'Set decision strategy: "{strategy}"',
        *format_praat_rankings(values),
        'Save as text file: "praat.OTGrammar"',
        *commands,
    )


@pytest.mark.parametrize(
    "strategy",
    [
        "OptimalityTheory",
        "HarmonicGrammar",
        "LinearOT",
        "PositiveHG",
        "ExponentialHG",
        "MaximumEntropy",
        "ExponentialMaximumEntropy",
    ],
)
def test_predict_praat_grammar_matches_praat(strategy):
    rows = [("a", 0, 2, 0, 0), ("b", 0, 0, 1, 1), ("c", 0, 1, 1, 0), ("d", 0, 0, 0, 3)]
    otio.write(make_tableaux("A B C", ("x", rows)), "g.OTGrammar")
    counts = save_in_praat(
        strategy,
        [1.0, 1.5, 0.3],
        f"To output Distributions: 50000, {0 if 'Entropy' in strategy else 2}",
        *(f"Get value: {row}, 1" for row in range(1, 5)),
    )
    expected = [count / 50_000 for count in counts]
    data = run_in_process_json("predict", "praat.OTGrammar", "g.OTGrammar", "--seed", 1)
    assert get_probabilities(data) == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize(
    ("strategy", "values"), [("ExponentialHG", [-0.5, -1.0]), ("PositiveHG", [1.5, 0.2])]
)
def test_predict_converts_praat_values_to_weights(strategy, values):
    rows = [("one", 0, 1, 0), ("two", 0, 0, 2)]  # as plain weights, the values favour "two"
    otio.write(make_tableaux("A B", ("x", rows)), "g.OTGrammar")
    assert save_in_praat(strategy, values, "Get winner: 1") == [1]
    for options in ("--framework", "hg"), ("--noise", 0):
        assert get_probabilities(
            run_in_process_json("predict", "praat.OTGrammar", "g.OTGrammar", *options)
        ) == [1, 0]
