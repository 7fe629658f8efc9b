"""The recorded steps of demotion, FRed's residues and conflicts, against their definitions."""

import itertools
import random
from fractions import Fraction

import pytest

import learners
import otio
from learners.demotion.steps import iter_demotion_steps
from learners.erc.broken_arguments import find_broken_arguments
from learners.erc.residues import trace_residues
from learners.numerics.bitsets import list_set_bits
from support.ercs import (
    find_consistent_orders,
    generate_consistent_problems,
    generate_problems,
    is_minimal_conflict,
    list_erc_rows,
    make_tableaux_from_differences,
    satisfies_rows,
)
from support.paths import SAMPLES
from support.phonotactics import generate_typology, sample_forms


def iter_results(learner, form):
    """Yield the learner's consistent results on random phonotactic data."""
    for seed in range(120):
        tableaux = generate_typology(seed, 6)
        result = learner(tableaux, licit=sample_forms(tableaux, seed), form=form, seed=seed)
        if result.consistent:
            yield result


def remove_explained_rows(rows, columns):
    return [row for row in rows if all(row[column] <= 0 for column in columns)]


def find_free_columns(rows, columns):
    return [column for column in columns if all(row[column] >= 0 for row in rows)]


@pytest.mark.parametrize("learner", [learners.bcd, learners.lfcd])
@pytest.mark.parametrize("form", ["otsoft", "paper"])
def test_steps_match_definitions_and_ranking(learner, form):
    value_count = 0
    for result in iter_results(learner, form):
        tableaux, rows = result.tableaux, result.ercs.preferences.tolist()
        order = list(itertools.chain(*result.grammar.to_column_strata(tableaux)))
        for step in iter_demotion_steps(result):
            assert step.state.active_mask.bit_count() == len(rows)
            assert step.state.free == find_free_columns(rows, sorted(order))
            assert sorted(order[: len(step.chosen)]) == step.chosen
            passed = next((c.choices for c in reversed(step.criteria) if c.choices), None)
            assert passed is None or set(step.chosen) <= set(itertools.chain(*passed))
            markedness = [column for column in order if not tableaux.faithfulness[column]]
            for column, value, _ in step.autonomy:
                generals = result.choice_log.specificity[column] if form == "otsoft" else ()
                shares = [
                    Fraction(1, sum(row[c] > 0 for c in order if c not in generals))
                    for row in rows
                    if row[column] > 0 and (form == "paper" or min(row) < 0)
                ]
                assert value == max(shares, default=0)
            for subset, immediate, total in step.freeing_up:
                remaining = remove_explained_rows(rows, subset)
                assert set(immediate) == set(find_free_columns(remaining, markedness))
                for _ in markedness:
                    freed = find_free_columns(remaining, markedness)
                    remaining = remove_explained_rows(remaining, freed)
                assert set(total) == set(find_free_columns(remaining, markedness))
            value_count += len(step.autonomy) + len(step.freeing_up)
            rows, order = remove_explained_rows(rows, step.chosen), order[len(step.chosen) :]
        assert not order
    assert value_count > 100


def test_steps_give_autonomy_of_paper_example_18():
    tableaux = otio.read(SAMPLES / "voice_aspiration.txt")
    result = learners.lfcd(tableaux, licit=["tha", "ada", "atha"], form="paper", seed=0)
    first, second, *_ = iter_demotion_steps(result)
    names = tableaux.constraints
    values = {names[column]: value for column, value, _ in second.autonomy}
    assert [names[c] for c in first.chosen + second.chosen] == ["*Breathy", "Ident(asp)/_V"]
    # One other W in (tha, tha, ta), against at least two others.
    assert (values["Ident(asp)/_V"], values["Ident(voice)/_V"]) == (Fraction(1, 2), Fraction(1, 3))


def test_steps_give_freeing_up_of_paper_example_20():
    tableaux = otio.read(SAMPLES / "voice_aspiration.txt")
    result = learners.bcd(tableaux, licit=["tha", "ath", "ada", "atha"], form="paper", seed=0)
    step = list(iter_demotion_steps(result))[1]
    names = tableaux.constraints
    freed = {names[subset[0]]: {names[c] for c in now} for subset, now, _ in step.freeing_up}
    assert freed["Ident(voice)/_V"] == {"*Voiced", "*V[-voice]V"}
    assert freed["Ident(asp)/_V"] == {"*V[-voice]V"}
    assert [names[column] for column in step.chosen] == ["Ident(voice)/_V"]


def test_trace_residues_follows_definition_of_fred():
    def fuse(rows):
        return [-1 if min(column) < 0 else max(column) for column in zip(*rows, strict=True)]

    residue_count = 0
    for tableaux, apriori, _ in generate_consistent_problems():
        result = learners.rcd(tableaux, apriori=apriori)
        all_rows = list_erc_rows(result.ercs, result.settings.apriori)
        for fusion in result.fusions:
            rows = [row for row in all_rows if min(row) < 0]
            for column, pair_mask in trace_residues(result.erc_matrix, fusion):
                assert fuse(rows)[column] > 0
                rows = remove_explained_rows(rows, [column])
                assert rows == [all_rows[index] for index in list_set_bits(pair_mask)]
                residue_count += 1
            any_of, dominated = fusion.mib
            assert fuse(rows) == [(c in any_of) - (c in dominated) for c in range(len(rows[0]))]
    assert residue_count > 50


def test_independent_conflicts_are_minimal_disjoint_and_complete():
    for tableaux, apriori, orders in generate_problems():
        if orders:
            continue
        result = learners.rcd(tableaux, apriori=apriori)
        conflicts, is_complete = result.independent_conflicts
        inputs = []
        for pairs, dominations in conflicts:
            assert is_minimal_conflict(list_erc_rows(pairs, dominations), tableaux.n_constraints)
            inputs += set(tableaux.tableau_index[pairs.losers].tolist())
        assert is_complete and len(inputs) == len(set(inputs))
        pair_inputs = tableaux.tableau_index[result.ercs.losers]
        rest = result.ercs.select([i for i, index in enumerate(pair_inputs) if index not in inputs])
        assert find_consistent_orders(list_erc_rows(rest, apriori), tableaux.n_constraints)


def test_independent_conflicts_stop_at_limit():
    result = learners.rcd(make_tableaux_from_differences([[1, -1], [-1, 1]] * 25))
    conflicts, is_complete = result.independent_conflicts
    assert (len(conflicts), is_complete) == (20, False)


def test_find_broken_arguments_matches_all_refinements():
    rng = random.Random(0)
    for tableaux, _, _ in generate_problems():
        levels = [rng.randrange(4) for _ in tableaux.constraints]
        strata = [[c for c, level in enumerate(levels) if level == i] for i in sorted(set(levels))]
        parts = itertools.product(*map(itertools.permutations, strata))
        orders = [list(itertools.chain(*part)) for part in parts]
        broken, _ = find_broken_arguments(tableaux.ercs(), strata)
        rows = tableaux.ercs().preferences.tolist()
        assert (not broken) == all(satisfies_rows(order, rows) for order in orders)
        for (any_of, dominated), _, is_reversed, _ in broken:
            row = [(c in any_of) - (c in dominated) for c in range(len(levels))]
            outcomes = {satisfies_rows(order, [row]) for order in orders}
            assert outcomes == ({False} if is_reversed else {False, True})
