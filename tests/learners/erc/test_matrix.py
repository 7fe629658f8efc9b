"""`ErcMatrix`, and the typology's vectorized RCD compared with it."""

import itertools

import numpy as np
import pytest

import learners
from learners.erc.matrix import ErcMatrix
from otio import Ercs
from support.ercs import find_consistent_orders, generate_problems, list_erc_rows
from support.factories import make_tableaux


def test_demote_puts_each_constraint_in_highest_possible_stratum():
    for tableaux, apriori, _ in generate_problems():
        ercs = tableaux.ercs()
        orders = find_consistent_orders(list_erc_rows(ercs, apriori), tableaux.n_constraints)
        demotion = ErcMatrix.from_ercs(ercs, apriori).demote()
        assert bool(demotion.unranked) == (not orders)
        ranked = set()
        for stratum in demotion.strata if orders else []:
            depth = len(ranked)
            assert set(stratum) == {
                order[depth] for order in orders if set(order[:depth]) == ranked
            }
            ranked.update(stratum)


def test_list_dominations_inverts_with_dominations():
    dominations = [(2, 0), (1, 2), (1, 0)]
    erc_matrix = ErcMatrix.from_differences(np.array([[1, -1, 0], [0, 2, -1]]))
    assert erc_matrix.with_dominations(dominations).list_dominations() == dominations


@pytest.mark.parametrize(
    ("constraint_count", "candidate_counts"), [(4, [3] * 5), (7, [9, 10, 9]), (16, [90, 4])]
)
@pytest.mark.parametrize("apriori", [[], [("C1", "C0"), ("C0", "C2")]])
def test_typology_rcd_matches_demote(constraint_count, candidate_counts, apriori):
    rng = np.random.default_rng(constraint_count)
    inputs = []
    for index, candidate_count in enumerate(candidate_counts):
        violations = np.unique(rng.integers(0, 4, (500, constraint_count)), axis=0)
        rows = rng.permutation(violations)[:candidate_count].tolist()
        inputs.append((f"i{index}", [(f"o{j}", 0, *row) for j, row in enumerate(rows)]))
    tableaux = make_tableaux([f"C{column}" for column in range(constraint_count)], *inputs)
    row_ranges = itertools.starmap(range, itertools.pairwise(tableaux.offsets))
    expected = {
        tuple(tableaux.candidates[row] for row in winners)
        for winners in itertools.product(*row_ranges)
        if ErcMatrix.from_ercs(Ercs.from_winners(tableaux, winners), apriori).is_consistent()
    }
    assert 1 < len(expected) < np.prod(candidate_counts)
    assert set(map(tuple, learners.typology(tableaux, apriori=apriori).patterns)) == expected
