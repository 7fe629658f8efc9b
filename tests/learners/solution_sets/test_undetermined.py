"""Inputs on which the rankings or weights that fit disagree, against brute force."""

import itertools
import json

import numpy as np
import pytest

import learners
from learners.grammars.base import Grammar
from learners.numerics.rational import find_exact_certificate
from learners.solution_sets import base
from otio import InputError, Tableaux
from support.brute_force import find_optima
from support.factories import make_tableaux

NEW_INPUT = make_tableaux(
    "A B C",
    ("trained", [("x", 1, 0, 1, 1), ("y", 0, 1, 0, 0)]),
    ("entailed", [("x", 0, 0, 1, 0), ("y", 0, 1, 0, 0)]),
    ("open", [("x", 0, 0, 1, 0), ("y", 0, 0, 0, 1)]),
)


def generate_tableaux(seed, *, weighted, training_count=4, test_count=8, overt=False):
    """Random tableaux whose first `training_count` inputs have the winners of one grammar."""
    rng = np.random.default_rng(seed)
    column_count, size = rng.integers(2, 6), rng.integers(2, 5)
    input_count = training_count + test_count
    violations = rng.integers(0, 3, (input_count, size, column_count))
    weights = rng.uniform(1, 5, column_count) if weighted else 4.0 ** rng.permutation(column_count)
    frequencies = np.eye(size)[(violations @ weights).argmin(axis=1)]
    frequencies[training_count:] = 0
    forms = np.tile(np.arange(size), (input_count, 1))
    forms[training_count:] //= 2
    return Tableaux(
        constraints=[f"C{i}" for i in range(column_count)],
        inputs=map(str, range(input_count)),
        candidates=map(str, range(input_count * size)),
        offsets=np.arange(input_count + 1) * size,
        violations=violations.reshape(-1, column_count),
        frequencies=frequencies.ravel(),
        overt=map(str, forms.ravel()) if overt else None,
    )


def enumerate_undetermined(tableaux, dominations=()):
    outputs = []
    for order in itertools.permutations(range(tableaux.n_constraints)):
        winners = np.array(find_optima(tableaux, order), dtype=float)
        satisfies_apriori = all(
            order.index(higher) < order.index(lower) for higher, lower in dominations
        )
        if satisfies_apriori and winners[tableaux.counts > 0].all():
            outputs.append(tableaux.sum_by_outcome(winners) > 0)
    return tableaux.reduce_by_tableau((np.array(outputs) != outputs[0]).any(axis=0), np.logical_or)


def reload_grammar(grammar):
    return Grammar.from_dict(json.loads(json.dumps(grammar.to_dict())))


@pytest.mark.parametrize("overt", [False, True])
def test_ranking_undetermined_matches_enumeration(overt):
    outcomes = set()
    for seed in range(60):
        training_count = 30 if seed % 5 == 0 else 4
        tableaux = generate_tableaux(
            seed, weighted=False, training_count=training_count, overt=overt
        )
        expected = enumerate_undetermined(tableaux).tolist()
        result = learners.rcd(tableaux)
        assert result.prediction.undetermined.tolist() == expected
        reordered = tableaux.select_constraints(range(tableaux.n_constraints)[::-1])
        assert reload_grammar(result.grammar).evaluate(reordered).undetermined.tolist() == expected
        outcomes.update(expected[training_count:])
    assert outcomes == {False, True}


@pytest.mark.parametrize(("training_count", "test_count"), [(4, 8), (20, 30)])
def test_hg_undetermined_matches_exact_simplex(training_count, test_count):
    outcomes = set()
    for seed in range(120 // test_count):
        tableaux = generate_tableaux(
            seed, weighted=True, training_count=training_count, test_count=test_count
        )
        result, expected = learners.hg(tableaux), []
        for index in range(tableaux.n_inputs):
            violations = np.unique(
                tableaux.compact_violations[tableaux.get_row_slice(index)], axis=0
            )
            systems = [
                np.delete(violations - optimum, row, axis=0)
                for row, optimum in enumerate(violations)
            ]
            systems = [
                np.concatenate([result.ercs.compute_differences(), rows]) for rows in systems
            ]
            expected.append(sum(find_exact_certificate(rows) == {} for rows in systems) > 1)
        assert result.prediction.undetermined.tolist() == expected
        assert reload_grammar(result.grammar).evaluate(tableaux).undetermined.tolist() == expected
        outcomes.update(expected[training_count:])
    assert outcomes == {False, True}


def test_hg_undetermined_with_exponential_weights():
    size = 14
    identity = np.eye(size, dtype=int)

    def build_tableau(frequency, higher, lower, factor):
        winner = ("winner", frequency, *(factor * identity[lower]))
        return f"{higher}>{factor}*{lower}", [winner, ("loser", 0, *identity[higher])]

    chain = [build_tableau(1, i, i + 1, 9) for i in range(size - 1)]
    tests = [build_tableau(0, i, i + 2, factor) for i in (0, size - 3) for factor in (80, 81, 82)]
    result = learners.hg(make_tableaux([f"C{i}" for i in range(size)], *chain, *tests))
    assert result.prediction.undetermined[size - 1 :].tolist() == [False, False, True] * 2


@pytest.mark.parametrize("name", ["rcd", "edcd", "hg"])
def test_learner_apriori_determines_unattested_input(name):
    learner = getattr(learners, name)
    rows = learner(NEW_INPUT).to_dict()["predictions"]
    assert {row["input"] for row in rows if row.get("undetermined")} == {"open"}
    assert not learner(NEW_INPUT, apriori=[("B", "C")]).prediction.undetermined_inputs.size


@pytest.mark.parametrize("name", ["rcd", "hg"])
def test_compare_marks_held_out_inputs(name):
    comparison = learners.compare(NEW_INPUT.select_inputs([0]), test=NEW_INPUT, learners=[name])
    assert comparison.held_out["test"][name].undetermined_inputs.tolist() == [2]


def test_stored_grammar_too_large_warns(monkeypatch):
    monkeypatch.setattr(base, "MAX_STORED_CELLS", 2)
    grammar = reload_grammar(reload_grammar(learners.hg(NEW_INPUT).grammar))
    assert "too large to store" in grammar.warnings[0]
    assert grammar.evaluate(NEW_INPUT).undetermined is None


@pytest.mark.parametrize("damaged", [3, {}, {"constraints": ["A"], "differences": [[1]]}])
def test_stored_grammar_damaged_solution_set_raises(damaged):
    with pytest.raises(InputError, match="solution_set"):
        Grammar.from_dict(learners.rcd(NEW_INPUT).grammar.to_dict() | {"solution_set": damaged})
