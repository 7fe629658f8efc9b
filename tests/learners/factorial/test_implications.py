"""The transitive reduction of the t-order."""

import numpy as np
import pytest

from learners.factorial.implications import reduce_t_order
from support.typologies import make_random_tableaux, run_typology


@pytest.mark.parametrize("seed", range(5))
def test_reduced_t_order_is_equivalent_and_minimal(seed):
    typology = run_typology(make_random_tableaux(seed, 12, 4, 4))
    nodes, edges = reduce_t_order(typology.implications, typology.n_wins)

    def compute_closure(edges):
        reach = np.eye(len(nodes), dtype=int)
        reach[tuple(zip(*edges, strict=True))] = 1
        links = zip(*np.linalg.matrix_power(reach, 8).nonzero(), strict=True)
        return {(a, b) for i, j in links for a in nodes[i] for b in nodes[j] if a != b}

    unsplit = set(map(tuple, typology.implications.tolist()))
    assert compute_closure(edges) == unsplit
    assert all(compute_closure(edges[:i] + edges[i + 1 :]) < unsplit for i in range(len(edges)))
