"""The t-order: implications between input-output mappings (Anttila & Andrus 2006, T-Orders)."""

from typing import NamedTuple

import numpy as np

from learners.errors import OutOfSteps
from learners.factorial.incremental_search import Indices
from learners.progress import Budget
from otio.arrays import Ints
from otio.graphs import compute_transitive_reduction

MAX_IMPLICATIONS = 5_000_000
MAX_STEPS = 20_000_000_000
"""One step examines one pattern for one pair of inputs."""


def find_implications(winners: Indices) -> Ints:
    """Find the candidate pairs (a, b) such that b wins in every pattern in which a wins.

    As in OTSoft, inputs with a single possible output are excluded, and the relation is not
    transitively reduced.

    Args:
        winners: The winning candidate row for each pattern and input.

    Returns:
        An array of shape (implications, 2), of candidate rows.

    Raises:
        OutOfSteps: `MAX_STEPS` or `MAX_IMPLICATIONS` is exceeded.
    """
    min_rows, max_rows = winners.min(axis=0), winners.max(axis=0)
    varying_inputs = np.flatnonzero(min_rows < max_rows)
    pattern_count, varying_count = len(winners), len(varying_inputs)
    budget = Budget("Finding the t-order", MAX_STEPS)
    if pattern_count * varying_count**2 > MAX_STEPS:
        budget.spend(MAX_STEPS + 1)  # raises now instead of after most of the work

    # Pack the outputs of several inputs into each 64-bit word.
    dtype = np.min_scalar_type(int((max_rows - min_rows).max()))
    padded_count = (varying_count + 7) // 8 * 8  # a multiple of 8 fills whole words in any dtype
    outputs = np.zeros((pattern_count, padded_count), dtype=dtype)
    outputs[:, :varying_count] = winners[:, varying_inputs] - min_rows[varying_inputs]
    words = outputs.view(np.uint64)

    implications = [np.zeros((0, 2), dtype=np.int64)]
    implication_count = 0
    for input_index in varying_inputs.tolist():
        budget.spend(pattern_count * varying_count)
        # Group the patterns by their output for this input.
        keys = (winners[:, input_index] - min_rows[input_index]).astype(dtype)
        order = keys.argsort(kind="stable")
        group_starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        grouped = words.take(order, axis=0)
        # Another input's output is constant in a group if its bitwise AND equals its bitwise OR.
        group_and = np.bitwise_and.reduceat(grouped, group_starts)
        group_or = np.bitwise_or.reduceat(grouped, group_starts)
        is_constant = (group_and ^ group_or).view(dtype)[:, :varying_count] == 0
        groups, implied_columns = (is_constant & (varying_inputs != input_index)).nonzero()
        first_patterns = order[group_starts[groups]]
        antecedents = winners[first_patterns, input_index]
        consequents = winners[first_patterns, varying_inputs[implied_columns]]
        implications.append(np.stack([antecedents, consequents], axis=1))
        implication_count += len(groups)
        if implication_count > MAX_IMPLICATIONS:
            raise OutOfSteps(f"The t-order has more than {MAX_IMPLICATIONS:,} implications.")
    return np.concatenate(implications)


class TOrderGraph(NamedTuple):
    """The transitive reduction of a t-order.

    Attributes:
        nodes: The equivalence classes of candidate rows that imply one another.
        edges: Implications as (antecedent, consequent) indices into `nodes`.
    """

    nodes: list[list[int]]
    edges: list[tuple[int, int]]


def reduce_t_order(pairs: Ints, n_wins: Ints) -> TOrderGraph:
    """Merge equivalent mappings, and remove the implications that follow by transitivity.

    Args:
        pairs: The result of `find_implications`.
        n_wins: For each candidate, the number of patterns in which it wins.
    """
    # If a implies b and both win in equally many patterns, then b also implies a.
    is_mutual = n_wins[pairs[:, 0]] == n_wins[pairs[:, 1]]
    representative = np.arange(len(n_wins))  # the first row of each equivalence class
    antecedents, consequents = pairs[is_mutual].T
    np.minimum.at(representative, antecedents, consequents)
    involved_rows = np.flatnonzero(np.bincount(pairs.ravel()))  # np.unique(pairs), without a sort
    node_rows, node_indices = np.unique(representative[involved_rows], return_inverse=True)
    nodes: list[list[int]] = [[] for _ in node_rows]
    for row, node in zip(involved_rows.tolist(), node_indices.tolist(), strict=True):
        nodes[node].append(row)
    joins_representatives = (representative[pairs] == pairs).all(axis=1)
    edges = node_rows.searchsorted(pairs[~is_mutual & joins_representatives])
    return TOrderGraph(nodes, compute_transitive_reduction(map(tuple, edges.tolist())))
