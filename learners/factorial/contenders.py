"""Reduction of tableaux to the distinct sets of candidates that a typology has to search."""

from typing import NamedTuple

import numpy as np

from learners.evaluation.candidate_sets import find_unbounded_candidates, group_identical_sets
from learners.progress import report_progress
from otio import Tableaux
from otio.arrays import Ints, Violations, compute_offsets


class ContenderSets(NamedTuple):
    """Tableaux without their simply bounded candidates (Samek-Lodovici & Prince 1999).

    Tableaux whose remaining violations are identical share one candidate set. Of candidates with
    identical violations, only the first remains. Collectively bounded candidates also remain.

    Attributes:
        violations: For each distinct candidate set, a matrix of candidates by constraints.
        set_index: For each tableau, the index of its candidate set in `violations`.
        rows: For each tableau, the rows in `Tableaux` of its remaining candidates, ascending.
        first_tied: For each row of `Tableaux`, the remaining row with identical violations.
            A bounded candidate maps to itself or to an identical bounded candidate.
    """

    violations: list[Violations]
    set_index: Ints
    rows: list[Ints]
    first_tied: Ints

    @classmethod
    def from_tableaux(cls, tableaux: Tableaux) -> ContenderSets:
        """Remove simply bounded candidates, then merge identical tableaux."""
        violations = tableaux.compact_violations
        first_tied = np.empty(tableaux.n_candidates, dtype=np.int64)
        rows = []
        for tableau_index in range(tableaux.n_inputs):
            report_progress("Finding bounded candidates", tableau_index, tableaux.n_inputs)
            row_slice = tableaux.get_row_slice(tableau_index)
            unbounded, first_identical = find_unbounded_candidates(violations[row_slice])
            rows.append(row_slice.start + unbounded)
            first_tied[row_slice] = row_slice.start + first_identical

        offsets = compute_offsets([len(set_rows) for set_rows in rows])
        keys = violations[np.concatenate(rows)]
        # A single candidate wins whatever its violations, so all singleton sets are equivalent.
        keys[offsets[:-1][np.diff(offsets) == 1]] = 0
        distinct, set_index = np.unique(group_identical_sets(offsets, keys), return_inverse=True)
        return cls([violations[rows[index]] for index in distinct], set_index, rows, first_tied)
