"""Merging idle and duplicate constraints changes the cost of a fit, and no result."""

import json

import numpy as np
import pytest

import learners
from learners.loglinear import newton
from learners.loglinear.columns import MergedColumns
from otio import Tableaux
from support.maxent import (
    choose_options,
    generate_degenerate_tableaux,
)


def build_tableaux(violations, frequencies, offsets):
    return Tableaux(
        constraints=[f"C{index}" for index in range(violations.shape[1])],
        inputs=[f"i{index}" for index in range(len(offsets) - 1)],
        candidates=[f"o{index}" for index in range(len(violations))],
        offsets=offsets,
        violations=violations,
        frequencies=frequencies,
    )


def build_duplicated_tableaux(seed):
    """Training data with duplicate and idle columns, and 8 test items that distinguish them."""
    base, rng = generate_degenerate_tableaux(seed), np.random.default_rng(seed)
    columns = np.c_[base.violations, np.zeros(base.n_candidates)]
    repeats = rng.choice([1, 3, 5], columns.shape[1])
    training = columns.repeat(repeats, axis=1)
    if seed % 2:
        training *= rng.integers(1, 4, training.shape[1])
    items = rng.poisson(0.3, (16, len(repeats))).repeat(repeats, axis=1)
    items[8:] += rng.poisson(0.08, items[8:].shape)
    offsets = np.r_[base.offsets, base.n_candidates + np.arange(2, 17, 2)]
    return build_tableaux(np.r_[training, items], np.r_[base.frequencies, np.zeros(16)], offsets)


def disable_merging(monkeypatch):
    def build_identity(rows, parameters, divisors):
        indices = np.arange(rows.shape[1])
        return MergedColumns(indices, indices, np.ones(len(indices)))

    monkeypatch.setattr(MergedColumns, "from_rows", build_identity)


@pytest.mark.parametrize("seed", range(28))
def test_merged_fit_equals_unmerged_fit(seed, monkeypatch):
    tableaux = build_duplicated_tableaux(seed)
    options = choose_options(seed) | {"tests": seed < 7, "profile": seed < 3}
    if seed % 7 == 1:
        options["against"] = ["C0", "C1"]
    merged = learners.maxent(tableaux, **options)
    actual = merged.to_dict()
    disable_merging(monkeypatch)
    unmerged = learners.maxent(tableaux, **options)
    expected = unmerged.to_dict()
    for key in ("values", "standard_errors", "log_likelihood", "aic"):
        assert actual[key] == pytest.approx(expected[key], abs=1e-5), key
    for key in ("idle", "unbounded", "collinear", "unidentified", "at_bound", "fixed", "rank"):
        assert actual[key] == expected[key], key
    for name, limits in expected["intervals"].items():
        assert actual["intervals"][name] == pytest.approx(limits, abs=1e-4)
    assert merged.undetermined.tolist() == unmerged.undetermined.tolist()
    tests = (
        [*(result.tests or []), *filter(None, [result.against])] for result in (merged, unmerged)
    )
    for first, second in zip(*tests, strict=True):
        assert (first.dropped, first.df) == (second.dropped, second.df)
        assert first.p == pytest.approx(second.p, abs=1e-6)


@pytest.mark.parametrize("sigma", [None, 2])
def test_fit_with_5000_constraints_has_at_most_4_columns(sigma):
    violations = np.zeros((2, 5000))
    violations[1, :2000], violations[1, 2000:3000] = 1, 2
    result = learners.maxent(build_tableaux(violations, [30, 10], [0, 2]), sigma=sigma, tests=True)
    weights = result.grammar.vector
    assert len(result.estimate.fit.minimizer) == 4
    assert weights == pytest.approx(violations[1] * np.log(3) / 6000, rel=1e-4)
    assert (len(result.idle), len(result.collinear), len(result.tests)) == (2000, 3000, 5000)


