"""Harmonic bounding: candidates that lose under every ranking (Samek-Lodovici & Prince 1999).

A winner is bounded if Recursive Constraint Demotion (RCD) fails on the winner-loser pairs of its
own tableau. The losers of a minimal inconsistent subset of those pairs are its bounding rivals.
"""

from typing import Any, NamedTuple

import numpy as np

from learners.erc.matrix import ErcMatrix
from learners.erc.support import MinimalSubsetFinder
from learners.progress import Budget
from otio import Ercs, Tableaux
from otio.arrays import Ints, Violations


class BoundedWinner(NamedTuple):
    """A winner of the data that is optimal under no ranking.

    Attributes:
        winner: Its candidate row.
        by: The rows of a minimal set of rivals, of which every ranking prefers at least one.
    """

    winner: int
    by: tuple[int, ...]

    @property
    def collective(self) -> bool:
        """Whether several rivals bound the winner together, and none does alone."""
        return len(self.by) > 1

    def to_dict(self, tableaux: Tableaux) -> dict[str, Any]:
        tableau = int(tableaux.tableau_index[self.winner])
        return {
            "tableau": tableau + 1,
            "input": tableaux.tableau_labels[tableau],
            "winner": tableaux.candidates[self.winner],
            "by": [tableaux.candidates[rival] for rival in self.by],
            "collective": self.collective,
        }


def find_bounding_rivals(
    tableaux: Tableaux, candidate: int, budget: Budget | None = None
) -> tuple[int, ...]:
    """Find the rows of a minimal set of rivals that bounds the row `candidate`.

    Returns:
        One row if a single rival suffices; no rows if `candidate` wins under some ranking.
    """
    rows = tableaux.get_row_slice(int(tableaux.tableau_index[candidate]))
    violations = tableaux.compact_violations
    erc_matrix = ErcMatrix.from_differences(violations[rows] - violations[candidate])
    # ERC i compares `candidate` with row i of its tableau.
    conflict_indices = MinimalSubsetFinder(erc_matrix, budget).find_conflict()
    return tuple(rows.start + index for index in conflict_indices)


def find_bounded_winners(ercs: Ercs, budget: Budget | None = None) -> list[BoundedWinner]:
    """Find every harmonically bounded winner of `ercs`, in file order."""
    if not len(ercs):
        return []
    differences = ercs.compute_differences()
    w_bits, l_bits = np.packbits(differences > 0, axis=1), np.packbits(differences < 0, axis=1)
    # The loser of a pair without a W bounds the winner alone. The order is reversed because a
    # dict keeps the last value per key, and each winner's first such loser is required.
    no_w_pairs = np.flatnonzero(~w_bits.any(axis=1))[::-1]
    single_rival_by_winner = dict(
        zip(ercs.winners[no_w_pairs].tolist(), ercs.losers[no_w_pairs].tolist(), strict=True)
    )
    bounded = []
    for winner in sorted(set(_find_inconsistent_winners(ercs.winners, w_bits, l_bits).tolist())):
        if winner in single_rival_by_winner:
            rivals: tuple[int, ...] = (single_rival_by_winner[winner],)
        else:
            rivals = find_bounding_rivals(ercs.tableaux, winner, budget)
        bounded.append(BoundedWinner(winner, rivals))
    return bounded


def _find_inconsistent_winners(winners: Ints, w_bits: Violations, l_bits: Violations) -> Ints:
    """Run RCD on each tableau separately, vectorized over the tableaux.

    Args:
        winners: The winner's row for each pair, sorted.
        w_bits: For each pair, its W columns as packed bits.
        l_bits: For each pair, its L columns as packed bits.

    Returns:
        The winner of each pair that RCD leaves unsatisfied, with repetitions.
    """
    while len(winners):
        starts = np.flatnonzero(np.diff(winners, prepend=-1))
        pair_counts = np.diff(starts, append=len(winners))
        # Per pair, the constraints that cannot be ranked yet: those with an L in its tableau.
        unrankable_bits = np.repeat(np.bitwise_or.reduceat(l_bits, starts), pair_counts, axis=0)
        is_unsatisfied = ~(w_bits & ~unrankable_bits).any(axis=1)
        if is_unsatisfied.all():
            break
        winners = winners[is_unsatisfied]
        w_bits, l_bits = w_bits[is_unsatisfied], l_bits[is_unsatisfied]
    return winners
