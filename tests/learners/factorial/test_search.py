"""Both OT search algorithms, checked against an enumeration of all rankings."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings

from learners.evaluation import candidate_sets
from learners.factorial import (
    contenders,
    incremental_search,
    ot_feasibility,
    search,
    survivor_sets,
)
from support.factories import make_tableaux
from support.typologies import (
    compute_t_order,
    enumerate_ot_patterns,
    generate_problems,
    list_winner_sets,
    make_random_tableaux,
    run_typology,
)


def assert_matches_brute_force(tableaux, pairs):
    typology, expected = run_typology(tableaux, pairs), enumerate_ot_patterns(tableaux, pairs)
    patterns_found, patterns = list_winner_sets(typology), typology.winners.tolist()
    assert list(zip(patterns_found, typology.volumes, strict=True)) == sorted(
        ((winner_rows, len(orders)) for winner_rows, orders in expected.items()),
        key=lambda x: patterns_found.index(x[0]),
    )
    assert patterns == sorted(patterns)
    assert typology.implications.tolist() == compute_t_order(patterns)
    wins = Counter(
        row for winner_rows, orders in expected.items() for row in winner_rows for _ in orders
    )
    total = sum(map(len, expected.values()))
    assert typology.n_rankings == total
    assert typology.ranking_shares == pytest.approx(
        [wins[r] / total for r in range(tableaux.n_candidates)]
    )
    assert set(np.flatnonzero(typology.viable)) == set(wins)
    counted = run_typology(tableaux, pairs, count=True)
    assert (counted.n_patterns, counted.notes) == (len(expected), typology.notes)
    assert counted.winners.tolist() == patterns


@pytest.mark.parametrize("max_constraints", [20, 0], ids=["survivor sets", "incremental search"])
@settings(max_examples=100)
@given(generate_problems(inputs=5, candidates=5))
def test_typology_matches_brute_force(max_constraints, problem):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "MAX_CONSTRAINTS", max_constraints)
        assert_matches_brute_force(*problem)


@pytest.mark.parametrize("max_constraints", [20, 0])
@pytest.mark.parametrize("scale", [1, -1, 0.1, 300])
def test_typology_is_independent_of_chunk_size_and_dtype(monkeypatch, max_constraints, scale):
    monkeypatch.setattr(search, "MAX_CONSTRAINTS", max_constraints)
    monkeypatch.setattr(candidate_sets, "_MAX_BLOCK_ROWS", 3)
    monkeypatch.setattr(survivor_sets, "_CHUNK_CELLS", 20)
    monkeypatch.setattr(incremental_search, "_CHECKS_PER_CHUNK", 30)
    monkeypatch.setattr(ot_feasibility, "_CHUNK_BYTES", 12)
    tableaux = make_random_tableaux(abs(int(scale)), 5, 24, 5, rate=1.5)
    assert_matches_brute_force(
        tableaux.replace(violations=(tableaux.violations - 1) * scale), [(0, 3)]
    )


@pytest.mark.parametrize("constraint_count", [21, 31, 32, 150])
def test_typology_factorizes_with_many_constraints(constraint_count):
    """For independent subsystems, the typology is the Cartesian product of their patterns."""
    subsystems = [make_random_tableaux(seed, 3, 3, 4) for seed in (1, 2, 3)]
    columns = np.append(
        np.random.default_rng(0).permutation(constraint_count - 1)[:11], constraint_count - 1
    ).reshape(3, 4)
    violations = np.zeros((27, constraint_count))
    for i, subsystem in enumerate(subsystems):
        violations[9 * i : 9 * i + 9, columns[i]] = subsystem.violations
    typology = run_typology(
        make_random_tableaux(0, 9, 3, constraint_count).replace(violations=violations)
    )
    expected = {
        tuple(
            9 * i + row for i, (winner_rows, _) in enumerate(choice) for row in winner_rows
        ): math.factorial(constraint_count)
        * math.prod(len(orders) for _, orders in choice)
        // 24**3
        for choice in itertools.product(
            *(enumerate_ot_patterns(subsystem).items() for subsystem in subsystems)
        )
    }
    assert len(expected) > 10
    assert dict(zip(list_winner_sets(typology), typology.volumes, strict=True)) == expected


def test_typology_handles_70_active_constraints():
    """Candidate c alone satisfies constraint c; in a second input, 0 and 69 conflict."""
    rows = [(f"o{c}", 0, *row) for c, row in enumerate(1 - np.eye(70))]
    conflict_rows = [("first", 0, *np.eye(70)[69]), ("last", 0, *np.eye(70)[0])]
    typology = run_typology(
        make_tableaux([f"C{c}" for c in range(70)], ("top", rows), ("duel", conflict_rows))
    )
    assert typology.n_patterns == 2 * 70 - 2
    assert typology.t_order == [["top", "o0", "duel", "first"], ["top", "o69", "duel", "last"]]
    assert sum(typology.volumes) == math.factorial(70)


@pytest.mark.parametrize("max_constraints", [20, 0])
def test_typology_handles_thousands_of_candidates(monkeypatch, max_constraints):
    monkeypatch.setattr(search, "MAX_CONSTRAINTS", max_constraints)
    tableaux = make_random_tableaux(0, 2, 3000, 4, rate=30)
    violations = tableaux.violations.copy()
    violations[:, 3] = 200 - violations[:, :3].sum(axis=1)  # no candidate bounds another by itself
    assert_matches_brute_force(tableaux.replace(violations=violations), [])


def test_survivor_sets_agree_with_incremental_search(monkeypatch):
    tableaux = make_random_tableaux(0, 14, 12, 8)
    by_survivor_sets = run_typology(tableaux, [(0, 1), (1, 5)])
    monkeypatch.setattr(survivor_sets, "MAX_STATE_BYTES", 1000)
    assert search.try_survivor_sets(contenders.ContenderSets.from_tableaux(tableaux), []) is None
    assert by_survivor_sets.n_patterns > 500
    assert np.array_equal(
        run_typology(tableaux, [(0, 1), (1, 5)]).winners, by_survivor_sets.winners
    )
