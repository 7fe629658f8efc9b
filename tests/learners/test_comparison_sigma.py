"""Held-out fit: MaxEnt's sigma is selected inside the training data."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import t

import learners
from learners.loglinear.sigma_selection import SIGMA_GRID
from support.factories import make_tableaux


def make_coins(*counts, violations=1):
    """One input per (heads, tails) pair, in which tails violates the only constraint."""
    rows = [[("heads", heads, 0), ("tails", tails, violations)] for heads, tails in counts]
    return make_tableaux("*Tails", *((f"coin{index}", row) for index, row in enumerate(rows)))


def compute_heads_probability(counts, sigma):
    """The posterior mode, as the root of the penalised score equation."""
    heads, tails = np.sum(counts, axis=0)
    if heads <= tails:
        return 0.5
    return expit(brentq(lambda w: heads - (heads + tails) * expit(w) - w / sigma**2, 0, 100))


def select_sigma_by_leave_one_out(counts):
    scores = np.empty((len(SIGMA_GRID), len(counts)))
    for row, column in np.ndindex(scores.shape):
        p = compute_heads_probability(np.delete(counts, column, axis=0), SIGMA_GRID[row])
        scores[row, column] = np.log([p, 1 - p]) @ counts[column]
    losses = scores[scores.sum(axis=1).argmax()] - scores
    pairs = zip(SIGMA_GRID, losses, strict=True)
    critical_value = t.ppf(0.95, len(counts) - 1) / len(counts) ** 0.5
    tied = [s for s, loss in pairs if loss.mean() <= critical_value * loss.std(ddof=1) + 1e-7]
    return min(tied, key=lambda sigma: abs(np.log(sigma / 3)))


def compare_maxent(tableaux, **options):
    return learners.compare(tableaux, learners="maxent", **options).to_dict()["results"][0]


@pytest.mark.parametrize("seed", range(6))
def test_compare_folds_match_nested_leave_one_out(seed):
    random = np.random.default_rng(seed)
    heads = random.binomial(20, [0.55, 0.8, 0.99][seed % 3], size=5)
    counts = np.column_stack([heads, 20 - heads])
    training_sets = [np.delete(counts, index, axis=0) for index in range(5)]
    sigmas = [select_sigma_by_leave_one_out(training) for training in training_sets]
    expected = list(map(compute_heads_probability, training_sets, sigmas, strict=False))
    entry = compare_maxent(make_coins(*counts.tolist()), folds=5, seed=seed)["cross_validation"]
    assert sorted(entry["fold_sigmas"]) == sorted(sigmas)
    assert [row["predicted"] for row in entry["predictions"][::2]] == pytest.approx(expected)


def test_compare_test_file_influences_neither_sigma_nor_training_fit():
    counts = [(9, 0), (7, 0), (6, 0)]
    training, sigma = make_coins(*counts), select_sigma_by_leave_one_out(np.array(counts))
    for test_counts in (5, 0), (1, 5):
        result = compare_maxent(training, test=make_coins(test_counts))
        p = compute_heads_probability(counts, sigma)
        assert result["test"]["chosen_sigma"] == sigma
        assert result["test"]["log_likelihood"] == pytest.approx(np.log([p, 1 - p]) @ test_counts)
        assert "n_undetermined" not in result["test"]
        assert result["values"] == compare_maxent(training)["values"]


def test_compare_overfitting_data_select_small_sigma():
    """Each constraint is violated in two inputs, whose outcomes contradict scale other."""
    inputs = [
        (f"{column}-{heads}", [("heads", heads, *[0] * 30), ("tails", 5 - heads, *violations)])
        for column, violations in enumerate(np.eye(30, dtype=int).tolist())
        for heads in (0, 5)
    ]
    tableaux = make_tableaux([f"C{column}" for column in range(30)], *inputs)
    assert compare_maxent(tableaux, test=tableaux)["test"]["chosen_sigma"] <= 0.1


def test_compare_separable_folds_report_selected_sigma():
    comparison = learners.compare(make_coins((9, 0), (7, 0), (6, 1)), learners="maxent", folds=3)
    assert "cross_validation_n_undetermined" not in comparison.to_records()[0]
    assert any("chosen by cross-validation inside" in note.message for note in comparison.notes)


def test_compare_explicit_sigma_disables_selection():
    entry = compare_maxent(make_coins((9, 0), (6, 1)), folds=2, sigma=2)["cross_validation"]
    assert "fold_sigmas" not in entry
    assert entry["predictions"][2]["predicted"] == pytest.approx(
        compute_heads_probability([(9, 0)], 2)
    )


@pytest.mark.parametrize(("counts", "expected_sigma"), [((8, 2), None), ((8, 0), 3)])
def test_compare_single_training_input_uses_fallback(counts, expected_sigma):
    result = compare_maxent(make_coins(counts), test=make_coins((1, 3)))
    assert result["test"]["chosen_sigma"] == expected_sigma


@pytest.mark.parametrize("violations", [0.001, 1000])
def test_compare_held_out_fit_ignores_violation_scale(violations):
    counts = (9, 1), (7, 0), (6, 3), (4, 0)
    scaled, unscaled = (
        compare_maxent(make_coins(*counts, violations=scale), folds=2, seed=1)["cross_validation"]
        for scale in (violations, 1)
    )
    assert scaled["log_likelihood"] == pytest.approx(unscaled["log_likelihood"])


def test_maxent_folds_match_compare():
    tableaux = make_coins((9, 0), (7, 0), (6, 1), (5, 0))
    learned = learners.maxent(tableaux, folds=4, seed=2).to_dict()["cross_validation"]
    compared = compare_maxent(tableaux, folds=4, seed=2)["cross_validation"]
    assert "n_undetermined" not in learned
    assert all(learned[key] == compared[key] for key in ("log_likelihood", "fold_sigmas"))
