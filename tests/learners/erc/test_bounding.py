"""Harmonic bounding, compared with enumeration and with `ErcMatrix.demote`."""

import numpy as np
import pytest
from hypothesis import given, settings

import learners
from learners.erc.bounding import _find_inconsistent_winners, find_bounding_rivals
from learners.erc.matrix import ErcMatrix
from learners.numerics.bitsets import list_set_bits
from support.brute_force import find_optima, iter_total_orders
from support.ercs import is_minimal_conflict
from support.factories import generate_tableaux, make_tableaux


@settings(max_examples=60)
@given(generate_tableaux(constraints=4, candidates=7))
def test_bounding_matches_enumeration(tableaux):
    constraint_count, violations = tableaux.n_constraints, tableaux.compact_violations
    orders = iter_total_orders([range(constraint_count)])
    can_win = np.any([find_optima(tableaux, order) for order in orders], axis=0)
    for candidate in range(tableaux.n_candidates):
        rivals = list(find_bounding_rivals(tableaux, candidate))
        assert bool(rivals) != can_win[candidate]
        if rivals:
            rows = np.sign(violations[rivals] - violations[candidate]).tolist()
            assert is_minimal_conflict(rows, constraint_count)
            tableau_rows = tableaux.get_row_slice(tableaux.tableau_index[candidate])
            differences = violations[tableau_rows] - violations[candidate]
            bounds_alone = (differences <= 0).all(axis=1) & differences.any(axis=1)
            assert (len(rivals) == 1) == bounds_alone.any()
    expected = [winner for winner in tableaux.ercs().winner_by_input if not can_win[winner]]
    assert [bounded.winner for bounded in learners.rcd(tableaux).bounded or []] == expected


def test_collective_bounding_is_found_among_5000_candidates():
    rng = np.random.default_rng(1)
    others = [(f"o{i}", 0, *row) for i, row in enumerate(rng.integers(1, 4, (5000, 70)).tolist())]
    shared = [1] * 68
    rows = [
        ("left", 0, 0, 2, *shared),
        *others,
        ("w", 1, 1, 1, *shared),
        ("right", 0, 2, 0, *shared),
    ]
    result = learners.rcd(make_tableaux([f"C{i}" for i in range(70)], ("in", rows)))
    assert result.details()["bounded"] == [
        {"tableau": 1, "input": "in", "winner": "w", "by": ["left", "right"], "collective": True}
    ]


@pytest.mark.parametrize("constraint_count", [3, 9, 70])
def test_batched_rcd_matches_demote_in_each_tableau(constraint_count):
    rng = np.random.default_rng(constraint_count)
    winners = np.repeat(np.arange(200), rng.integers(1, 8, 200))
    rows = rng.choice([-1, 0, 1], (len(winners), constraint_count), p=[0.45, 0.2, 0.35])
    winners, rows = winners[rows.any(axis=1)], rows[rows.any(axis=1)]  # ties are no pairs
    expected = [
        winner
        for winner in np.unique(winners).tolist()
        for _ in list_set_bits(
            ErcMatrix.from_differences(rows[winners == winner]).demote().active_mask
        )
    ]
    assert 0 < len(set(expected)) < 190
    w_bits, l_bits = np.packbits(rows > 0, axis=1), np.packbits(rows < 0, axis=1)
    assert _find_inconsistent_winners(winners, w_bits, l_bits).tolist() == expected
