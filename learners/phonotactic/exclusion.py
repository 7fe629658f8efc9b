"""A backtracking search for a consistent ranking whose language is minimal under inclusion.

A ranking's language is the set of its licit forms: the inputs whose faithful candidate is
optimal. The problem is stated in Magri's David defeats Goliath, section 6; the search is not
from that paper. Sets of ERCs are bitmasks over the rows of an `ErcMatrix`.
"""

from collections.abc import Iterable
from typing import NamedTuple

from learners.demotion.forms import FaithfulForms
from learners.erc.matrix import DemotionState, ErcMatrix
from learners.errors import OutOfSteps
from learners.progress import Budget


class ExclusionResult(NamedTuple):
    """The outcome of `exclude_unobserved_forms`.

    Attributes:
        strata: A ranking that is consistent with the data, as lists of constraint indices.
        finished: Whether the search completed within its budget. If so, no consistent ranking
            has a language that is a proper subset of this ranking's.
        avoidable: The forms that remain licit, although another consistent ranking excludes them.
    """

    strata: list[list[int]]
    finished: bool
    avoidable: list[int]


class _Solution(NamedTuple):
    """A set of ERCs, strata that satisfy it, and the forms illicit in all their refinements."""

    erc_mask: int
    strata: list[list[int]]
    illicit: set[int]


def exclude_unobserved_forms(
    forms: FaithfulForms,
    erc_matrix: ErcMatrix,
    erc_mask: int,
    unobserved: Iterable[int],
    budget: Budget,
) -> ExclusionResult:
    """Greedily exclude each unobserved form that can be excluded together with the earlier ones.

    A form that is skipped cannot be excluded jointly with the excluded forms, so the resulting
    language is minimal.

    Args:
        forms: The inputs, with their faithful candidates.
        erc_matrix: The ERCs of the training data.
        erc_mask: The rows of `erc_matrix` to satisfy, which must be consistent.
        unobserved: The indices of the inputs to exclude, in order of priority.
        budget: The limit on the number of search nodes.
    """
    search = _ExclusionSearch(forms, erc_matrix, budget)
    data_mask = erc_mask << 2 * search.block_size
    best = search.rank_constraints(data_mask)
    assert best
    excluded: list[int] = []
    avoidable = []
    try:
        for form in unobserved:
            targets = [form, *excluded]
            # Extending the current solution is fast, and usually succeeds.
            solution = (
                best if form in best.illicit else search.find_solution(targets, best.erc_mask)
            )
            if not solution and search.find_solution([form], data_mask):
                solution = search.find_solution(targets, data_mask)
                if not solution:
                    avoidable.append(form)
            if solution:
                best = solution
                excluded.append(form)
    except OutOfSteps:
        return ExclusionResult(best.strata, False, avoidable)
    return ExclusionResult(best.strata, True, avoidable)


class _ExclusionSearch:
    """Depth-first search over which rival beats the faithful candidate of each form.

    `erc_matrix` has three blocks of rows. In the first `block_size` rows, a faithful candidate
    beats a rival. In the next `block_size`, that rival wins. The rest are the training data.
    """

    def __init__(self, forms: FaithfulForms, training_matrix: ErcMatrix, budget: Budget) -> None:
        self.forms, self.budget = forms, budget
        self.block_size = block_size = len(forms.ercs)
        faithful_matrix = forms.erc_matrix

        def stack_blocks(*blocks: list[int]) -> list[int]:
            return [
                first | (second << block_size) | (third << 2 * block_size)
                for first, second, third in zip(*blocks, strict=True)
            ]

        w_masks, l_masks = faithful_matrix.w_masks, faithful_matrix.l_masks
        self.erc_matrix = training_matrix._replace(
            w_masks=stack_blocks(w_masks, l_masks, training_matrix.w_masks),
            l_masks=stack_blocks(l_masks, w_masks, training_matrix.l_masks),
        )

    def _prefer_markedness(self, state: DemotionState) -> list[int]:
        """Choose the next stratum: the rankable markedness constraints, or else all rankable."""
        is_faithfulness = self.forms.tableaux.faithfulness
        return [column for column in state.free if not is_faithfulness[column]] or state.free

    def rank_constraints(self, erc_mask: int) -> _Solution | None:
        """Run Constraint Demotion on the ERCs in `erc_mask`; return None if inconsistent."""
        strata, unranked, _ = self.erc_matrix.demote(self._prefer_markedness, erc_mask)
        if unranked:
            return None
        violated_mask, _ = self.forms.find_violated_pairs(strata)
        return _Solution(erc_mask, strata, self.forms.find_forms_of_pairs(violated_mask))

    def find_solution(self, targets: list[int], erc_mask: int) -> _Solution | None:
        """Add ERCs to `erc_mask` until all `targets` are illicit; return None if impossible.

        `targets` is reordered in place: a form that causes a conflict moves to the front, so
        that later branches fail early.
        """
        stack = [(erc_mask, targets[0])]
        while stack:
            erc_mask, last_form = stack.pop()
            self.budget.spend()
            solution = self.rank_constraints(erc_mask)
            if not solution:
                targets.remove(last_form)
                targets.insert(0, last_form)
                continue
            form = next((form for form in targets if form not in solution.illicit), None)
            if form is None:
                return solution
            branches = []
            for rival_row in self.forms.find_essential_pairs(form):
                rival_wins_bit = 1 << (self.block_size + rival_row)
                branches.append((erc_mask | rival_wins_bit, form))
                erc_mask |= 1 << rival_row  # It loses in later branches, so they are disjoint.
            stack += reversed(branches)
        return None
