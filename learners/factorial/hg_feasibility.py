"""Feasibility checks for an HG typology: can one weight vector select a set of winners?

Each check is a linear program (Potts et al. 2010) with one inequality per winner-loser pair:
`(loser violations - winner violations) @ weights >= 1`.
"""

import numpy as np

from learners.erc.matrix import build_apriori_rows
from learners.erc.weights import find_infeasibility_certificate
from learners.factorial.incremental_search import Indices
from learners.factorial.ot_feasibility import RankingChecker
from learners.factorial.settings import MAX_LISTED_PATTERNS, Dominations
from learners.numerics.rational import to_common_denominator, to_fractions
from learners.progress import Budget
from otio.arrays import Bools, Floats, Ints, Violations, compute_offsets
from otio.text import format_option
lazy from learners.numerics.integer_simplex import (
    MAX_ROW_NORM,
    find_facets,
    solve_feasibility_batch,
)

STEPS_PER_PATTERN = 100_000
"""The budget for linear programs, per allowed pattern. One step is about one multiplication."""

_STEPS_PER_HIGHS_CALL = 1_000_000
_MAX_HIGHS_PROGRAMS = 500  # HiGHS solves this many in less time than Numba takes to load
_MAX_SIMPLEX_CONSTRAINTS = 200  # the integer simplex uses dense arrays
_MAX_SIMPLEX_CELLS = 20_000_000
_MAX_FACET_SEARCH_ROWS = 100  # the search takes one program per row


