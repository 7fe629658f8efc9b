"""The choice rules of CD, BCD and LFCD in the variants that rank one constraint at a time.

Numbers in parentheses refer to Magri, Error-driven versus batch models of the acquisition of
phonotactics: David defeats Goliath. Constraints are column indices. `DemotionState` defines free
constraints and active pairs.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

from learners.demotion.choice_log import ChoiceLog, record_columns, record_subsets
from learners.demotion.faithfulness_subsets import find_best_subsets
from learners.demotion.forms import FaithfulForms
from learners.demotion.licit import LicitSettings
from learners.demotion.specificity import PairSettings, SpecificityGraph, select_most_specific
from learners.erc.matrix import DemotionState, ErcMatrix
from learners.numerics.bitsets import count_bits_by_position, iter_positions_by_count
from learners.progress import Budget
from learners.settings import SeedSettings, setting

type TiedChoiceRule = Callable[[DemotionState], Sequence[Sequence[int]]]
"""Lists the tied best choices. A choice is a set of free constraints to rank next, in any order."""


@dataclass(frozen=True, kw_only=True)
class VariantSettings(PairSettings, LicitSettings, SeedSettings):
    """The settings of a learner that has an OTSoft variant and a variant from Magri's paper."""

    form: Literal["otsoft", "paper"] = setting(
        "otsoft",
        "otsoft builds strata; paper ranks one constraint at a time and breaks ties at random, "
        "as in Magri's paper.",
    )

    @property
    def is_stochastic(self) -> bool:
        return self.form == "paper"


def list_free_choices(state: DemotionState) -> list[list[int]]:
    """List each free constraint as a choice. This is the rule of CD."""
    return [[column] for column in state.free]


def make_bcd_rule(
    is_faithfulness: Sequence[bool],
    specificity: SpecificityGraph,
    budget: Budget,
    log: ChoiceLog | None = None,
) -> TiedChoiceRule:
    """Make the BCD rule (7): the smallest faithfulness subset that frees the most markedness.

    Among subsets that eventually free equally many constraints (6b), it prefers those that free
    the most immediately (6a). That tie-break is not in (7): it comes from the paper's account of
    example (20), which is a tie by (6b).
    """

    def list_best_subsets(state: DemotionState, eligible: list[int]) -> list[list[int]]:
        erc_matrix = state.erc_matrix
        markedness = [c for c in state.unranked if not is_faithfulness[c]]
        subsets = find_best_subsets(state, eligible, markedness, budget)
        record_subsets(log, "freeing-up", subsets)
        freed_counts = []
        for subset in subsets:
            active_mask = state.active_mask & ~erc_matrix.find_pairs_with_w(subset)
            freed_counts.append(sum(not erc_matrix.l_masks[c] & active_mask for c in markedness))
        max_count = max(freed_counts, default=0)
        best_subsets = [
            subset
            for subset, count in zip(subsets, freed_counts, strict=True)
            if count == max_count
        ]
        if len(subsets) > 1:
            record_subsets(log, "immediate freeing-up", best_subsets)
        return best_subsets

    return _make_markedness_first_rule(is_faithfulness, specificity, list_best_subsets, log)


def make_lfcd_rule(
    is_faithfulness: Sequence[bool], specificity: SpecificityGraph, log: ChoiceLog | None = None
) -> TiedChoiceRule:
    """Make the LFCD rule (5): the faithfulness constraint that is W with the fewest other Ws."""

    def list_most_autonomous(state: DemotionState, eligible: list[int]) -> list[list[int]]:
        pair_mask = state.active_mask & state.erc_matrix.data_mask
        active = [c for c in eligible if state.erc_matrix.w_masks[c] & pair_mask]
        most_autonomous = select_most_autonomous(state, active, pair_mask, {})
        record_columns(log, "autonomy", most_autonomous)
        return [[column] for column in most_autonomous]

    return _make_markedness_first_rule(is_faithfulness, specificity, list_most_autonomous, log)


def _make_markedness_first_rule(
    is_faithfulness: Sequence[bool],
    specificity: SpecificityGraph,
    list_faithfulness_choices: Callable[[DemotionState, list[int]], list[list[int]]],
    log: ChoiceLog | None,
) -> TiedChoiceRule:
    """Make a rule that prefers markedness (2), and then the most specific faithfulness (3).

    `list_faithfulness_choices` chooses among the latter. If it lists nothing, they all tie.
    """

    def list_choices(state: DemotionState) -> list[list[int]]:
        if markedness_choices := [[c] for c in state.free if not is_faithfulness[c]]:
            record_subsets(log, "markedness", markedness_choices)
            return markedness_choices
        eligible = select_most_specific(state.free, state.unranked, specificity)
        record_columns(log, "specificity", eligible)
        return list_faithfulness_choices(state, eligible) or [[column] for column in eligible]

    return list_choices


