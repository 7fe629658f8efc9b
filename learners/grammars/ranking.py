"""A stratified ranking, evaluated over all the total orders that refine it."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from learners.errors import OutOfSteps
from learners.grammars.base import split_probability_equally
from learners.grammars.categorical import CategoricalGrammar
from learners.grammars.comparative import find_count_dependent_losers
from learners.numerics.bitsets import list_set_bits, to_column_bitsets
from learners.prediction import MIN_SAMPLE_SIZE, Prediction
from learners.progress import Budget, report_progress
from learners.solution_sets.rankings import RankingSet
from otio import Tableaux
from otio.arrays import Bools, Floats, Violations, compute_offsets

EXACT_STEPS = 20_000
"""The maximum number of survivor sets per tableau. Above it, probabilities are sampled."""


@dataclass(frozen=True)
class Ranking(CategoricalGrammar):
    """A stratified constraint hierarchy under strict domination (Prince & Smolensky 1993).

    A candidate's probability is the proportion of total orders, among those that refine the
    hierarchy, under which it wins. In a comparative tableau, it is NaN if it may depend on
    violation counts.

    Args:
        strata: The constraint names of each stratum, highest first. A string is a stratum of one.
    """

    solution_set_type = RankingSet
    needs_violation_counts = False

    strata: Sequence[Sequence[str]]

    def __post_init__(self) -> None:
        strata = [[names] if isinstance(names, str) else list(names) for names in self.strata]
        object.__setattr__(self, "strata", [stratum for stratum in strata if stratum])

    @classmethod
    def from_columns(cls, strata: Sequence[Sequence[int]], tableaux: Tableaux) -> Ranking:
        """Build a ranking from `strata` of column indices of `tableaux`."""
        return cls([[tableaux.constraints[column] for column in stratum] for stratum in strata])

    @property
    def constraints(self) -> tuple[str, ...]:
        return tuple(name for stratum in self.strata for name in stratum)

    def to_column_strata(self, tableaux: Tableaux) -> list[list[int]]:
        """Return the strata as column indices of `tableaux`."""
        columns = iter(self.match_columns(tableaux))
        return [[next(columns) for _ in stratum] for stratum in self.strata]

    def to_summary_dict(self) -> dict[str, Any]:
        return {"strata": [list(stratum) for stratum in self.strata]}

    def __str__(self) -> str:
        return " >> ".join(
            names[0] if len(names) == 1 else "{" + ", ".join(names) + "}" for names in self.strata
        )

    def _evaluate(self, tableaux: Tableaux, seed: int) -> Prediction:
        column_offsets = compute_offsets([len(stratum) for stratum in self.strata]).tolist()
        strata = [range(start, stop) for start, stop in pairwise(column_offsets)]
        is_survivor, depends_on_order = _filter_by_strata(tableaux, strata)
        probabilities = split_probability_equally(tableaux, is_survivor)
        sample_size = None
        cache: dict[bytes, Floats] = {}  # by the violations of a tableau's survivors
        pending_tableaux = np.flatnonzero(depends_on_order).tolist()
        for completed, index in enumerate(pending_tableaux):
            report_progress("Predicting", completed, len(pending_tableaux))
            row_slice = tableaux.get_row_slice(index)
            rows = row_slice.start + np.flatnonzero(is_survivor[row_slice])
            violations = tableaux.compact_violations[rows]
            key = violations.tobytes()
            if key not in cache:
                try:
                    cache[key] = _compute_win_probabilities(violations, strata, None)
                except OutOfSteps:
                    generator = np.random.default_rng(seed)
                    cache[key] = _compute_win_probabilities(violations, strata, generator)
                    sample_size = MIN_SAMPLE_SIZE
            probabilities[rows] = cache[key]
        if tableaux.source.is_comparative:
            probabilities[find_count_dependent_losers(tableaux, strata)] = np.nan
        return Prediction(tableaux, probabilities, sample_size, categorical=True)


def _filter_by_strata(tableaux: Tableaux, strata: Sequence[range]) -> tuple[Bools, Bools]:
    """Run EVAL on all tableaux at once, stratum by stratum.

    If some candidate is minimal on every constraint of a stratum, exactly such candidates survive,
    whatever the order within the stratum. Otherwise that order matters, and the tableau stops.

    Returns:
        A mask of the surviving candidates, and a mask of the tableaux that stopped.
    """
    is_survivor = np.ones(tableaux.n_candidates, dtype=bool)
    depends_on_order = np.zeros(tableaux.n_inputs, dtype=bool)
    rows = np.arange(tableaux.n_candidates)  # the survivors of the tableaux still being filtered
    for stratum in strata:
        tableau_index = tableaux.tableau_index[rows]
        starts = np.flatnonzero(np.diff(tableau_index, prepend=-1))
        sizes = np.diff(starts, append=len(rows))
        violations = tableaux.compact_violations[rows, stratum.start : stratum.stop]
        minima = np.repeat(np.minimum.reduceat(violations, starts), sizes, axis=0)
        is_minimal = (violations == minima).all(axis=1)
        minimal_counts = np.add.reduceat(is_minimal, starts, dtype=np.int64)
        depends_on_order[tableau_index[starts[minimal_counts == 0]]] = True
        minimal_count_by_row = np.repeat(minimal_counts, sizes)
        is_survivor[rows[~is_minimal & (minimal_count_by_row > 0)]] = False
        rows = rows[is_minimal & (minimal_count_by_row > 1)]
        if not rows.size:
            break
    return is_survivor, depends_on_order


def _compute_win_probabilities(
    violations: Violations, strata: Sequence[range], generator: np.random.Generator | None
) -> Floats:
    """Compute one tableau's win probabilities by dynamic programming over sets of survivors.

    A constraint that has already filtered the survivors is constant on them. So, whatever came
    before, the next constraint to eliminate a candidate is uniformly distributed over those that
    can, in the highest stratum that has any. Each set divides its mass among their results.

    Args:
        violations: One row per candidate.
        strata: The columns of each stratum, highest first.
        generator: If given, the mass is a sample of `MIN_SAMPLE_SIZE` orders, divided at random.
            If None, it is divided exactly, and `OutOfSteps` is raised after `EXACT_STEPS` sets.
    """
    level_sets = [
        to_column_bitsets(column[:, None] == np.unique(column)) for column in violations.T
    ]
    budget = Budget("Counting total orders", EXACT_STEPS)
    total_mass = float(MIN_SAMPLE_SIZE if generator else 1)
    all_candidates = (1 << len(violations)) - 1
    mass_by_set = {all_candidates: total_mass}
    # A max-heap: a superset is the larger integer, so a set is popped after all its predecessors.
    heap = [all_candidates]
    win_mass = np.zeros(len(violations))
    while heap:
        survivors = heapq.heappop_max(heap)
        mass = mass_by_set.pop(survivors)
        if generator is None:
            budget.spend()
        successors = _list_successor_sets(survivors, level_sets, strata)
        if not successors:
            win_mass[list_set_bits(survivors)] += mass / survivors.bit_count()
            continue
        count = len(successors)
        if generator is None:
            portions = [mass / count] * count
        else:
            portions = generator.multinomial(int(mass), [1 / count] * count).tolist()
        for successor, portion in zip(successors, portions, strict=True):
            if portion:
                if successor not in mass_by_set:
                    heapq.heappush_max(heap, successor)
                mass_by_set[successor] = mass_by_set.get(successor, 0) + portion
    return win_mass / total_mass


def _list_successor_sets(
    survivors: int, level_sets: list[list[int]], strata: Sequence[range]
) -> list[int]:
    """List the proper subsets of `survivors` left by the highest stratum that eliminates any.

    Args:
        survivors: A bit set of candidates.
        level_sets: For each constraint and each of its violation counts, in ascending order, the
            bit set of the candidates that have that count.
        strata: The columns of each stratum, highest first.

    Returns:
        One bit set for each constraint of that stratum that eliminates a candidate.
    """
    if survivors.bit_count() <= 1:
        return []
    for stratum in strata:
        successors = []
        for column in stratum:
            for level_set in level_sets[column]:
                if minimal := survivors & level_set:
                    break
            if minimal != survivors:
                successors.append(minimal)
        if successors:
            return successors
    return []


def group_into_strata(levels: Iterable[float]) -> list[list[int]]:
    """Group column indices by their value in `levels`, in ascending order of that value."""
    columns_by_level: dict[float, list[int]] = {}
    for column, level in enumerate(levels):
        columns_by_level.setdefault(level, []).append(column)
    return [columns_by_level[level] for level in sorted(columns_by_level)]
