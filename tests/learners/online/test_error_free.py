"""Skipping the trials that cannot err must leave learning unchanged."""

import numpy as np
import pytest

import learners
import otio
from learners.evaluation import harmony_kernel
from learners.evaluation.candidate_sets import CandidateSets
from learners.evaluation.noise import NoiseModel
from learners.online import error_free, training
from support.brute_force import find_optima
from support.factories import make_tableaux


def make_ranking_data():
    violations = np.random.default_rng(0).poisson(0.5, (400, 8))
    tableaux = otio.Tableaux(
        constraints=list("ABCDEFGH"),
        inputs=[f"input{i}" for i in range(100)],
        candidates=list("abcd") * 100,
        offsets=4 * np.arange(101),
        violations=violations,
        frequencies=np.ones(400),
    )
    is_optimal = find_optima(tableaux, np.arange(8))
    is_unique = tableaux.reduce_by_tableau(is_optimal.astype(int)) == 1
    return tableaux.replace(frequencies=is_optimal.astype(float)).select_inputs(is_unique)


@pytest.mark.parametrize(
    ("learner", "options"),
    [("gla", {}), ("nhg", {}), ("nhg", {"sinking": True}), ("nhg", {"exponential": True})],
)
def test_error_free_skipping_leaves_history_unchanged(learner, options, monkeypatch):
    tableaux, train = make_ranking_data(), getattr(learners, learner)
    monkeypatch.setattr(training, "_MAX_CHUNK_TRIALS", 500)
    expected = train(tableaux, trials=40_000, seed=1, **options)
    boxes, build_box = [], error_free.ErrorFreeTracker._build_box
    monkeypatch.setattr(error_free, "MIN_CELL_COUNT", 0)
    monkeypatch.setattr(
        error_free.ErrorFreeTracker,
        "_build_box",
        lambda *arguments: boxes.append(build_box(*arguments)) or boxes[-1],
    )
    actual = train(tableaux, trials=40_000, seed=1, **options)
    assert boxes[-1].is_error_free.any()
    assert actual.schedule.error_counts == expected.schedule.error_counts
    assert np.array_equal(actual.history.values, expected.history.values)


@pytest.mark.parametrize(("violation", "dtype"), [(127, np.int8), (128, float), (0.5, float)])
def test_pack_violations_narrows_only_small_integers(violation, dtype, monkeypatch):
    monkeypatch.setattr(harmony_kernel, "_MAX_FLOAT_CELLS", 0)
    tableaux = make_tableaux("A", ("input", [("a", 1, 0), ("b", 0, violation)]))
    sets, model = CandidateSets.from_tableaux(tableaux), NoiseModel(per_constraint=True)
    cells = harmony_kernel.pack_violations(sets, tableaux.violations, model).cells
    assert (cells.dtype, cells.max()) == (dtype, violation)
