"""Segment operations, against naive implementations."""

from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from otio.arrays import find_first_occurrences, find_lexicographic_minima
from support.brute_force import find_optima
from support.factories import generate_tableaux


@given(generate_tableaux(), st.data())
def test_find_lexicographic_minima_matches_brute_force(tableaux, data):
    permutation = data.draw(st.permutations(range(tableaux.n_constraints)))
    order = permutation[: data.draw(st.integers(0, len(permutation)))]
    violations = tableaux.compact_violations
    is_minimal, fatal_columns = find_lexicographic_minima(violations, tableaux.offsets, order)
    expected_minimal = find_optima(tableaux, order)
    assert np.array_equal(is_minimal, expected_minimal)
    for start, end in pairwise(tableaux.offsets):
        optimum = violations[start + expected_minimal[start:end].argmax()]
        for row in range(start, end):
            differing = (column for column in order if violations[row, column] != optimum[column])
            assert fatal_columns[row] == next(differing, -1)


@given(st.lists(st.integers(0, 4)))
def test_find_first_occurrences_matches_list_index(keys):
    assert find_first_occurrences(keys).tolist() == [keys.index(key) for key in keys]
