"""The steps of a run of constraint demotion, with the values that decided each one.

Equation numbers refer to Magri, Error-driven versus batch models of the acquisition of
phonotactics: David defeats Goliath. Constraints are column indices.
"""

import sys
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from learners.demotion.choice_log import ChoiceLog, Criterion
from learners.demotion.choice_rules import find_fewest_ws
from learners.demotion.faithfulness_subsets import find_smallest_subsets, list_freed_markedness
from learners.demotion.result import RankingResult
from learners.erc.matrix import DemotionState
from learners.numerics.bitsets import find_lowest_bit, union_bitsets
from learners.progress import Budget


class Autonomy(NamedTuple):
    """The autonomy (4) of `column`, and the index of a `pair` that attains it; None if it is 0."""

    column: int
    value: Fraction
    pair: int | None


class FreeingUp(NamedTuple):
    """The markedness constraints that `subset` frees up immediately (6a), and in total (6b)."""

    subset: list[int]
    immediate: list[int]
    total: list[int]


class DemotionStep(NamedTuple):
    """One iteration of constraint demotion.

    Attributes:
        state: The remaining pairs, and the unranked and free constraints, before the choice.
        criteria: The criteria that the learner applied, in order.
        chosen: The constraints that it ranked.
        autonomy: If it applied that criterion, the value of each free constraint.
        freeing_up: If it applied that criterion, the values of each free constraint and of each
            smallest subset that frees up a markedness constraint.
    """

    state: DemotionState
    criteria: list[Criterion]
    chosen: list[int]
    autonomy: list[Autonomy]
    freeing_up: list[FreeingUp]


def iter_demotion_steps(result: RankingResult) -> Iterator[DemotionStep]:
    """Yield the steps of `rcd`, `cd`, `bcd` or `lfcd`; nothing for another learner.

    Args:
        result: The learner's result. If no ranking exists, the steps end at the inconsistency.

    Example:
        >>> import learners, otio
        >>> result = learners.lfcd(otio.read("sample_tableaux/nasals.txt"))
        >>> [criterion.name for criterion in next(iter_demotion_steps(result)).criteria]
        ['markedness']
    """
    log, erc_matrix = result.choice_log, result.erc_matrix
    if log is None:
        return
    active_mask, unranked = erc_matrix.all_mask, list(range(len(erc_matrix.w_masks)))
    for criteria, chosen in zip(log.criteria, log.chosen, strict=True):
        free = [column for column in unranked if not erc_matrix.l_masks[column] & active_mask]
        state = DemotionState(erc_matrix, active_mask, unranked, free)
        names = [criterion.name for criterion in criteria]
        autonomy = _compute_autonomy(state, log) if "autonomy" in names else []
        freeing_up = []
        if "freeing-up" in names:
            eligible = [column for [column] in criteria[names.index("freeing-up") - 1].choices]
            freeing_up = _compute_freeing_up(state, eligible, result)
        yield DemotionStep(state, criteria, chosen, autonomy, freeing_up)
        active_mask ^= active_mask & erc_matrix.find_pairs_with_w(chosen)
        unranked = [column for column in unranked if column not in chosen]


def _compute_autonomy(state: DemotionState, log: ChoiceLog) -> list[Autonomy]:
    """OTSoft's form ignores pairs without an L, and the Ws of a constraint's general versions."""
    erc_matrix = state.erc_matrix
    pair_mask, specificity = state.active_mask & erc_matrix.data_mask, log.specificity
    if log.form == "otsoft":
        pair_mask &= union_bitsets(erc_matrix.l_masks)
    else:
        specificity = {}
    active = [column for column in state.free if erc_matrix.w_masks[column] & pair_mask]
    values = {column: Autonomy(column, Fraction(0), None) for column in state.free}
    for column, (w_count, mask) in find_fewest_ws(state, active, pair_mask, specificity).items():
        values[column] = Autonomy(column, Fraction(1, w_count), find_lowest_bit(mask))
    return list(values.values())


def _compute_freeing_up(
    state: DemotionState, eligible: list[int], result: RankingResult
) -> list[FreeingUp]:
    markedness = [c for c in state.unranked if not result.tableaux.faithfulness[c]]
    # The learner has finished this same search within its own step limit.
    budget = Budget("Listing BCD's subsets", sys.maxsize)
    smallest = find_smallest_subsets(state, eligible, markedness, budget)
    subsets = [[column] for column in state.free] + [s for s in smallest if len(s) > 1]
    values = []
    for subset in subsets:
        strata = list_freed_markedness(state, subset, markedness, budget)
        total = [column for stratum in strata for column in stratum]
        values.append(FreeingUp(subset, strata[0] if strata else [], total))
    return values
