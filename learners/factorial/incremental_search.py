"""Breadth-first enumeration of a factorial typology, one candidate set at a time.

A partial pattern assigns a winner to each candidate set processed so far. Each step extends every
partial pattern by every winner of the next set that is jointly feasible with it. The cost grows
with the number of patterns, and is almost independent of the number of constraints.
"""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from learners.errors import OutOfSteps
from learners.factorial.contenders import ContenderSets
from learners.progress import report_progress
from otio.arrays import Bools, Ints, Violations
from otio.text import format_count, format_option

type Indices = NDArray[np.integer]
"""An index array of any integer dtype. Large ones use the narrowest dtype, to save memory."""

_CHECKS_PER_CHUNK = 1 << 15


class FeasibilityChecker(Protocol):
    """Decides, for OT or for HG, whether one grammar can select a given set of winners.

    A contender is a candidate that wins under some grammar. Contenders have consecutive IDs from
    1, across all candidate sets in the order added. ID 0 is padding.
    """

    def add_candidate_set(self, violations: Violations) -> Ints:
        """Make `violations` the current candidate set, and return the rows of its contenders."""

    def check_extensions(self, winner_ids: Indices) -> Bools:
        """Check which contenders of the current set can extend each partial pattern.

        Args:
            winner_ids: One row of contender IDs per feasible partial pattern, padded with 0.

        Returns:
            A mask of partial patterns by current contenders.
        """


class SearchLevel(NamedTuple):
    """The partial patterns after one more candidate set: one level of the search tree.

    Attributes:
        parents: For each pattern, its index in the previous level; None if that is the identity.
        winners: For each pattern, the winning row of this candidate set.
    """

    parents: Indices | None
    winners: Indices


def iter_search_levels(
    contender_sets: ContenderSets,
    checker: FeasibilityChecker,
    max_patterns: int,
    max_cumulative_patterns: float = inf,
) -> Iterator[SearchLevel]:
    """Extend the partial patterns by each candidate set in turn.

    Args:
        contender_sets: The candidate sets, in the order in which they are added.
        checker: A checker to which no candidate set has been added.
        max_patterns: The limit on the size of one level.
        max_cumulative_patterns: The limit on the sum of the sizes of all levels.

    Raises:
        OutOfSteps: A limit, or the step budget of `checker`, is exceeded.
    """
    input_count = len(contender_sets.rows)
    first_inputs = np.unique(contender_sets.set_index, return_index=True)[1].tolist()
    id_dtype = np.min_scalar_type(sum(map(len, contender_sets.violations)) + 1)
    winner_ids = np.zeros((1, 0), dtype=id_dtype)
    next_id = 1
    remaining_patterns = max_cumulative_patterns
    for input_index, violations in zip(first_inputs, contender_sets.violations, strict=True):
        contender_rows = checker.add_candidate_set(violations)
        chunk_size = 1 + _CHECKS_PER_CHUNK // len(contender_rows)
        pattern_count = 0
        extensions = []
        for start in range(0, len(winner_ids), chunk_size):
            report_progress("Building the typology", input_index, input_count)
            chunk = winner_ids[start : start + chunk_size]
            try:
                feasible = _check_chunk(checker, chunk, len(contender_rows))
            except OutOfSteps as error:
                state = _describe_state(input_index, input_count, len(winner_ids))
                raise type(error)(f"The typology is unfinished: {state}. {error}") from None
            parents, contenders = feasible.nonzero()
            extensions.append(np.array([parents + start, contenders], dtype=np.int32))
            pattern_count += len(parents)
            if pattern_count > min(max_patterns, remaining_patterns):
                lower_bound = max(min(pattern_count, max_patterns + 1), len(winner_ids))
                state = _describe_state(input_index + 1, input_count, lower_bound)
                raise OutOfSteps(f"The typology is past its bound: {state}. {format_limit_hint()}")

        parents, contenders = np.concatenate(extensions, axis=1)
        has_branched = pattern_count > len(winner_ids)
        row_dtype = np.min_scalar_type(int(contender_rows.max()))
        winners = contender_rows.astype(row_dtype)[contenders]
        yield SearchLevel(parents if has_branched else None, winners)
        if has_branched and input_index < first_inputs[-1]:
            # The only feasible winner of a set is entailed by the parent pattern, so it adds no
            # condition. Only winners that have a sibling need to be recorded.
            branches = np.flatnonzero(np.bincount(parents)[parents] > 1)
            new_ids = contenders[branches] + next_id
            winner_ids = _append_winner_ids(winner_ids, parents, branches, new_ids)
        next_id += len(contender_rows)
        remaining_patterns -= pattern_count


def reconstruct_patterns(levels: Sequence[SearchLevel]) -> Indices:
    """Follow parent pointers from the last level, and return winners by pattern and set."""
    ancestors: Indices = np.arange(len(levels[-1].winners))
    dtype = np.result_type(*{level.winners.dtype for level in levels})
    winners = np.empty((len(levels), len(ancestors)), dtype)
    for set_index, level in reversed(list(enumerate(levels))):
        winners[set_index] = level.winners[ancestors]
        if level.parents is not None:
            ancestors = level.parents[ancestors]
    return winners.T


def format_limit_hint() -> str:
    """Describe the options that help when a typology exceeds its pattern limit."""
    return (
        f"Use fewer inputs or constraints ({format_option('only')}, {format_option('without')}), "
        f"or add {format_option('apriori')} rankings. For a typology, "
        f"{format_option('max_patterns')} raises the bound, and {format_option('count')} alone "
        "has a higher one."
    )


def _check_chunk(checker: FeasibilityChecker, winner_ids: Indices, contender_count: int) -> Bools:
    if contender_count == 1:  # a single contender wins under every grammar
        return np.ones((len(winner_ids), 1), dtype=bool)
    return checker.check_extensions(winner_ids)


def _describe_state(processed_count: int, input_count: int, pattern_count: int) -> str:
    return (
        f"after {processed_count:,} of {format_count(input_count, 'input')} it already has at "
        f"least {format_count(pattern_count, 'pattern')}"
    )


def _append_winner_ids(
    winner_ids: Indices, parents: Indices, children: Ints, new_ids: Indices
) -> Indices:
    """Return `winner_ids[parents]`, with `new_ids` in the first padding cell of rows `children`."""
    free_columns = np.count_nonzero(winner_ids, axis=1)[parents[children]]
    if free_columns.max() == winner_ids.shape[1]:
        winner_ids = np.pad(winner_ids, ((0, 0), (0, 1)))
    winner_ids = winner_ids[parents]
    winner_ids[children, free_columns] = new_ids
    return winner_ids
