"""Predictions on which equally good MaxEnt weights disagree."""

import json

import numpy as np
import pytest
from scipy.optimize import linprog

import learners
from learners import Grammar
from support.factories import make_tableaux
from support.maxent import (
    TWO_CANDIDATES,
)


def test_undetermined_inputs_match_in_result_and_stored_grammar():
    tableaux = make_tableaux(
        "A B C Unseen",
        ("categorical", [("a", 1, 0, 0, 0, 0), ("b", 0, 1, 0, 0, 0)]),
        ("variable", [("a", 3, 0, 0, 0, 0), ("b", 1, 0, 1, 1, 0)]),
        ("more categorical", [("a", 0, 0, 0, 0, 0), ("b", 0, 2, 1, 0, 1)]),
        ("both duplicates", [("a", 0, 0, 0, 0, 0), ("b", 0, 0, 2, 2, 0)]),
        ("one duplicate", [("a", 0, 0, 0, 0, 0), ("b", 0, 0, 1, 0, 0)]),
        ("new", [("a", 0, 0, 0, 0, 1), ("b", 0, 0, 0, 0, 0)]),
        ("new against categorical", [("a", 0, 0, 0, 0, 1), ("b", 0, 1, 0, 0, 0)]),
    )
    result = learners.maxent(tableaux)
    stored = Grammar.from_dict(json.loads(json.dumps(result.grammar.to_dict())))
    reordered = tableaux.select_constraints([3, 1, 0, 2])
    for prediction in (result.prediction, stored.evaluate(reordered)):
        assert prediction.undetermined.tolist() == [False] * 4 + [True] * 3
    assert not learners.maxent(tableaux, sigma=10).prediction.undetermined.any()


@pytest.mark.parametrize("seed", range(40))
def test_undetermined_inputs_on_categorical_data_match_linear_program(seed):
    rng = np.random.default_rng(seed)
    rows, training_count = rng.integers(-1, 2, (12, 4)), 4
    rows = rows[rows.any(axis=1)]
    rows[:training_count] *= np.where(rows[:training_count] @ rng.uniform(0.1, 1, 4) < 0, -1, 1)[
        :, None
    ]
    items = [
        (
            str(index),
            [
                ("a", int(index < training_count), *np.maximum(-row, 0)),
                ("b", 0, *np.maximum(row, 0)),
            ],
        )
        for index, row in enumerate(rows)
    ]
    undetermined = learners.maxent(make_tableaux("A B C D", *items)).prediction.undetermined

    def is_entailed(row):
        minimum = linprog(row, -rows[:training_count], -np.ones(training_count))
        return minimum.status == 0 and minimum.fun > 0.49

    assert undetermined.tolist() == [not is_entailed(row) and not is_entailed(-row) for row in rows]


def test_stored_grammar_without_solution_set_warns():
    grammar = learners.maxent(TWO_CANDIDATES).grammar
    assert not Grammar.from_dict(grammar.to_dict()).warnings
    incomplete = grammar.without_solution_set().to_dict() | {"leeway_lost": True}
    stored = Grammar.from_dict(Grammar.from_dict(incomplete).to_dict())
    assert "open predictions are not marked" in stored.warnings[0]
