"""The strata of RCD, BCD and LFCD, compared with enumeration and with naive implementations."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import learners
from support.brute_force import find_optima, iter_total_orders
from support.factories import generate_tableaux, make_tableaux

BIASED_VARIANTS = [("bcd", {}), ("bcd", {"specific": True}), ("lfcd", {})]
VARIANTS = [("rcd", {}), *BIASED_VARIANTS]


@st.composite
def generate_tableaux_with_dominations(draw):
    tableaux = draw(generate_tableaux())
    order = draw(st.permutations(range(tableaux.n_constraints)))
    pairs = list(itertools.combinations(order, 2))
    return tableaux, draw(st.lists(st.sampled_from(pairs), max_size=2)) if pairs else []


def make_consistent_tableaux(rng, markedness_count, faithfulness_count, input_count, row_count):
    constraint_count = markedness_count + faithfulness_count
    order = rng.permutation(constraint_count)
    inputs = []
    for index in range(input_count):
        rows = rng.poisson(0.35, (row_count, constraint_count)).tolist()
        rows.sort(key=lambda row: [row[c] for c in order])
        inputs.append((f"i{index}", [(f"o{j}", int(j == 0), *row) for j, row in enumerate(rows)]))
    names = [f"*M{i}" for i in range(markedness_count)]
    names += [f"Max{i}" for i in range(faithfulness_count)]
    return make_tableaux(names, *inputs)


def compute_naive_strata(tableaux, learner_name, specific=False):
    """Run BCD or LFCD pair by pair and subset by subset, without bit masks or pruning."""
    violations, is_faithfulness = tableaux.violations, tableaux.faithfulness
    active_pairs = tableaux.ercs().preferences.tolist()
    unranked, strata = list(range(tableaux.n_constraints)), []

    def select_free(columns, pairs):
        return [c for c in columns if all(pair[c] >= 0 for pair in pairs)]

    def select_with_w(columns, pairs):
        return [c for c in columns if any(pair[c] > 0 for pair in pairs)]

    def remove_satisfied(pairs, stratum):
        return [pair for pair in pairs if all(pair[c] <= 0 for c in stratum)]

    def is_more_specific(first, second):
        return (
            first != second
            and is_faithfulness[first]
            and is_faithfulness[second]
            and violations[:, first].any()
            and (violations[:, first] <= violations[:, second]).all()
        )

    def count_freed_markedness(subset):
        pairs, count = remove_satisfied(active_pairs, subset), 0
        markedness = [c for c in unranked if not is_faithfulness[c]]
        while freed := select_free(markedness, pairs):
            pairs = remove_satisfied(pairs, freed)
            markedness = [c for c in markedness if c not in freed]
            count += len(freed)
        return count

    def select_bcd_stratum(free):
        eligible = select_with_w(free, active_pairs)
        if specific:
            eligible = [
                c for c in eligible if not any(is_more_specific(other, c) for other in unranked)
            ] or eligible
        for size in range(1, len(eligible) + 1):
            best = max(itertools.combinations(eligible, size), key=count_freed_markedness)
            if count_freed_markedness(best):
                return list(best)
        return eligible or free

    def select_lfcd_stratum(free):
        pairs = [pair for pair in active_pairs if -1 in pair]
        eligible = select_with_w(free, pairs)
        for column in list(eligible):
            if any(is_more_specific(other, column) for other in eligible):
                eligible.remove(column)
        w_counts = {
            c: min(
                sum(sign > 0 and not is_more_specific(c, other) for other, sign in enumerate(pair))
                for pair in pairs
                if pair[c] > 0
            )
            for c in eligible
        }
        return [c for c in eligible if w_counts[c] == min(w_counts.values())] or free

    select_stratum = {"bcd": select_bcd_stratum, "lfcd": select_lfcd_stratum}[learner_name]
    while unranked:
        free = select_free(unranked, active_pairs)
        stratum = [c for c in free if not is_faithfulness[c]] or select_stratum(free)
        strata.append(stratum)
        active_pairs = remove_satisfied(active_pairs, stratum)
        unranked = [c for c in unranked if c not in stratum]
    return strata


@pytest.mark.parametrize(("name", "options"), VARIANTS)
@settings(max_examples=150)
@given(generate_tableaux_with_dominations())
def test_strata_agree_with_enumeration(name, options, problem):
    tableaux, dominations = problem
    names = tableaux.constraints

    def is_consistent(order):
        if any(order.index(higher) > order.index(lower) for higher, lower in dominations):
            return False
        return find_optima(tableaux, order)[tableaux.frequencies > 0].all()

    apriori = [(names[higher], names[lower]) for higher, lower in dominations]
    result = getattr(learners, name)(tableaux, apriori=apriori, faithfulness=names[0], **options)
    assert result.consistent == any(map(is_consistent, itertools.permutations(range(len(names)))))
    if result.consistent:
        assert all(map(is_consistent, iter_total_orders(result.grammar.to_column_strata(tableaux))))


@pytest.mark.parametrize(("name", "options"), BIASED_VARIANTS)
def test_biased_strata_match_naive_implementation(name, options):
    rng = np.random.default_rng(1)
    for _ in range(200):
        sizes = rng.integers(1, 5), rng.integers(1, 8), rng.integers(1, 8)
        tableaux = make_consistent_tableaux(rng, *sizes, row_count=4)
        result = getattr(learners, name)(tableaux, **options)
        expected = compute_naive_strata(tableaux, name, **options)
        assert result.grammar.to_column_strata(tableaux) == expected


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_strata_ignore_candidate_order_with_72_constraints(name, options):
    rng = np.random.default_rng(2)
    tableaux = make_consistent_tableaux(rng, 60, 12, input_count=40, row_count=8)
    rows = np.concatenate([start + rng.permutation(8) for start in tableaux.offsets[:-1]])
    shuffled = tableaux.replace(
        frequencies=tableaux.frequencies[rows], violations=tableaux.violations[rows]
    )
    learner = getattr(learners, name)
    result = learner(tableaux, **options)
    assert result.strata == learner(shuffled, **options).strata
    assert result.log_likelihood == 0


def test_bcd_raises_at_max_steps():
    tableaux = make_tableaux(
        "*A Max1 Max2", ("x", [("w", 1, 1, 0, 0), ("a", 0, 0, 1, 0), ("b", 0, 0, 0, 1)])
    )
    assert learners.bcd(tableaux).strata == [["Max1", "Max2"], ["*A"]]
    with pytest.raises(learners.OutOfSteps, match=r"of 1 step.*max_steps="):
        learners.bcd(tableaux, max_steps=1)
