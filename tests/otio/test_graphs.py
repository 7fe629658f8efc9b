"""Transitive closure and reduction, against matrix powers."""

import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import arrays

from otio.graphs import compute_transitive_closure, compute_transitive_reduction

NODE_COUNT = 6
ADJACENCY = arrays(bool, (NODE_COUNT, NODE_COUNT))


def find_paths(adjacency, min_length):
    lengths = range(min_length, NODE_COUNT + 1)
    return np.any([np.linalg.matrix_power(adjacency, length) for length in lengths], axis=0)


@given(ADJACENCY)
def test_transitive_closure_matches_matrix_powers(adjacency):
    assert np.array_equal(compute_transitive_closure(adjacency), find_paths(adjacency, 1))


@given(ADJACENCY)
def test_transitive_reduction_keeps_edges_without_longer_path(adjacency):
    acyclic = np.triu(adjacency, 1)
    reduction = compute_transitive_reduction(map(tuple, np.argwhere(acyclic).tolist()))
    assert list(map(list, reduction)) == np.argwhere(acyclic & ~find_paths(acyclic, 2)).tolist()