def select_most_autonomous(
    state: DemotionState, eligible: Sequence[int], pair_mask: int, specificity: SpecificityGraph
) -> list[int]:
    """Select the constraints that are W on some pair with the fewest other Ws (Hayes 2004).

    Args:
        state: The current state of demotion.
        eligible: The constraints to select from. Each is W on some pair of `pair_mask`.
        pair_mask: The pairs to consider.
        specificity: A constraint's more general versions are not counted as other Ws.
    """
    if len(eligible) <= 1:
        return list(eligible)
    fewest_ws = find_fewest_ws(state, eligible, pair_mask, specificity)
    min_count = min(count for count, _ in fewest_ws.values())
    return [column for column, (count, _) in fewest_ws.items() if count == min_count]


def find_fewest_ws(
    state: DemotionState, eligible: Sequence[int], pair_mask: int, specificity: SpecificityGraph
) -> dict[int, tuple[int, int]]:
    """Map each of `eligible` to the lowest W count of its pairs, and the pairs with that count.

    The arguments are those of `select_most_autonomous`.
    """
    w_masks = state.erc_matrix.w_masks
    w_counts_by_ignored: dict[frozenset[int], list[int]] = {}
    fewest_ws = {}
    for column in eligible:
        ignored = frozenset(specificity.get(column, ()))
        if ignored not in w_counts_by_ignored:
            w_counts_by_ignored[ignored] = count_bits_by_position(
                w_masks[other] & pair_mask for other in state.unranked if other not in ignored
            )
        counts = iter_positions_by_count(w_counts_by_ignored[ignored], w_masks[column] & pair_mask)
        fewest_ws[column] = next(counts)  # the lowest count comes first
    return fewest_ws


def sample_ranking(
    erc_matrix: ErcMatrix,
    rule: TiedChoiceRule,
    seed: int | None,
    pairs: int | None = None,
    log: ChoiceLog | None = None,
) -> list[list[int]]:
    """Run constraint demotion with `rule`, breaking its ties at random.

    Args:
        erc_matrix: The ERCs.
        rule: Lists the choices at each step.
        seed: The random seed.
        pairs: The mask of the pairs to satisfy; by default, all pairs.
        log: The log that receives each choice. `rule` records its criteria in the same one.

    Returns:
        Strata of one constraint each. Some constraints are missing if no ranking exists.
    """
    rng = Random(seed)

    def draw_choice(state: DemotionState) -> Sequence[int]:
        return rng.choice(rule(state))

    choices = erc_matrix.demote(log.wrap_rule(draw_choice) if log else draw_choice, pairs).strata
    return [[column] for choice in choices for column in rng.sample(choice, len(choice))]


def find_possible_overgeneration(
    forms: FaithfulForms,
    erc_matrix: ErcMatrix,
    training_mask: int,
    rule: TiedChoiceRule,
    unobserved: Collection[int],
    budget: Budget,
) -> set[int]:
    """Find the unobserved forms that are licit under some way of breaking the ties of `rule`.

    This is a depth-first search over partial rankings. The continuations depend only on the set of
    ranked constraints and on the rest of the current choice, so each such node is expanded at most
    once per form.

    Args:
        forms: The forms of the tableaux.
        erc_matrix: The pairs of `forms.erc_matrix`, followed by any a priori rankings.
        training_mask: The pairs that the learner must satisfy.
        rule: Lists the choices at each step.
        unobserved: The forms to test, as tableau indices.
        budget: The limit on expanded nodes.
    """
    w_masks, l_masks = erc_matrix.w_masks, erc_matrix.l_masks
    form_masks = {form: forms.build_pair_mask([form]) for form in unobserved}
    overgenerated: set[int] = set()
    visited_by_node: dict[tuple[frozenset[int], frozenset[int]], set[int]] = {}
    all_columns = frozenset(range(len(w_masks)))
    # An entry holds the unranked constraints, those of them that remain of the current choice, the
    # active pairs, and the forms whose faithful candidate has not lost yet.
    stack = [(all_columns, frozenset[int](), erc_matrix.all_mask, set(unobserved))]
    while stack:
        unranked, pending, active_mask, viable = stack.pop()
        overgenerated |= {form for form in viable if not form_masks[form] & active_mask}
        visited = visited_by_node.setdefault((unranked, pending), set())
        viable = viable - overgenerated - visited
        if not viable:
            continue
        visited |= viable
        budget.spend()
        choices = [pending]
        if not pending:
            columns, active_training_mask = sorted(unranked), active_mask & training_mask
            free = [c for c in columns if not l_masks[c] & active_training_mask]
            state = DemotionState(erc_matrix, active_training_mask, columns, free)
            choices = [frozenset(choice) for choice in rule(state)]
        for choice in choices:
            for column in choice:
                violated_mask = l_masks[column] & active_mask
                next_viable = {form for form in viable if not form_masks[form] & violated_mask}
                next_mask = active_mask ^ (active_mask & w_masks[column])
                stack.append((unranked - {column}, choice - {column}, next_mask, next_viable))
    return overgenerated
