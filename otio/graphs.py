"""Transitive closure and transitive reduction of directed graphs."""

from collections.abc import Iterable
from graphlib import TopologicalSorter

import numpy as np

from otio.arrays import Bools


def compute_transitive_closure(adjacency: Bools) -> Bools:
    """Compute reachability with Warshall's (1962) algorithm.

    Args:
        adjacency: A square matrix that is True at `[i, j]` if there is an edge from i to j.

    Returns:
        A new matrix that is True at `[i, j]` if a path of one or more edges leads from i to j.
        The diagonal is True exactly for the nodes on a cycle.
    """
    reachable = np.array(adjacency, dtype=bool)
    has_incoming_and_outgoing = reachable.any(axis=0) & reachable.any(axis=1)
    for intermediate in np.flatnonzero(has_incoming_and_outgoing):
        predecessors = np.flatnonzero(reachable[:, intermediate])
        reachable[predecessors] |= reachable[intermediate]
    return reachable


def compute_transitive_reduction(pairs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the edges that no longer path implies (Aho, Garey and Ullman 1972), in input order.

    Args:
        pairs: The (parent, child) edges of an acyclic graph over non-negative integers.
    """
    edges = list(dict.fromkeys(pairs))
    children: dict[int, list[int]] = {}
    for parent, child in edges:
        children.setdefault(parent, []).append(child)
    # Node sets are bit masks. Children are visited before their parents.
    descendants: dict[int, int] = {}
    indirect_descendants: dict[int, int] = {}
    for node in TopologicalSorter(children).static_order():
        direct_mask = indirect_mask = 0
        for child in children.get(node, ()):
            direct_mask |= 1 << child
            indirect_mask |= descendants[child]
        descendants[node] = direct_mask | indirect_mask
        indirect_descendants[node] = indirect_mask
    return [
        (parent, child)
        for parent, child in edges
        if not indirect_descendants[parent] & (1 << child)
    ]
