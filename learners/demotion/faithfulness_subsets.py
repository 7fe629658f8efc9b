"""BCD's search for the smallest sets of faithfulness constraints that free markedness constraints.

Ranking a set frees a constraint if the set has a W on every active pair on which that constraint
is L (Prince & Tesar 2004). So the search is a minimum set cover problem over those pairs.
"""

from collections.abc import Iterator, Sequence

from learners.erc.matrix import DemotionState
from learners.numerics.bitsets import list_set_bits, union_bitsets
from learners.progress import Budget


def find_best_subsets(
    state: DemotionState, faithfulness: Sequence[int], markedness: Sequence[int], budget: Budget
) -> list[list[int]]:
    """Among the smallest subsets that free some markedness constraint, find those that free most.

    Args:
        state: The current state of demotion.
        faithfulness: The free faithfulness constraints from which subsets are drawn.
        markedness: The unranked markedness constraints.
        budget: The step limit.

    Returns:
        The subsets as column indices, in lexicographic order; none if no subset frees anything.
    """
    subsets = find_smallest_subsets(state, faithfulness, markedness, budget)
    if len(subsets) <= 1:
        return subsets
    counts = [
        sum(map(len, list_freed_markedness(state, subset, markedness, budget)))
        for subset in subsets
    ]
    max_count = max(counts)
    return [subset for subset, count in zip(subsets, counts, strict=True) if count == max_count]


def find_smallest_subsets(
    state: DemotionState, faithfulness: Sequence[int], markedness: Sequence[int], budget: Budget
) -> list[list[int]]:
    """Find the smallest subsets of `faithfulness` that free a constraint of `markedness`."""
    erc_matrix = state.erc_matrix
    w_masks = {column: erc_matrix.w_masks[column] & state.active_mask for column in faithfulness}
    l_masks = {column: erc_matrix.l_masks[column] & state.active_mask for column in markedness}
    coverable_mask = union_bitsets(w_masks.values())
    targets = {l_mask for l_mask in l_masks.values() if l_mask & coverable_mask == l_mask}
    if not targets:
        return []
    search = _SetCoverSearch(w_masks, budget)
    covers: set[int] = set()
    max_size = 0
    while not covers:  # iterative deepening
        max_size += 1
        covers = {cover for target in targets for cover in search.iter_covers(target, max_size)}
    return sorted(map(list_set_bits, covers))


def list_freed_markedness(
    state: DemotionState, subset: Sequence[int], markedness: Sequence[int], budget: Budget
) -> list[list[int]]:
    """List the strata of `markedness` that can follow `subset` without more faithfulness."""
    erc_matrix, active_mask = state.erc_matrix, state.active_mask
    unranked, stratum = list(markedness), list(subset)
    strata: list[list[int]] = []
    while True:
        budget.spend()
        active_mask ^= active_mask & erc_matrix.find_pairs_with_w(stratum)
        stratum = [column for column in unranked if not erc_matrix.l_masks[column] & active_mask]
        if not stratum:
            return strata
        strata.append(stratum)
        unranked = [column for column in unranked if column not in stratum]


class _SetCoverSearch:
    """Branch and bound for set cover. A constraint covers the pairs of its entry in `w_masks`."""

    def __init__(self, w_masks: dict[int, int], budget: Budget) -> None:
        self.w_masks = w_masks
        self.budget = budget
        self._cache: dict[int, tuple[list[int], int]] = {}

    def _find_covering_columns(self, pair_mask: int) -> tuple[list[int], int]:
        """Return the constraints that cover the last pair of `pair_mask`, and all they cover."""
        pair = pair_mask.bit_length() - 1
        if pair not in self._cache:
            columns = [column for column, w_mask in self.w_masks.items() if w_mask >> pair & 1]
            self._cache[pair] = columns, union_bitsets(self.w_masks[c] for c in columns)
        return self._cache[pair]

    def iter_covers(self, pair_mask: int, max_size: int) -> Iterator[int]:
        """Yield the covers of `pair_mask` with up to `max_size` constraints, as column masks."""
        stack = [(pair_mask, max_size, 0, 0)]
        while stack:
            uncovered_mask, capacity, selected, excluded = stack.pop()
            self.budget.spend()
            if not uncovered_mask:
                yield selected
                continue
            # Bound: pairs that have no W in common need a constraint each.
            # Branch: on the one of those pairs that the fewest constraints cover.
            remaining_mask, lower_bound = uncovered_mask, 0
            branch_columns = self._find_covering_columns(uncovered_mask)[0]
            while remaining_mask and lower_bound <= capacity:
                columns, covered_mask = self._find_covering_columns(remaining_mask)
                branch_columns = min(branch_columns, columns, key=len)
                remaining_mask ^= remaining_mask & covered_mask
                lower_bound += 1
            if lower_bound > capacity:
                continue
            for column in branch_columns:
                bit = 1 << column
                if not excluded & bit:
                    next_mask = uncovered_mask ^ (uncovered_mask & self.w_masks[column])
                    stack.append((next_mask, capacity - 1, selected | bit, excluded))
                    excluded |= bit  # so that later branches yield no cover twice
