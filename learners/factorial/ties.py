"""Tied candidates: those with identical violations, which every grammar selects together.

Throughout, `first_tied` maps each candidate row to the first row that it ties with, and `winners`
holds such a first row for each pattern and input. Splitting replaces a pattern by one pattern per
combination of tied winners, as OTSoft does.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from learners.factorial.incremental_search import Indices
from otio import Problem, Tableaux
from otio.arrays import Ints, concatenate_ranges
from otio.text import format_count, format_list, format_option


def group_tied_rows(first_tied: Ints) -> dict[int, list[int]]:
    """Map the first row of each group of two or more tied candidates to all rows of the group."""
    later_rows = defaultdict(list)
    for row in np.flatnonzero(first_tied != np.arange(len(first_tied))).tolist():
        later_rows[int(first_tied[row])].append(row)
    return {first: [first, *later_rows[first]] for first in sorted(later_rows)}


def count_split_patterns(winners: Indices, first_tied: Ints) -> int:
    """Count the patterns that `split_patterns` would return, without building them."""
    group_sizes = np.bincount(first_tied)
    copy_counts = np.ones(len(winners), dtype=object)  # the products can overflow int64
    for input_winners in winners.T:
        if group_sizes[input_winners].max() > 1:
            copy_counts *= group_sizes[input_winners]
    return int(copy_counts.sum())


def split_patterns(winners: Indices, first_tied: Ints) -> tuple[Indices, Ints]:
    """Return the winners of the split patterns, and the index of each one's original pattern."""
    group_sizes = np.bincount(first_tied)
    rows_by_group = np.argsort(first_tied, kind="stable")
    group_starts = np.cumsum(group_sizes) - group_sizes
    original_indices = np.arange(len(winners))
    for input_index in range(winners.shape[1]):
        groups = winners[:, input_index]
        copy_counts = group_sizes[groups]
        if copy_counts.max() > 1:
            tied_rows = rows_by_group[concatenate_ranges(group_starts[groups], copy_counts)]
            winners = winners.repeat(copy_counts, axis=0)
            winners[:, input_index] = tied_rows
            original_indices = original_indices.repeat(copy_counts)
    return winners, original_indices


def describe_ties(
    tableaux: Tableaux, groups: list[list[int]], split_ties: bool
) -> Iterator[Problem]:
    """Yield a note on `groups` of tied possible winners, if there are any."""
    if not groups:
        return
    descriptions = []
    for rows in groups:
        input_label = tableaux.inputs[tableaux.tableau_index[rows[0]]]
        outputs = " & ".join(tableaux.candidates[row] for row in rows)
        descriptions.append(f"{input_label}: {outputs}")
    if split_ties:
        treatment = "Each gets patterns of its own, although no grammar can tell them apart."
    else:
        option = format_option("split_ties")
        treatment = f"They win together, in one pattern; {option} gives each its own, like OTSoft."
    yield Problem(
        "note",
        tableaux.format_location(groups[0][1]),
        f"Identical violations in {format_count(len(groups), 'set')} of possible winners "
        f"({format_list(descriptions, 3)}). {treatment}",
    )
