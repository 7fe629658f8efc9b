"""An incremental HiGHS linear program, whose optimal vertex can be recomputed exactly."""

from fractions import Fraction
from typing import Any

import highspy
import numpy as np
from numpy.typing import ArrayLike, NDArray

from learners.numerics.rational import (
    Rationals,
    solve_linear_system,
    to_common_denominator,
    to_fractions,
)
from otio.arrays import Floats, Ints

_BASIC = highspy.HighsBasisStatus.kBasic
_PRIMAL_SIMPLEX = 4  # the default, dual simplex, fails once the variables reach about 1e10
_DUAL_TOLERANCE = 1e-9  # smaller dual values count as zero


class LinearProgram:
    """Minimize `costs @ x` subject to `x >= lower_bounds` and `rows @ x >= row_bounds`.

    The program starts with no rows and with all costs 1. After a change, `solve` resumes from the
    previous basis.
    """

    def __init__(self, lower_bounds: Floats) -> None:
        variable_count = len(lower_bounds)
        self.lower_bounds = lower_bounds
        self.rows = np.zeros((0, variable_count))
        self.row_bounds = np.zeros(0)
        self._columns = np.arange(variable_count, dtype=np.int32)
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "off")
        self._highs.setOptionValue("simplex_strategy", _PRIMAL_SIMPLEX)
        self._highs.setOptionValue("dual_feasibility_tolerance", 1e-10)
        self._highs.setOptionValue("small_matrix_value", 1e-12)  # the minimum that HiGHS allows
        self._highs.setOptionValue("large_matrix_value", np.inf)
        self._highs.addVars(variable_count, lower_bounds, np.full(variable_count, np.inf))
        self.set_costs(np.ones(variable_count))

    def set_costs(self, costs: Floats) -> None:
        """Replace the objective by `costs @ x`."""
        self._highs.changeColsCost(len(costs), self._columns, costs)

    def fix_at_lower_bounds(self, columns: Ints) -> None:
        """Fix the variables with these indices at their lower bounds."""
        bounds = self.lower_bounds[columns]
        self._highs.changeColsBounds(len(columns), self._columns[columns], bounds, bounds)

    def add_rows(self, rows: NDArray[Any], row_bounds: ArrayLike) -> None:
        """Add the inequalities `rows @ x >= row_bounds`."""
        row_count = len(rows)
        rows = rows.astype(np.float64)
        bounds = np.full(row_count, row_bounds, np.float64)
        self.rows = np.vstack([self.rows, rows])
        self.row_bounds = np.append(self.row_bounds, bounds)
        # HiGHS takes the rows in compressed sparse row format.
        row_indices, column_indices = np.nonzero(rows)
        self._highs.addRows(
            row_count,
            bounds,
            np.full(row_count, np.inf),
            len(row_indices),
            np.searchsorted(row_indices, np.arange(row_count)).astype(np.int32),
            column_indices.astype(np.int32),
            rows[row_indices, column_indices],
        )

    def solve(self) -> Floats | None:
        """Return the optimal `x`, or None if HiGHS finds none.

        Rounding error can make either answer wrong, so callers verify it.
        """
        self._highs.run()
        if self._highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        return np.array(self._highs.getSolution().col_value)

    def get_ray(self) -> Floats | None:
        """Return a direction in which the objective is unbounded, if `solve` found one."""
        if self._highs.getModelStatus() != highspy.HighsModelStatus.kUnbounded:
            return None
        _, has_ray, ray = self._highs.getPrimalRay()  # type: ignore[attr-defined]
        return np.array(ray) if has_ray else None

    def get_basis_rows(self) -> Floats:
        """Return the left-hand sides of the rows and bounds that define the last solution."""
        basis = self._highs.getBasis()
        is_active = [status != _BASIC for status in (*basis.row_status, *basis.col_status)]
        return np.asarray(np.vstack([self.rows, np.eye(len(self.lower_bounds))])[is_active])

    def restrict_to_optimal_face(self) -> bool:
        """Restrict the feasible set to the optima of the last solve.

        By complementary slackness, each row or bound with a nonzero dual value becomes an equality.

        Returns:
            Whether the restricted set may contain more than one point.
        """
        solution = self._highs.getSolution()
        scaled_duals = np.abs(solution.row_dual) * np.abs(self.rows).max(axis=1)
        rows = np.flatnonzero(scaled_duals > _DUAL_TOLERANCE).tolist()
        columns = np.flatnonzero(np.abs(solution.col_dual) > _DUAL_TOLERANCE).tolist()
        for row in rows:
            self._highs.changeRowBounds(row, self.row_bounds[row], self.row_bounds[row])
        for column in columns:
            bound = self.lower_bounds[column]
            self._highs.changeColBounds(column, bound, bound)
        return len(rows) + len(columns) < len(self.lower_bounds)

    def compute_exact_vertex(self) -> Rationals | None:
        """Recompute the last solution from its basis, in fractions.

        Returns:
            The vertex, or None if the basis is singular or the exact solver reaches its limit.
        """
        basis = self._highs.getBasis()
        is_basic = np.array([status == _BASIC for status in basis.col_status], dtype=bool)
        is_active = np.array([status != _BASIC for status in basis.row_status], dtype=bool)
        if is_basic.sum() != is_active.sum():
            return None
        rows = self.rows[is_active]
        integer_rows = rows.clip(-1e15, 1e15).astype(np.int64)  # `int` is faster than `Fraction`
        rows = to_fractions(integer_rows if np.array_equal(rows, integer_rows) else rows)
        # The nonbasic variables are at their lower bounds: move them to the right-hand side.
        vertex = to_fractions(self.lower_bounds)
        numerators, denominator = to_common_denominator(vertex * ~is_basic)
        nonbasic_terms = (rows @ numerators) * Fraction(1, denominator)
        right_side = to_fractions(self.row_bounds[is_active]) - nonbasic_terms
        basic_values = solve_linear_system(np.column_stack([rows[:, is_basic], right_side]))
        if basic_values is None:
            return None
        vertex[is_basic] = basic_values
        return vertex
