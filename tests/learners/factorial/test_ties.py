"""Splitting of tied winners, checked against brute force."""

import itertools

from hypothesis import given, settings

from support.typologies import (
    compute_t_order,
    enumerate_ot_patterns,
    generate_problems,
    list_winner_sets,
    run_typology,
)


@settings(max_examples=80)
@given(generate_problems(constraints=3, candidates=5))
def test_split_ties_match_brute_force(problem):
    tableaux, pairs = problem
    expected = {
        winner_rows: len(orders)
        for unsplit, orders in enumerate_ot_patterns(tableaux, pairs).items()
        for winner_rows in itertools.product(
            *(
                list(rows)
                for _, rows in itertools.groupby(unsplit, tableaux.tableau_index.__getitem__)
            )
        )
    }
    typology = run_typology(tableaux, pairs, split_ties=True)
    assert typology.n_patterns == len(expected)
    assert list(zip(list_winner_sets(typology), typology.volumes, strict=True)) == sorted(
        expected.items()
    )
    assert typology.implications.tolist() == compute_t_order(list(expected))
