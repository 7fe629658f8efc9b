"""HG typologies, checked against SciPy and across both solvers."""

import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog

import learners
from learners.factorial import (
    hg_feasibility,
)
from learners.numerics.integer_simplex import find_facets
from support.factories import make_tableaux
from support.typologies import (
    enumerate_ot_patterns,
    list_winner_sets,
    make_random_tableaux,
    run_typology,
)


def enumerate_hg_patterns(tableaux, pairs):
    violations, constraint_count, patterns_found = (
        tableaux.violations,
        tableaux.n_constraints,
        set(),
    )
    spans = [range(*ends) for ends in itertools.pairwise(tableaux.offsets)]
    for winners in itertools.product(*spans):
        rows = [
            (r, violations[w] - violations[r])
            for w, s in zip(winners, spans, strict=True)
            for r in s
        ]
        inequalities = [difference for _, difference in rows if difference.any()] + [
            np.eye(constraint_count)[b] - np.eye(constraint_count)[a] for a, b in pairs
        ]
        if (
            not inequalities
            or linprog(
                [1] * constraint_count, inequalities, [-1] * len(inequalities), bounds=(1, None)
            ).success
        ):
            patterns_found.add(tuple(r for r, difference in rows if not difference.any()))
    return patterns_found


@pytest.mark.parametrize("seed", range(8))
def test_hg_typology_matches_linear_program_per_combination(monkeypatch, seed):
    tableaux, pairs = (
        make_random_tableaux(seed, 4, 3 + seed // 7, 4, rate=1.6),
        [(0, 1)] * (seed % 2),
    )
    typology = run_typology(tableaux, pairs, framework="hg")
    patterns_found, in_ot = list_winner_sets(typology), set(enumerate_ot_patterns(tableaux, pairs))
    assert sorted(patterns_found) == sorted(enumerate_hg_patterns(tableaux, pairs))
    assert typology.hg_only == [
        p for p, winner_rows in enumerate(patterns_found) if winner_rows not in in_ot
    ]
    monkeypatch.setattr(hg_feasibility, "_MAX_HIGHS_PROGRAMS", 0)
    assert list_winner_sets(run_typology(tableaux, pairs, framework="hg")) == patterns_found


@pytest.mark.parametrize(
    ("rate", "scale"),
    [(0.8, 1), (0.8, 0.1), (2, -1), (3000, 1), (1e7, 1)],
    ids=["small", "fractions", "negative", "overflow in pivots", "overflow in rows"],
)
def test_integer_simplex_agrees_with_highs(monkeypatch, rate, scale):
    tableaux = make_random_tableaux(1, 7, 5, 5, rate)
    tableaux = tableaux.replace(violations=(tableaux.violations - 1) * scale)
    patterns_found = []
    for max_highs_programs in 0, math.inf:
        monkeypatch.setattr(hg_feasibility, "_MAX_HIGHS_PROGRAMS", max_highs_programs)
        patterns_found.append(run_typology(tableaux, [(0, 1)], framework="hg"))
    assert patterns_found[0].hg_only
    assert np.array_equal(patterns_found[0].winners, patterns_found[1].winners)


def test_find_facets_drops_entailed_and_duplicate_rows():
    # Row 2 is the sum of rows 0 and 1, row 3 doubles row 0, and positive weights satisfy row 4.
    rows = np.array([[1, -1, 0], [0, 1, -1], [1, 0, -1], [2, -2, 0], [1, 0, 1]], dtype=float)
    assert find_facets(rows)[0].tolist() == [False, True, False, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_hg_typology_count_matches_hyperplane_arrangement(seed):
    """With 3 constraints, each line in general position adds 1 region, and 1 per intersection."""
    rng = np.random.default_rng(seed)
    normals = rng.integers(1, 200, (30, 3)) * np.array(
        [rng.permutation([1, -1, 1]) for _ in range(30)]
    )
    intersections = np.array([np.cross(a, b) for a, b in itertools.combinations(normals, 2)])
    interior_count = (abs(np.sign(intersections).sum(axis=1)) == 3).sum()
    tableaux = make_tableaux(
        "A B C",
        *(
            (f"input{i}", [("a", 0, *np.maximum(normal, 0)), ("b", 0, *np.maximum(-normal, 0))])
            for i, normal in enumerate(normals)
        ),
    )
    typology = learners.typology(tableaux, framework="hg", count=True)
    assert typology.n_patterns == 1 + len(normals) + interior_count
