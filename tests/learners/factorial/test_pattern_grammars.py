"""The ranking, arguments and weights of each pattern."""

import itertools

import numpy as np
from hypothesis import given, settings

from support.brute_force import iter_total_orders
from support.typologies import (
    enumerate_ot_patterns,
    generate_problems,
    list_winner_sets,
    run_typology,
)


@settings(max_examples=60)
@given(generate_problems())
def test_pattern_grammars_match_brute_force_rankings(problem):
    tableaux, pairs = problem
    typology, expected = run_typology(tableaux, pairs), enumerate_ot_patterns(tableaux, pairs)
    all_orders = list(itertools.permutations(range(tableaux.n_constraints)))
    for pattern, winner_rows in enumerate(list_winner_sets(typology)):
        strata = typology.grammars.ranking(pattern).to_column_strata(tableaux)
        assert set(map(tuple, iter_total_orders(strata))) <= expected[winner_rows]
        arguments = typology.grammars.arguments(pattern)
        assert expected[winner_rows] == {
            order
            for order in all_orders
            if all(
                min(map(order.index, dominators)) < min(map(order.index, dominated))
                for dominators, dominated in arguments
            )
        }


@settings(max_examples=50)
@given(generate_problems())
def test_hg_patterns_include_ot_patterns_and_have_weights(problem):
    tableaux, pairs = problem
    typology = run_typology(tableaux, pairs, framework="hg")
    assert set(enumerate_ot_patterns(tableaux, pairs)) <= set(list_winner_sets(typology))
    for pattern in range(typology.n_patterns):
        weights = typology.grammars.weights(pattern)
        penalty = tableaux.violations @ weights
        min_penalty = tableaux.reduce_by_tableau(penalty, np.minimum)[tableaux.tableau_index]
        assert np.array_equal(penalty < min_penalty + 0.999, typology.find_pattern_winners(pattern))
        assert all(weights[a] > weights[b] for a, b in pairs)
        assert (typology.grammars.ranking(pattern) is None) == (pattern in typology.hg_only)
