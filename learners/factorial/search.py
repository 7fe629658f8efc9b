"""Listing or counting a typology's patterns, with whichever algorithm suits the problem.

OT uses `survivor_sets` within a step budget, and falls back on `incremental_search`. HG always
uses `incremental_search`.
"""

import math
from typing import NamedTuple

import numpy as np

from learners.errors import OutOfSteps
from learners.factorial.contenders import ContenderSets
from learners.factorial.incremental_search import (
    FeasibilityChecker,
    Indices,
    format_limit_hint,
    iter_search_levels,
    reconstruct_patterns,
)
from learners.factorial.ot_feasibility import RankingChecker
from learners.factorial.settings import (
    MAX_COUNTED_PATTERNS,
    MAX_CUMULATIVE_PATTERNS,
    Dominations,
    TypologySettings,
)
from learners.factorial.survivor_sets import MAX_CONSTRAINTS, enumerate_patterns
from learners.progress import Budget
from otio import Tableaux
from otio.arrays import Ints
lazy from learners.factorial.hg_feasibility import WeightChecker

SURVIVOR_SET_STEPS = 200_000_000
"""The base step budget of `survivor_sets`. A term for the size of the tableaux is added to it."""
_STEPS_PER_CELL = 300  # added to the base budget for each cell of the violation matrices
_MAX_ADDED_STEPS = 10 * SURVIVOR_SET_STEPS

# With more constraints than this, the base budget depends on the number of winner combinations.
_MAX_CONSTRAINTS_FOR_FULL_BUDGET = 12
_MIN_REDUCED_STEPS = 2_000_000
_MAX_REDUCED_STEPS = SURVIVOR_SET_STEPS // 5
_STEPS_PER_COMBINATION = 10
_MAX_MULTIPLIED_SETS = 64  # limits the size of the integer product


class PatternCount(NamedTuple):
    """The number of patterns, and for each candidate set the rows that win in at least one."""

    n_patterns: int
    winning_rows: list[Ints]


class PatternSet(NamedTuple):
    """All patterns of a typology, in arbitrary order.

    Attributes:
        winners: For each pattern and candidate set, the winning row within that set.
        ranking_counts: The number of total rankings per pattern, if the algorithm computed it.
    """

    winners: Indices
    ranking_counts: Ints | None = None

    def sort_patterns(self) -> PatternSet:
        """Return the patterns in OTSoft's order: lexicographic, by file order of the winners."""
        order = np.lexsort(self.winners.T[::-1])
        ranking_counts = None if self.ranking_counts is None else self.ranking_counts[order]
        return PatternSet(self.winners[order], ranking_counts)

    def to_pattern_count(self) -> PatternCount:
        """Summarize the patterns as `count_patterns` does."""
        return PatternCount(len(self.winners), list(map(_find_distinct_rows, self.winners.T)))


def list_patterns(
    tableaux: Tableaux, contender_sets: ContenderSets, settings: TypologySettings
) -> PatternSet:
    """Find all patterns, or raise `OutOfSteps` if they exceed the limit in `settings`."""
    max_patterns = settings.resolve_max_patterns(tableaux)
    patterns = _try_survivor_sets_if_ot(tableaux, contender_sets, settings)
    if patterns is None:
        checker = _create_checker(tableaux, settings)
        levels = list(iter_search_levels(contender_sets, checker, max_patterns))
        patterns = PatternSet(reconstruct_patterns(levels))
    validate_pattern_count(len(patterns.winners), max_patterns)
    return patterns


def count_patterns(
    tableaux: Tableaux, contender_sets: ContenderSets, settings: TypologySettings
) -> PatternCount:
    """Count the patterns. This stores no search history, so its default limit is higher."""
    patterns = _try_survivor_sets_if_ot(tableaux, contender_sets, settings)
    if patterns is not None:
        return patterns.to_pattern_count()
    levels = iter_search_levels(
        contender_sets,
        _create_checker(tableaux, settings),
        max_patterns=settings.max_patterns or MAX_COUNTED_PATTERNS,
        max_cumulative_patterns=math.inf if settings.max_patterns else MAX_CUMULATIVE_PATTERNS,
    )
    winning_rows = []
    for level in levels:
        winning_rows.append(_find_distinct_rows(level.winners))
    # The last level has one entry per complete pattern.
    return PatternCount(len(level.winners), winning_rows)


def validate_pattern_count(pattern_count: int, max_patterns: int) -> None:
    """Raise `OutOfSteps` if `pattern_count` exceeds `max_patterns`."""
    if pattern_count > max_patterns:
        raise OutOfSteps(
            f"The typology has {pattern_count:,} patterns, more than the {max_patterns:,} that "
            f"are listed. {format_limit_hint()}"
        )


def try_survivor_sets(
    contender_sets: ContenderSets, apriori: Dominations, base_steps: int = SURVIVOR_SET_STEPS
) -> PatternSet | None:
    """Run `survivor_sets`; return None if it exceeds its constraint, step or memory limit."""
    if contender_sets.violations[0].shape[1] > MAX_CONSTRAINTS:
        return None
    cell_count = sum(violations.size for violations in contender_sets.violations)
    max_steps = base_steps + min(_STEPS_PER_CELL * cell_count, _MAX_ADDED_STEPS)
    budget = Budget("Following survivor sets", max_steps)
    try:
        return PatternSet(*enumerate_patterns(contender_sets.violations, apriori, budget))
    except OutOfSteps:
        return None


def _try_survivor_sets_if_ot(
    tableaux: Tableaux, contender_sets: ContenderSets, settings: TypologySettings
) -> PatternSet | None:
    """In OT, give `survivor_sets` about the budget that the incremental search would need."""
    if settings.framework == "hg":
        return None
    base_steps = SURVIVOR_SET_STEPS
    if tableaux.n_constraints > _MAX_CONSTRAINTS_FOR_FULL_BUDGET:
        # The number of winner combinations is an upper bound on the number of patterns.
        combination_count = math.prod(map(len, contender_sets.violations[:_MAX_MULTIPLIED_SETS]))
        reduced_steps = _MIN_REDUCED_STEPS + _STEPS_PER_COMBINATION * combination_count
        base_steps = min(reduced_steps, _MAX_REDUCED_STEPS)
    return try_survivor_sets(contender_sets, settings.resolve_dominations(tableaux), base_steps)


def _create_checker(tableaux: Tableaux, settings: TypologySettings) -> FeasibilityChecker:
    apriori = settings.resolve_dominations(tableaux)
    if settings.framework == "hg":
        return WeightChecker(tableaux.n_constraints, apriori, settings.max_patterns)
    return RankingChecker(tableaux.n_constraints, apriori)


def _find_distinct_rows(winners: Indices) -> Ints:
    """Compute `np.unique(winners)` by counting, which needs no sort."""
    return np.flatnonzero(np.bincount(winners))
