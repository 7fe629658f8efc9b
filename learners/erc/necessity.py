"""Classification of constraints as necessary or unnecessary, in OTSoft's three classes."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from learners.erc.fred import count_mask_steps
from learners.erc.matrix import ErcMatrix
from learners.progress import Budget
from otio import Ercs

type NecessityStatus = Literal["necessary", "violated_faithfulness", "unnecessary"]


class Necessity(NamedTuple):
    """The necessity of each constraint.

    Attributes:
        status: The class of each constraint, by name. It is "necessary" if, without it, some loser
            ties with its winner or no ranking exists. "violated_faithfulness" is an unnecessary
            faithfulness constraint that some winner violates.
        removable_together: Whether all constraints that are not necessary can be removed at once.
    """

    status: dict[str, NecessityStatus]
    removable_together: bool


def classify_necessity(ercs: Ercs, erc_matrix: ErcMatrix, budget: Budget) -> Necessity:
    """Test each constraint by running RCD without it. A priori rankings stay in force.

    Args:
        ercs: Consistent winner-loser pairs.
        erc_matrix: The same pairs as bit masks, followed by the a priori rankings.
        budget: The step limit.
    """
    tableaux = ercs.tableaux
    single_w_mask = erc_matrix.find_single_w_pairs()
    removable = set()
    for column, w_mask in enumerate(erc_matrix.w_masks):
        if w_mask & single_w_mask:
            continue  # the only W of some pair is necessary
        if not w_mask & erc_matrix.data_mask or _can_remove_columns(erc_matrix, [column], budget):
            removable.add(column)

    winner_rows = ercs.winner_by_input[ercs.winner_by_input >= 0]
    violated_by_winner = (tableaux.compact_violations[winner_rows] != 0).any(axis=0)
    status: dict[str, NecessityStatus] = {}
    for column, name in enumerate(tableaux.constraints):
        if column not in removable:
            status[name] = "necessary"
        elif tableaux.faithfulness[column] and violated_by_winner[column]:
            status[name] = "violated_faithfulness"
        else:
            status[name] = "unnecessary"
    return Necessity(status, _can_remove_columns(erc_matrix, removable, budget))


def _can_remove_columns(erc_matrix: ErcMatrix, columns: Collection[int], budget: Budget) -> bool:
    """Test whether some ranking still prefers every winner if `columns` prefer no candidate."""
    data_mask = erc_matrix.data_mask
    w_masks, l_masks = list(erc_matrix.w_masks), list(erc_matrix.l_masks)
    for column in columns:
        w_masks[column] &= ~data_mask
        l_masks[column] &= ~data_mask
    demotion = erc_matrix._replace(w_masks=w_masks, l_masks=l_masks).demote()
    budget.spend(len(w_masks) * (1 + len(demotion.strata) // 2) * count_mask_steps(data_mask))
    return not demotion.active_mask
