"""Detecting separation: data whose likelihood has no maximum at finite weights (Geyer 2009).

A direction of recession is a direction in weight space along which the likelihood never falls.
It keeps the attested candidates of each tableau at equal harmony, and favours no unattested
candidate over them. A candidate that some such direction penalizes is *separated*: its
probability tends to 0.
"""

import numpy as np

from learners.errors import ConvergenceError
from learners.loglinear.objective import BoundsAndPrior, Likelihood
from learners.numerics.linalg import (
    ZERO_TOLERANCE,
    compute_null_space,
    normalize_rows,
    project_rows,
)
from learners.numerics.quadratic_program import ProjectionSolver
from otio.arrays import Bools, Floats, Violations

WEIGHTS_TOO_LARGE = "the data call for weights too large to compute with"
"""The reason of the `ConvergenceError` for weights beyond floating-point precision."""

_TARGET_DISTANCE = 1e6  # Large enough that a projection solves the linear program exactly.


def find_separated_candidates(likelihood: Likelihood, bounds: BoundsAndPrior) -> Bools:
    """Find the candidates whose probability tends to 0 along a direction of recession.

    Each iteration projects the sum of the remaining rows onto their cone. As in Recursive
    Constraint Demotion, the rows that this direction satisfies strictly are then removed, since
    a large enough multiple of it outweighs any later direction.

    Args:
        likelihood: The violation differences and counts of the training tableaux.
        bounds: The bounds and priors. Only weights without a prior can diverge.

    Returns:
        A mask over the candidates; all False if the maximum is attained at finite weights.
    """
    separated = np.zeros(len(likelihood.differences), dtype=bool)
    unattested = np.flatnonzero(likelihood.counts == 0)
    if not unattested.size or not bounds.unpenalized.any():
        return separated
    basis = _compute_recession_subspace(likelihood, bounds)
    if not basis.size:
        return separated
    rows = normalize_rows(_build_cone(likelihood.differences[unattested], bounds, basis))
    row_indices = np.arange(len(rows))
    while True:
        row_sum = rows.sum(axis=0)
        norm = float(np.linalg.norm(row_sum))
        if norm <= ZERO_TOLERANCE:
            return separated
        solver = ProjectionSolver(row_sum / norm)
        solver.add_inequalities(rows, 0)
        is_strict = rows @ solver.point > 10 * ZERO_TOLERANCE
        if not is_strict.any():
            return separated
        is_candidate = row_indices < len(unattested)  # The later rows are bounds.
        separated[unattested[row_indices[is_strict & is_candidate]]] = True
        rows, row_indices = rows[~is_strict], row_indices[~is_strict]


def find_unbounded_sides(
    likelihood: Likelihood, bounds: BoundsAndPrior, column: int
) -> tuple[bool, bool]:
    """Return whether a direction of recession lowers weight `column`, and whether one raises it."""
    basis = _compute_recession_subspace(likelihood, bounds)
    cone = _build_cone(likelihood.differences[likelihood.counts == 0], bounds, basis)

    def has_nonzero_projection(target: Floats) -> bool:
        solver = ProjectionSolver(target)
        solver.add_inequalities(cone, 0)
        return bool(np.linalg.norm(solver.point) > 1e-7)

    return has_nonzero_projection(-basis[column]), has_nonzero_projection(basis[column])


def find_min_l1_direction(
    likelihood: Likelihood, bounds: BoundsAndPrior, separated: Bools, basis: Floats, costs: Floats
) -> Floats:
    """Find the direction of least L1 norm that penalizes each separated candidate by at least 1.

    The linear program is solved by projecting a distant point on the ray opposite to its cost
    vector. That gives the solution of least L2 norm (Mangasarian and Meyer 1979), so duplicate
    constraints get equal entries.

    Args:
        likelihood: The violation differences and counts of the training tableaux.
        bounds: The bounds and priors.
        separated: The result of `find_separated_candidates`.
        basis: An orthonormal basis of the directions that affect only separated candidates.
        costs: Each weight's coefficient in the L1 norm.

    Returns:
        One entry per weight; all 0 if no candidate is separated.
    """
    if not separated.any():
        return np.zeros(len(basis))
    matrix = _build_cone(likelihood.differences[separated], bounds, basis)
    margins = np.zeros(len(matrix))
    margins[: separated.sum()] = 1
    signs = np.isfinite(bounds.lower).astype(np.float64) - np.isfinite(bounds.upper)
    cost_vector = (signs * costs) @ basis
    has_either_sign = np.isinf(bounds.lower) & np.isinf(bounds.upper) & basis.any(axis=1)
    if auxiliary_count := int(has_either_sign.sum()):
        # A weight w of either sign gets an auxiliary variable t for |w|, with t >= w and t >= -w.
        weight_rows, identity = basis[has_either_sign], np.eye(auxiliary_count)
        padding = np.zeros((len(matrix), auxiliary_count))
        matrix = np.block([[matrix, padding], [weight_rows, identity], [-weight_rows, identity]])
        margins = np.pad(margins, (0, 2 * auxiliary_count))
        cost_vector = np.concatenate([cost_vector, costs[has_either_sign]])
    solver = ProjectionSolver(-_TARGET_DISTANCE * cost_vector, assume_feasible=True)
    if not solver.add_inequalities(matrix, margins):
        raise ConvergenceError.from_reason(WEIGHTS_TOO_LARGE)
    direction = basis @ solver.point[: basis.shape[1]]
    rounding_error = max(1e-11 * _TARGET_DISTANCE, 1e-14 * np.abs(direction).max())
    return np.where(np.abs(direction) > rounding_error, direction, 0)


def _compute_recession_subspace(likelihood: Likelihood, bounds: BoundsAndPrior) -> Floats:
    """Return a basis of the directions that keep attested candidates at equal harmony."""
    can_diverge = bounds.unpenalized & (np.isinf(bounds.lower) | np.isinf(bounds.upper))
    return compute_null_space(likelihood.differences[likelihood.counts > 0], can_diverge)


def _build_cone(differences: Violations, bounds: BoundsAndPrior, basis: Floats) -> Floats:
    """Stack a row per candidate, then a row per finite bound, in the coordinates of `basis`.

    `basis @ x` favours none of these candidates and crosses no bound if `rows @ x >= 0`.
    """
    bound_rows, _ = bounds.build_inequalities(basis, np.zeros(len(basis)))
    return np.concatenate([project_rows(basis, differences), bound_rows])
