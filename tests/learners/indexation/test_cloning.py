"""RCD with indexed constraints."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings

import learners
import otio
from learners.grammars.indexed import WordIndex
from support.brute_force import find_optima
from support.factories import generate_tableaux, make_tableaux
from support.paths import SAMPLES

KEEP, DELETE = [("pa", 0, 0, 1), ("pat", 1, 1, 0)], [("pa", 1, 0, 1), ("pat", 0, 1, 0)]


def test_rcd_index_lists_minority():
    tableaux = make_tableaux("*Coda Max", ("a", DELETE), ("b", KEEP), ("c", DELETE))
    result = learners.rcd(tableaux, index=True)
    assert result.indexed == [("Max (indexed)", "Max", ["b"])]
    assert result.strata == [["Max (indexed)"], ["*Coda"], ["Max"]]
    assert result.grammar.predict(make_tableaux("*Coda Max", ("new", KEEP))).tolist() == [1, 0]
    assert result.indexed_tableaux.faithfulness == (False, True, True)


@pytest.mark.parametrize("seed", range(5))
def test_rcd_index_leaves_majority_unindexed(seed):
    rng, words, exception_count = np.random.default_rng(seed), [], 0
    for i, violations in enumerate(rng.integers(0, 3, (200, 4, 6))):
        regular_penalties = violations @ 3 ** np.arange(6)
        penalties = regular_penalties if i % 10 else violations @ 3 ** rng.permutation(6)
        exception_count += regular_penalties[penalties.argmin()] > regular_penalties.min()
        words.append(
            (f"w{i}", [(f"c{j}", j == penalties.argmin(), *violations[j]) for j in range(4)])
        )
    result = learners.rcd(make_tableaux("A B C D E F", *words), index=True)
    assert result.consistent
    assert (
        0
        < len({word for constraint in result.indexed for word in constraint.inputs})
        <= exception_count
    )


def test_rcd_index_apriori_applies_only_to_originals():
    tableaux = make_tableaux("*Coda Max", ("a", DELETE), ("b", KEEP), ("c", DELETE))
    result = learners.rcd(tableaux, index=True, apriori=[("Max", "*Coda")])
    assert result.indexed == [("*Coda (indexed)", "*Coda", ["a", "c"])]


def test_rcd_index_names_inconsistent_word():
    result = learners.rcd(
        make_tableaux("*Coda Max", ("a", DELETE), ("a", KEEP), ("b", KEEP)), index=True
    )
    assert not result.consistent
    assert result.to_dict()["indexed"] == []
    assert any(note.message.endswith("alone: a.") for note in result.notes)


def test_rcd_index_excludes_variable_outputs():
    result = learners.rcd(otio.read(SAMPLES / "hebrew_reconstructed.txt"), index=True)
    assert [constraint.inputs for constraint in result.indexed] == [["/dakar/"]]
    assert len(result.prediction.zero_probability_rows) == 4


def is_rankable(tableaux):
    orders = permutations(range(tableaux.n_constraints))
    return any(find_optima(tableaux, order)[tableaux.counts > 0].all() for order in orders)


@settings(max_examples=150)
@given(generate_tableaux(constraints=4, inputs=7, candidates=3))
def test_rcd_index_matches_brute_force(tableaux):
    is_consistent = np.array(
        [is_rankable(tableaux.select_inputs([t])) for t in range(tableaux.n_inputs)]
    )
    assert learners.rcd(tableaux, index=True).consistent == is_consistent.all()
    if not is_consistent.any():
        return
    tableaux = tableaux.select_inputs(is_consistent)
    result = learners.rcd(tableaux, index=True)
    assert bool(result.indexed) != is_rankable(tableaux)
    classes = result.grammar.evaluate(tableaux).classification
    assert classes.wrong.tolist() == classes.tied.tolist()
    for constraint in result.indexed:
        for word in constraint.inputs:
            reduced = constraint._replace(inputs=set(constraint.inputs) - {word})
            constraints = [reduced if other is constraint else other for other in result.indexed]
            assert not learners.rcd(WordIndex(tableaux).add_indexed_columns(constraints)).consistent
