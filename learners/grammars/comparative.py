"""The candidates whose probability a comparative tableau (W, L and e) does not determine."""

from collections.abc import Sequence

import numpy as np

from otio import Tableaux
from otio.arrays import Bools, subtract_reference_rows


def find_count_dependent_losers(tableaux: Tableaux, strata: Sequence[range]) -> Bools:
    """Return a mask of the losers whose probability may depend on the placeholder counts.

    W, L and e compare each loser with the winner only (Prince 2002, Entailed Ranking Arguments).
    If two losers can beat the winner and have an L on the same constraint, that constraint may
    prefer either. All losers of that tableau that can beat the winner are then marked.

    Args:
        tableaux: Comparative tableaux, each with its winner in the first row.
        strata: The columns of each stratum, highest first.
    """
    winner_rows = tableaux.offsets[:-1].repeat(tableaux.sizes)
    differences = subtract_reference_rows(tableaux.compact_violations, winner_rows)
    can_beat_winner = np.zeros(tableaux.n_candidates, dtype=bool)
    for stratum in reversed(strata):
        block = differences[:, stratum.start : stratum.stop]
        can_beat_winner = np.where(block.any(axis=1), (block < 0).any(axis=1), can_beat_winner)
    has_l = (differences < 0) & can_beat_winner[:, None]
    l_counts = np.add.reduceat(has_l, tableaux.offsets[:-1], dtype=np.int64)
    return np.asarray(can_beat_winner & (l_counts > 1).any(axis=1)[tableaux.tableau_index])