def test_fit_with_5000_proportional_constraints_equals_closed_form():
    multiples = np.arange(1000, 6000)
    violations = np.stack([0 * multiples, multiples])
    result = learners.maxent(build_tableaux(violations, [30, 10], [0, 2]))
    assert len(result.estimate.fit.minimizer) == 2
    assert result.grammar.vector == pytest.approx(multiples * np.log(3) / (multiples @ multiples))
    assert learners.maxent(build_tableaux(violations, [1, 0], [0, 2])).unbounded == ["C4999"]


def test_wide_fit_with_negative_weights_equals_pseudoinverse_solution():
    differences = np.random.default_rng(0).normal(size=(3, 250))
    differences = np.c_[np.r_[differences, np.zeros((1, 250))], [0, 0, 0, 1]]
    violations = np.kron(differences, [[0], [1]])
    tableaux = build_tableaux(violations, [30, 10, 20, 10, 10, 40, 50, 10], [0, 2, 4, 6, 8])
    result = learners.maxent(tableaux, negative_weights=True)
    expected = np.linalg.pinv(differences) @ np.log([3, 2, 0.25, 5])
    assert result.grammar.vector == pytest.approx(expected)
    assert (result.rank, len(result.collinear)) == (4, 250)


@pytest.mark.parametrize(("sigma", "tokens"), [(0.1, 1), (1, 30), (10, 1), (100, 1000)])
def test_wide_fit_with_prior_equals_dense_fit(sigma, tokens, monkeypatch):
    rng = np.random.default_rng(tokens)
    frequencies = rng.multinomial(tokens, [0.6, 0.3, 0.1], 4).ravel()
    tableaux = build_tableaux(rng.integers(0, 3, (12, 250)), frequencies, np.arange(0, 13, 3))
    factored = learners.maxent(tableaux, sigma=sigma)
    fit = factored.estimate.fit
    assert newton._can_factor_hessian(fit.likelihood, fit.bounds)
    monkeypatch.setattr(newton, "_can_factor_hessian", lambda *_: False)
    dense = learners.maxent(tableaux, sigma=sigma)
    assert factored.grammar.vector == pytest.approx(dense.grammar.vector, abs=1e-6)


def test_fit_with_too_many_undetermined_weights_is_rejected():
    violations = np.random.default_rng(0).random((4, 2100))
    with pytest.raises(learners.Unsuitable, match=r"2,100 distinct constraints.*sigma="):
        learners.maxent(build_tableaux(violations, [3, 1, 2, 2], [0, 2, 4]))


def test_idle_constraints_with_distinct_priors_have_closed_form_statistics():
    violations = np.zeros((2, 5000))
    violations[1, 0] = 1
    priors = {f"C{index}": (index - 2.0, 1 / index) for index in range(1, 5000)}
    result = learners.maxent(
        build_tableaux(violations, [30, 10], [0, 2]), priors=priors, profile=True
    )
    assert len(result.estimate.fit.minimizer) == 3
    assert result.grammar.vector == pytest.approx([np.log(3), 0, *range(4998)])
    assert result.penalty == pytest.approx(0.5)
    assert result.intervals["C1"] == pytest.approx([0, np.hypot(1, 1.959964) - 1])
    assert result.intervals["C10"] == pytest.approx([8 - 0.1959964, 8 + 0.1959964])


def test_stored_grammar_with_5000_idle_constraints_marks_undetermined_items():
    violations = np.zeros((2, 5000))
    violations[1, 0] = 1
    stored = learners.maxent(build_tableaux(violations, [30, 10], [0, 2])).to_dict()
    grammar = learners.Result.from_dict(json.loads(json.dumps(stored, allow_nan=False))).grammar
    items = np.zeros((600, 5000))
    items[np.arange(1, 600, 2), np.arange(300)] = 1
    prediction = grammar.evaluate(build_tableaux(items, np.zeros(600), np.arange(0, 601, 2)))
    assert prediction.undetermined.tolist() == [False] + [True] * 299