class WeightChecker:
    """The `FeasibilityChecker` for positive weights under which each winner wins strictly.

    Two shortcuts avoid most linear programs: a superset of an infeasible set of winners is
    infeasible, and every feasible pattern has at least one extension. The first programs go to
    HiGHS, unless RCD satisfies their ERCs, as exponentially spaced weights then do too. If they
    are many, the rest go to the compiled `integer_simplex`.
    """

    def __init__(self, n_constraints: int, apriori: Dominations, max_patterns: int | None) -> None:
        self._ranking_checker = RankingChecker(n_constraints, apriori)
        self._apriori_rows = build_apriori_rows(n_constraints, apriori)
        # By contender ID: its candidate set and its row in it. Entry 0 is a placeholder.
        self._contenders = [(self._apriori_rows, -1)]
        # For each current contender: sets of earlier contender IDs that are infeasible with it.
        self._conflict_sets: list[list[set[int]]] = []
        # By contender ID, once computed: packed bits for the current contenders feasible with it.
        self._pair_masks = np.zeros((0, 0), np.uint8)
        self._has_pair_mask = np.zeros(0, dtype=bool)
        # The input of the integer simplex: irredundant inequalities, scaled to integers, and their
        # number per contender ID. ID 0 has the a priori inequalities.
        self._integer_rows = self._apriori_rows.astype(np.float64)
        self._row_counts = [len(apriori)]
        # The integer simplex is disabled when this capacity, in matrix cells, reaches 0.
        self._simplex_capacity = (
            _MAX_SIMPLEX_CELLS if n_constraints <= _MAX_SIMPLEX_CONSTRAINTS else 0
        )
        self._program_count = 0
        self._budget = Budget(
            "Solving linear programs",
            STEPS_PER_PATTERN * max(MAX_LISTED_PATTERNS, max_patterns or 0),
            f"Use fewer inputs or constraints. Setting {format_option('max_patterns')} above "
            f"{MAX_LISTED_PATTERNS:,} raises this bound in proportion.",
        )

    def add_candidate_set(self, violations: Violations) -> Ints:
        """Make `violations` the current candidate set, and return the rows of its contenders."""
        is_contender = self._ranking_checker.find_contenders(violations)
        for row in np.flatnonzero(~is_contender).tolist():
            is_contender[row] = not self._find_conflict([_build_inequalities(violations, row)])
        contenders = violations[is_contender]
        self._ranking_checker.add_contenders(contenders)
        self._contenders += [(contenders, row) for row in range(len(contenders))]
        self._simplex_capacity -= contenders.size * (len(contenders) - 1)
        self._conflict_sets = [[] for _ in contenders]
        self._pair_masks = np.zeros((len(self._contenders), (len(contenders) + 7) // 8), np.uint8)
        self._has_pair_mask = np.zeros(len(self._contenders), dtype=bool)
        return np.flatnonzero(is_contender)

    def check_extensions(self, winner_ids: Indices) -> Bools:
        """Return a mask, patterns by current contenders, of the feasible extensions."""
        feasible = np.zeros((len(winner_ids), len(self._conflict_sets)), dtype=bool)
        if not self._uses_simplex:  # The simplex is faster than RCD.
            possible_in_ot = self._ranking_checker.prefilter_extensions(winner_ids)
            feasible = self._ranking_checker.check_consistency(winner_ids, possible_in_ot)
            self._program_count += int((~feasible).sum())
        undecided = ~feasible
        if self._uses_simplex and self._add_integer_rows():
            undecided &= self._check_pairs(winner_ids)
            self._run_integer_simplex(winner_ids, feasible, undecided)
        last_contender = len(self._conflict_sets) - 1
        for cell in np.flatnonzero(undecided).tolist():
            pattern, contender = divmod(cell, last_contender + 1)
            if contender == last_contender and not feasible[pattern].any():
                feasible[pattern, contender] = True  # every pattern has an extension
            else:
                feasible[pattern, contender] = self._check_with_highs(
                    winner_ids[pattern], contender
                )
        return feasible

    @property
    def _uses_simplex(self) -> bool:
        return self._program_count > _MAX_HIGHS_PROGRAMS and self._simplex_capacity > 0

    def _add_integer_rows(self) -> bool:
        """Add the inequalities of new contenders. If they are too large, disable the simplex."""
        blocks = []
        for contender in self._contenders[len(self._row_counts) :]:
            rows = _build_inequalities(*contender)
            if rows.dtype.kind == "f" and len(rows):
                rows = np.array([to_common_denominator(row)[0] for row in to_fractions(rows)])
            if abs(rows).sum(axis=1).max(initial=0) >= MAX_ROW_NORM:
                self._simplex_capacity = 0
                return False
            blocks.append(self._remove_redundant_rows(rows.astype(np.float64, "C")))
        if blocks:
            self._integer_rows = np.concatenate([self._integer_rows, *blocks])
            self._row_counts += map(len, blocks)
        return True

    def _remove_redundant_rows(self, rows: Floats) -> Floats:
        if len(rows) > _MAX_FACET_SEARCH_ROWS:
            return rows
        is_facet, step_count = find_facets(rows)
        self._budget.spend(step_count)
        return rows[is_facet]

    def _check_pairs(self, winner_ids: Indices) -> Bools:
        """Mask out each extension that is infeasible with a single winner of its pattern."""
        is_used = np.bincount(winner_ids.ravel(), minlength=len(self._contenders)) > 0
        new_ids = np.flatnonzero(is_used & ~self._has_pair_mask)
        feasible = np.zeros((len(new_ids), len(self._conflict_sets)), dtype=bool)
        undecided = ~feasible
        self._run_integer_simplex(new_ids[:, None], feasible, undecided)
        self._pair_masks[new_ids] = np.packbits(feasible | undecided, axis=1)
        self._has_pair_mask[new_ids] = True
        masks = np.bitwise_and.reduce(self._pair_masks.take(winner_ids.T, axis=0), axis=0)
        return np.unpackbits(masks, axis=1, count=len(self._conflict_sets)).view(bool)

    def _run_integer_simplex(self, winner_ids: Indices, feasible: Bools, undecided: Bools) -> None:
        """Update `feasible` and `undecided` in place for each program that the simplex decides."""
        step_count = solve_feasibility_batch(
            self._integer_rows,
            compute_offsets(self._row_counts),
            winner_ids.astype(np.int32, "C"),
            feasible,
            undecided,
        )
        self._budget.spend(step_count)

    def _check_with_highs(self, winner_ids: Indices, contender: int) -> bool:
        """Check whether current contender number `contender` can extend one partial pattern."""
        pattern_ids = set(winner_ids.tolist()) - {0}
        if any(map(pattern_ids.issuperset, reversed(self._conflict_sets[contender]))):
            return False
        contender_id = len(self._contenders) - len(self._conflict_sets) + contender
        all_ids = [*sorted(pattern_ids), contender_id]
        blocks = [_build_inequalities(*self._contenders[index]) for index in all_ids]
        conflict_rows = self._find_conflict(blocks)
        if conflict_rows:
            # The a priori rows are in every program, like those of `contender_id`.
            row_counts = [*map(len, blocks), len(self._apriori_rows)]
            id_by_row = np.repeat([*all_ids, contender_id], row_counts)
            conflict_set = set(id_by_row[conflict_rows].tolist()) - {contender_id}
            self._conflict_sets[contender].append(conflict_set)
        return not conflict_rows

    def _find_conflict(self, blocks: list[Violations]) -> list[int]:
        """Return an infeasible subset of the rows of `blocks` and the a priori rows, or []."""
        rows = np.concatenate([*blocks, self._apriori_rows])
        self._budget.spend(_STEPS_PER_HIGHS_CALL + 100 * rows.size)
        return list(find_infeasibility_certificate(rows))


def _build_inequalities(violations: Violations, winner: int) -> Violations:
    """Subtract row `winner` from every other row of `violations`."""
    return np.asarray(np.delete(violations - violations[winner], winner, axis=0))
