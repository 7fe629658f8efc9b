"""The set of MaxEnt weights that fit the training data equally well.

The set is a polyhedron around the fitted weights. A prediction is *undetermined* if it differs
noticeably between two points of the set.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from learners.numerics.linalg import group_equal_columns, project_rows
from learners.numerics.quadratic_program import ProjectionSolver
from learners.progress import report_progress
from otio import InputError, Tableaux
from otio.arrays import (
    Bools,
    Floats,
    Ints,
    Violations,
    compute_log_softmax,
    find_segment_argmax,
    subtract_reference_rows,
)

_MAX_SPLIT_COLUMNS = 100  # Test tableaux are batched so that they add at most this many columns.
_MIN_PROBABILITY = 1e-3  # Smaller probabilities do not show in three decimals.
_MAX_LOG_ODDS = np.log(1 / _MIN_PROBABILITY)
_MIN_CHANGE = 0.01  # The least change in log odds, or in probability, that counts as noticeable.


@dataclass(frozen=True, eq=False)
class MaxEntSolutionSet:
    """The shifts of `weights * units` that preserve the fit to the training data.

    A shift is feasible if it lies in the span of `basis` and `rows @ shift >= floors`. The field
    names are the keys under `leeway` in a stored grammar.

    Attributes:
        units: The scale factor of each weight.
        basis: An orthonormal basis of the null space of the fit, with a row per weight.
        rows: The inequality matrix. It has a row per weight bound, and a row per separated
            candidate (one whose fitted probability tends to 0, and must stay negligible).
        floors: The lower bound of each inequality.
        column_indices: Each constraint's column, if the fit merged duplicate constraints into
            shared columns. The four arrays above are then indexed by column, not by constraint.
        factors: With merging, each constraint's violations relative to those of its duplicates.
        ranges: With merging, the minimum (row 0) and maximum (row 1) shift of each constraint.
        origin: The fitted weights from which shifts are measured, if they are not the grammar's
            own, as after online learning.
    """

    units: Floats
    basis: Floats
    rows: Violations
    floors: Floats
    column_indices: Ints | None = None
    factors: Floats | None = None
    ranges: Floats | None = None
    origin: Floats | None = None

    def to_lists(self) -> dict[str, Any]:
        """Convert the arrays to JSON lists. Of equal `rows`, only the tightest is kept."""
        order = np.argsort(-self.floors, kind="stable")
        distinct = order[np.unique(_view_rows_as_keys(self.rows[order]), return_index=True)[1]]
        lists = {
            "units": self.units.tolist(),
            "basis": self.basis.tolist(),
            "rows": self.rows[distinct].tolist(),
            "floors": self.floors[distinct].tolist(),
        }
        if self.origin is not None:
            lists["origin"] = self.origin.tolist()
        if self.column_indices is None or self.factors is None or self.ranges is None:
            return lists
        return lists | {
            "column_indices": self.column_indices.tolist(),
            "factors": self.factors.tolist(),
            "ranges": np.where(np.isinf(self.ranges), np.array(None), self.ranges).tolist(),
        }

    @classmethod
    def from_lists(cls, lists: Mapping[str, Any], constraint_count: int) -> MaxEntSolutionSet:
        """Restore the output of `to_lists`.

        Raises:
            InputError: If a key is missing, or a shape does not match `constraint_count`.
        """

        def read_array(key: str, *shape: int) -> Floats:
            return np.array(lists[key], np.float64).reshape(shape)

        column_indices = factors = ranges = None
        column_count = constraint_count
        try:
            if "column_indices" in lists:
                stored = np.array(lists["column_indices"], np.int64).reshape(constraint_count)
                column_indices = np.unique(stored, return_inverse=True)[1]
                column_count = int(column_indices.max()) + 1
                factors = read_array("factors", constraint_count)
                ranges = read_array("ranges", 2, constraint_count)
                ranges = np.where(np.isnan(ranges), [[-np.inf], [np.inf]], ranges)
            units, basis = read_array("units", column_count), read_array("basis", column_count, -1)
            floors = read_array("floors", -1)
            rows = read_array("rows", len(floors), column_count)
            origin = read_array("origin", constraint_count) if "origin" in lists else None
        except KeyError, TypeError, ValueError:
            raise InputError(
                "The grammar's 'leeway' does not fit its weights: remove it."
            ) from None
        return cls(units, basis, rows, floors, column_indices, factors, ranges, origin)

    def find_undetermined_inputs(self, tableaux: Tableaux, scores: Floats) -> Bools:
        """Mark the inputs whose prediction some feasible shift changes noticeably.

        Args:
            tableaux: The tableaux to predict, with constraints in the order of the weights.
            scores: Each candidate's negated weighted violations under the fitted weights.

        Returns:
            A mask over the inputs.
        """
        starts, sizes = tableaux.offsets[:-1], tableaux.sizes
        log_probabilities = compute_log_softmax(scores, starts, sizes)
        top_rows = find_segment_argmax(log_probabilities, starts, sizes).repeat(sizes)
        differences = subtract_reference_rows(tableaux.compact_violations, top_rows)
        if self.column_indices is None or self.factors is None or self.ranges is None:
            return self._search_shifts(
                tableaux, log_probabilities, top_rows, differences / self.units
            )

        # Constraints that were merged in training may differ in these tableaux.
        groups = group_equal_columns(differences / self.factors, self.column_indices[None])
        first_members = np.unique(groups, return_index=True)[1]
        if len(first_members) > len(self.units) + _MAX_SPLIT_COLUMNS and tableaux.n_inputs > 1:
            first_half = np.arange(tableaux.n_inputs) < tableaux.n_inputs // 2
            masks = [
                self.find_undetermined_inputs(
                    tableaux.select_inputs(half), scores[half.repeat(sizes)]
                )
                for half in (first_half, ~first_half)
            ]
            return np.concatenate(masks)
        norms = np.sqrt(np.bincount(groups, self.factors**2))
        ranges = np.stack([np.bincount(groups, side * self.factors) for side in self.ranges])
        split = self._split_columns(self.column_indices[first_members], norms, ranges / norms)
        differences = differences[:, first_members] * (norms / self.factors[first_members])
        return split._search_shifts(
            tableaux, log_probabilities, top_rows, differences / split.units
        )

    def _split_columns(self, parents: Ints, norms: Floats, ranges: Floats) -> MaxEntSolutionSet:
        """Split merged columns into groups of constraints that the test tableaux distinguish.

        Shifting weight between the groups of one parent leaves the training fit unchanged, so
        those directions extend the basis.

        Args:
            parents: Each group's merged column.
            norms: The L2 norm of each group's `factors`.
            ranges: The minimum and maximum shift of each group.
        """
        loadings = norms / np.sqrt(np.bincount(parents, norms**2))[parents]
        can_shift = (np.bincount(parents)[parents] > 1) & (ranges[0] < ranges[1])
        basis_blocks = [self.basis[parents] * loadings[:, None]]
        for parent in np.unique(parents[can_shift]):
            siblings = parents == parent
            block = np.zeros((len(parents), siblings.sum() - 1))
            # The orthogonal complement of the siblings' loadings.
            block[siblings] = np.linalg.qr(loadings[siblings, None], mode="complete")[0][:, 1:]
            basis_blocks.append(block)
        axes = np.eye(len(parents))[can_shift]
        min_shifts, max_shifts = ranges[:, can_shift]
        matrix = np.concatenate([self.rows[:, parents] * loadings, axes, -axes])
        lower_bounds = np.concatenate([self.floors, min_shifts, -max_shifts])
        is_finite = np.isfinite(lower_bounds)
        return MaxEntSolutionSet(
            self.units[parents], np.hstack(basis_blocks), matrix[is_finite], lower_bounds[is_finite]
        )

    def _search_shifts(
        self, tableaux: Tableaux, log_probabilities: Floats, top_rows: Ints, differences: Floats
    ) -> Bools:
        """Mark the inputs in which a feasible shift noticeably changes a rival's log odds.

        A rival is a candidate with another output than the most probable candidate.

        Args:
            tableaux: The tableaux to predict.
            log_probabilities: Each candidate's log probability under the fitted weights.
            top_rows: For each candidate, the row of its tableau's most probable candidate.
            differences: Each candidate's violations minus those in `top_rows`, divided by `units`.
        """
        starts, sizes, input_indices = tableaux.offsets[:-1], tableaux.sizes, tableaux.tableau_index
        log_odds = log_probabilities[top_rows] - log_probabilities
        gradients = project_rows(self.basis, differences)  # Of `log_odds`, in basis coordinates.
        is_rival = tableaux.outcome_index != tableaux.outcome_index[top_rows]
        can_change = is_rival & gradients.any(axis=1)

        # An attested output enters the log likelihood, however small its probability.
        undetermined = np.zeros(tableaux.n_inputs, dtype=bool)
        is_attested = tableaux.sum_by_outcome(tableaux.counts) > 0
        is_improbable = tableaux.sum_by_outcome(np.exp(log_probabilities)) < _MIN_PROBABILITY
        undetermined[input_indices[can_change & is_attested & is_improbable]] = True

        rivals = np.flatnonzero(can_change)
        rivals = rivals[~self._find_negligible_by_lookup(differences[rivals], log_odds[rivals])]
        rivals = rivals[~self._find_negligible_by_projection(gradients[rivals], log_odds[rivals])]
        rivals = rivals[np.argsort(log_odds[rivals], kind="stable")]
        determined_keys: set[bytes] = set()
        for position, row in enumerate(rivals.tolist()):
            key = differences[row].tobytes()
            if undetermined[input_indices[row]] or key in determined_keys:
                continue
            report_progress("Finding open predictions", position, len(rivals))
            required_decrease = max(log_odds[row] - _MAX_LOG_ODDS, 0) + _MIN_CHANGE
            shift = self._find_shortest_shift(-gradients[row], required_decrease)
            if shift is None and log_odds[row] <= _MAX_LOG_ODDS:
                shift = self._find_shortest_shift(gradients[row], _MIN_CHANGE)
            if shift is None:
                determined_keys.add(key)
                continue
            undetermined[input_indices[row]] = True
            # The same shift may change other inputs, which then need no search.
            shifted = compute_log_softmax(log_probabilities - gradients @ shift, starts, sizes)
            undetermined |= _find_changed_inputs(tableaux, log_probabilities, shifted)
        return undetermined

    @cached_property
    def _projected_rows(self) -> Floats:
        """The inequality matrix in the coordinates of `basis`."""
        return project_rows(self.basis, self.rows)

    def _find_negligible_by_lookup(self, differences: Floats, log_odds: Floats) -> Bools:
        """Mark the rivals that stay negligible because an identical row of `rows` bounds them."""
        stored_keys = _view_rows_as_keys(self.rows.astype(np.float64)).tolist()
        lower_bounds = dict(zip(stored_keys, self.floors.tolist(), strict=True))
        keys = _view_rows_as_keys(differences).tolist()
        min_changes = np.array([lower_bounds.get(key, -np.inf) for key in keys])
        return np.asarray(log_odds + min_changes > _MAX_LOG_ODDS)

    def _find_negligible_by_projection(self, gradients: Floats, log_odds: Floats) -> Bools:
        """Mark rivals that are negligible even at the feasible shift that favours them most.

        One boundary point of the polyhedron is often optimal for many rivals, which saves a
        search for each. Unmarked rivals may still be negligible.
        """
        remaining = np.arange(len(gradients))
        distance = 1 + np.abs(self.floors).max(initial=0)
        while len(remaining) > 1:
            target = -distance * gradients[remaining].mean(axis=0)
            solver = ProjectionSolver(target, assume_feasible=True)
            if not solver.add_inequalities(self._projected_rows, self.floors):
                break
            is_negligible = solver.find_minimized_rows(gradients[remaining])
            is_negligible &= (
                log_odds[remaining] + gradients[remaining] @ solver.point > _MAX_LOG_ODDS
            )
            remaining = remaining[~is_negligible]
            if is_negligible.sum() <= 1:
                break
        return ~np.isin(np.arange(len(gradients)), remaining)

    def _find_shortest_shift(self, gradient: Floats, min_change: float) -> Floats | None:
        """Return the shortest feasible shift with `gradient @ shift >= min_change`, or None."""
        solver = ProjectionSolver(np.zeros(len(gradient)))
        solver.add_inequalities(gradient[None], min_change)
        is_feasible = solver.add_inequalities(self._projected_rows, self.floors)
        return solver.point if is_feasible else None


def _find_changed_inputs(tableaux: Tableaux, old_logs: Floats, new_logs: Floats) -> Bools:
    """Mark the inputs in which an output's probability changes by more than `_MIN_CHANGE`."""
    changes = np.abs(tableaux.sum_by_outcome(np.exp(new_logs) - np.exp(old_logs)))
    return np.asarray(tableaux.reduce_by_tableau(changes, np.maximum) > _MIN_CHANGE)


def _view_rows_as_keys(matrix: Violations) -> Violations:
    """Return each row as a single byte string that can be sorted and hashed."""
    row_dtype = np.dtype((np.void, matrix.shape[1] * matrix.itemsize))
    normalized = np.ascontiguousarray(matrix + 0)  # Adding 0 converts -0.0 to 0.0.
    return normalized.view(row_dtype).ravel()
