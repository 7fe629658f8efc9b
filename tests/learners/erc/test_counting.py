"""Counts of total rankings, compared with enumeration and with closed forms."""

import itertools
from math import comb, factorial, perm

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import learners
from learners.erc import counting
from learners.erc.fred import Argument
from learners.erc.linear_extensions import count_by_subsets
from learners.numerics.bitsets import make_bitmask
from learners.progress import Budget
from support.ercs import find_consistent_orders, generate_problems, make_tableaux_from_arguments


def make_grid_arguments(row_count, column_count):
    """Make arguments under which each cell of a grid dominates its right and lower neighbours."""
    cells = np.arange(row_count * column_count).reshape(row_count, column_count)
    return [
        ([higher], [lower])
        for line in [*cells, *cells.T]
        for higher, lower in itertools.pairwise(line.tolist())
    ]


def count_young_tableaux(row_count, column_count):
    """Apply the hook length formula to a rectangle."""
    count = factorial(row_count * column_count)
    for row, column in itertools.product(range(row_count), range(column_count)):
        count //= row + column + 1
    return count


def count_alternating_permutations(length):
    """Compute the Euler zigzag number by Entringer's triangle."""
    row = [1]
    for _ in range(length):
        row = [0, *itertools.accumulate(reversed(row))]
    return row[-1]


# The constraint count, the arguments, and the expected number of rankings.
CLOSED_FORMS = {
    "unrelated pairs": (80, [([i], [i + 40]) for i in range(40)], factorial(80) // 2**40),
    "all above one": (500, [([i], [499]) for i in range(499)], factorial(499)),
    "chain": (150, [([i], [i + 1]) for i in range(149)], 1),
    "two strata": (60, [([i], range(30, 60)) for i in range(30)], factorial(30) ** 2),
    "any above one": (70, [(range(69), [69])], factorial(70) - factorial(69)),
    "ladder": (70, make_grid_arguments(2, 35), comb(70, 35) // 36),
    "grid": (64, make_grid_arguments(8, 8), count_young_tableaux(8, 8)),
    "zigzag": (
        40,
        [([i + i % 2], [i + 1 - i % 2]) for i in range(39)],
        count_alternating_permutations(40),
    ),
    "crown": (
        20,
        [([i], [10 + j for j in range(10) if j != i]) for i in range(10)],
        factorial(10) ** 2 + 10 * factorial(9) ** 2,
    ),
}


def test_n_rankings_matches_enumeration():
    for tableaux, apriori, consistent_orders in generate_problems():
        result = learners.rcd(tableaux, apriori=apriori)
        assert result.n_rankings == len(consistent_orders)
        assert counting._count_without_basis(result.erc_matrix) == len(consistent_orders)


@settings(max_examples=100)
@given(st.lists(st.lists(st.sampled_from([-1, 0, 0, 0, 1]), min_size=6, max_size=6), max_size=6))
def test_both_algorithms_match_enumeration_on_any_arguments(rows):
    rows = [row for row in rows if min(row) < 0 < max(row)]
    arguments = [
        Argument(*(tuple(c for c in range(6) if row[c] == sign) for sign in (1, -1)))
        for row in rows
    ]
    expected = len(find_consistent_orders(rows, 6))
    assert counting.count_rankings(arguments, 6, Budget("", 10**6)) == expected
    masks = np.array([list(map(make_bitmask, each)) for each in arguments], int).reshape(-1, 2)
    assert count_by_subsets(masks, 6, Budget("", 10**6)) == expected
    assert count_by_subsets(masks, 25, Budget("", 10**6)) == expected * perm(25, 19)


@pytest.mark.parametrize("poset", CLOSED_FORMS)
def test_n_rankings_matches_closed_form(poset):
    constraint_count, arguments, expected = CLOSED_FORMS[poset]
    result = learners.rcd(make_tableaux_from_arguments(constraint_count, arguments))
    assert result.n_rankings == expected
    assert len(result.arguments) == len(result.support)
    assert result.necessity and not result.omitted


def test_n_rankings_ignores_effort_up_to_twenty_constraints():
    # The last constraint is below one of every 17 of the other 19, and so below at least three.
    arguments = [(upper, [19]) for upper in itertools.combinations(range(19), 17)]
    result = learners.rcd(make_tableaux_from_arguments(20, arguments), effort=1e-9)
    assert result.arguments is None
    assert result.n_rankings == 17 * factorial(19)


@pytest.mark.parametrize(("row_count", "column_count"), [(4, 5), (5, 6), (7, 7), (4, 17)])
def test_count_by_subsets_matches_hook_length_formula_in_each_dtype(row_count, column_count):
    arguments = make_grid_arguments(row_count, column_count)
    masks = np.array([[1 << higher, 1 << lower] for (higher,), (lower,) in arguments], object)
    count = count_by_subsets(masks, row_count * column_count, Budget("", 10**8))
    assert count == count_young_tableaux(row_count, column_count)


def test_count_by_subsets_takes_one_step_per_subset_and_member():
    # Each of 19 constraints dominates the last, so every subset of them is visited.
    masks = np.array([[1 << column, 1 << 19] for column in range(19)])
    budget = Budget("", counting.DEFAULT_MAX_STEPS)
    assert count_by_subsets(masks, 20, budget) == factorial(19)
    assert budget.spent == 19 * 2**18
    assert counting.DEFAULT_MAX_STEPS > 20 * 2**19
