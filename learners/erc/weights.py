"""Harmonic Grammar by linear programming (Potts et al. 2010): weights, or a proof that none exist.

`differences` always has a row per winner-loser pair: the loser's violations minus the winner's. The
margin of a pair is `row @ weights`, and the pair is satisfied if that is positive. A row of zeros
cannot be satisfied, so callers omit ties.

A certificate of infeasibility maps row indices to positive integer multipliers under which the sum
of the rows has no positive entry (Farkas's lemma). Weights and certificates come from a
floating-point solver, and are verified in exact arithmetic.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from learners.erc.matrix import ErcMatrix, build_apriori_rows
from learners.erc.support import MinimalSubsetFinder, minimize_subset
from learners.errors import OutOfSteps, PrecisionError, WeightOverflowError
from learners.numerics.bitsets import list_set_bits
from learners.numerics.linear_program import LinearProgram
from learners.numerics.rational import (
    Rationals,
    find_exact_certificate,
    to_common_denominator,
    to_fractions,
)
from learners.progress import report_progress
from otio import Ercs, Tableaux
from otio.arrays import Floats, Ints, Violations

MAX_CONFLICT_SIZE = 150
"""The most pairs in a conflict that is minimized, which takes one linear program per pair."""

_CHUNK_CELLS = 1 << 17  # cells converted to float64 at a time
_MIN_MARGIN = 1 - 1e-9  # the required margin of 1, less the solver's tolerance
_MAX_ROUNDING_ERROR = 1e-3  # the most that converting weights to float64 may change a margin
_DOT_PRODUCT_ERROR = 1e-10  # a conservative bound, relative to the sum of the absolute terms
_MAX_SMALL_CERTIFICATE = 12  # with more rows, exact multipliers are long and slow to compute


def build_difference_rows(ercs: Ercs, dominations: Sequence[tuple[int, int]]) -> Violations:
    """Return the differences of `ercs`, then a row per a priori (higher, lower) column pair."""
    differences = ercs.compute_differences()
    if not dominations:
        return differences
    return np.concatenate([differences, build_apriori_rows(differences.shape[1], dominations)])


def resolve_min_weights(
    tableaux: Tableaux, requested: float | Mapping[str, float] | None = None
) -> list[float]:
    """Return each constraint's minimum weight: as `requested`, else as in the file, else 1."""
    if requested is not None and not isinstance(requested, Mapping):
        return [requested] * tableaux.n_constraints
    min_weights = dict(tableaux.source.minimal_weights) | dict(requested or {})
    return [min_weights.get(name, 1.0) for name in tableaux.constraints]


def has_feasible_weights(differences: Violations) -> bool:
    """Test whether some positive weights satisfy every row of `differences`."""
    return not find_infeasibility_certificate(differences)


def find_minimal_weights(differences: Violations, minimum: ArrayLike = 1.0) -> Floats | None:
    """Find the weights with the least sum that give every pair a margin of at least 1.

    Ties are broken lexicographically: by the first weight, then by the second, and so on.

    Args:
        differences: A row per pair.
        minimum: The lower bound of all weights, or of each.

    Returns:
        The weights, or None if the pairs are infeasible.

    Raises:
        WeightOverflowError: If weights exist, but float64 cannot represent them.
    """
    constraint_count = differences.shape[1]
    solver = _RowGenerationSolver(differences, np.full(constraint_count, minimum, np.float64))
    # Of identical columns, the tie-break leaves all but the last at the minimum.
    last_column_by_values = {
        values.tobytes(): column for column, values in enumerate(differences.T)
    }
    columns = sorted(last_column_by_values.values())
    solver.program.fix_at_lower_bounds(np.setdiff1d(np.arange(constraint_count), columns))
    solution = solver.solve()
    # Break ties: minimize each weight in turn, over the solutions that are optimal so far.
    for column in columns:
        if solution is None or not solver.program.restrict_to_optimal_face():
            break
        solver.program.set_costs(np.eye(1, constraint_count, column)[0])  # a one-hot cost vector
        solution = solver.solve()
    if solution is not None and (weights := _verify_weights(solver, solution)) is not None:
        return weights
    if has_feasible_weights(differences):
        raise WeightOverflowError(
            "Weights exist, but they or the violations are too large for floating point."
        )
    return None


def find_infeasibility_certificate(differences: Violations) -> dict[int, int]:
    """Return a certificate of infeasibility, or an empty dict if weights are proved to exist.

    Raises:
        PrecisionError: If neither can be proved.
    """
    # Sufficiently large weights satisfy each pair that constraint demotion satisfies.
    unsatisfied_mask = ErcMatrix.from_differences(differences).demote().active_mask
    if not unsatisfied_mask:
        return {}
    pair_indices = np.array(list_set_bits(unsatisfied_mask), dtype=np.int64)
    rows = differences[pair_indices]
    has_no_w = (rows <= 0).all(axis=1)
    if has_no_w.any():
        return {int(pair_indices[has_no_w.argmax()]): 1}

    solver = _RowGenerationSolver(rows, np.ones(rows.shape[1]))
    if (weights := solver.solve()) is not None and (
        _satisfies_all_pairs(rows, to_fractions(weights))
        or _satisfies_all_pairs(rows, solver.program.compute_exact_vertex())
    ):
        return {}
    certificate = (
        _find_certificate_in_rows(rows, solver.added_rows, min_multiplier=0)
        # The solver rounds relatively tiny multipliers to 0. A minimal ranking conflict needs all
        # of its rows, so there they can be bounded away from 0.
        or _find_certificate_in_rows(rows, np.array(_find_ranking_conflict(rows)), min_multiplier=1)
        or find_exact_certificate(rows)
    )
    if certificate is None:
        raise PrecisionError(
            "Whether any weights fit could not be proved: the problem is too ill-conditioned for "
            "floating point, and too large for exact arithmetic."
        )
    return {int(pair_indices[row]): multiplier for row, multiplier in sorted(certificate.items())}


def find_minimal_certificate(differences: Violations) -> dict[int, int]:
    """Return a certificate from which no row can be removed; an empty dict if weights exist.

    Raises:
        OutOfSteps: If the certificate to minimize has over `MAX_CONFLICT_SIZE` rows.
    """
    # The solver's certificates tend to be large, so try a minimal ranking conflict first. If it is
    # infeasible in HG it is minimal there too, since each proper subset has a ranking.
    row_indices = _find_ranking_conflict(differences)
    certificate = find_infeasibility_certificate(differences[row_indices])
    if not certificate:
        row_indices = list(find_infeasibility_certificate(differences))
        if len(row_indices) > MAX_CONFLICT_SIZE:
            raise OutOfSteps(
                f"The conflict found has {len(row_indices):,} pairs, and only those of up to "
                f"{MAX_CONFLICT_SIZE} are made minimal."
            )
        row_indices = minimize_subset(
            row_indices, lambda subset: not has_feasible_weights(differences[subset])
        )
        certificate = find_infeasibility_certificate(differences[row_indices])
    return {row_indices[index]: multiplier for index, multiplier in certificate.items()}


def _find_ranking_conflict(differences: Violations) -> list[int]:
    """Find a minimal set of rows that no strict ranking satisfies."""
    return MinimalSubsetFinder(ErcMatrix.from_differences(differences)).find_conflict()


class _RowGenerationSolver:
    """Solves `differences @ weights >= 1`, adding the most violated rows in batches."""

    def __init__(self, differences: Violations, min_weights: Floats) -> None:
        self.differences = differences
        self.program = LinearProgram(min_weights)
        # A vertex is determined by one row per weight, so a few times as many often suffice.
        self.batch_size = 4 * len(min_weights) + 64
        self.added_rows = np.zeros(0, np.int64)
        if len(differences) <= self.batch_size:
            self._add_rows(np.arange(len(differences)))

    def _add_rows(self, row_indices: Ints) -> None:
        self.added_rows = np.append(self.added_rows, row_indices)
        self.program.add_rows(self.differences[row_indices], 1)

    def solve(self) -> Floats | None:
        """Return the unverified optimum over all rows, or None if the solver finds none."""
        pending_rows = np.zeros(0, np.int64)  # violated in the last iteration, but not added
        while (weights := self.program.solve()) is not None:
            if len(self.added_rows) == len(self.differences):
                break
            report_progress("Finding weights", len(self.added_rows))
            # Scan all rows only when no pending row is still violated.
            margins = _compute_margins(self.differences[pending_rows], weights)
            if not (margins < _MIN_MARGIN).any():
                margins = _compute_margins(self.differences, weights)
                margins[self.added_rows] = np.inf
                pending_rows = np.arange(len(margins))
            violated = np.flatnonzero(margins < _MIN_MARGIN)
            if not violated.size:
                break
            pending_rows = pending_rows[violated[margins[violated].argsort()]]
            self._add_rows(pending_rows[: self.batch_size])
            pending_rows = pending_rows[self.batch_size :]
        return weights


def _iter_float_chunks(differences: Violations) -> Iterator[Floats]:
    chunk_rows = 1 + _CHUNK_CELLS // differences.shape[1]
    for start in range(0, max(len(differences), 1), chunk_rows):
        yield differences[start : start + chunk_rows].astype(np.float64)


def _compute_margins(differences: Violations, weights: Floats) -> Floats:
    return np.concatenate([chunk @ weights for chunk in _iter_float_chunks(differences)])


def _compute_min_margin(differences: Violations, exact_weights: Rationals) -> float:
    """Return the smallest margin, capped at 1.

    Only the rows whose floating-point margin is not safely above 1 are computed exactly.
    """
    weights = exact_weights.astype(np.float64)
    margin_lower_bounds = np.concatenate(
        [
            chunk @ weights - _DOT_PRODUCT_ERROR * (np.abs(chunk) @ weights)
            for chunk in _iter_float_chunks(differences)
        ]
    )
    numerators, denominator = to_common_denominator(exact_weights)
    scaled_margins = to_fractions(differences[margin_lower_bounds <= 1]) @ numerators
    # Margins are scaled by `denominator`, so `initial` is the cap of 1.
    return float(scaled_margins.min(initial=denominator) / denominator)


def _satisfies_all_pairs(differences: Violations, exact_weights: Rationals | None) -> bool:
    """Test whether all weights and all margins are positive."""
    if exact_weights is None or not (exact_weights > 0).all():
        return False
    return _compute_min_margin(differences, exact_weights) > 0


def _verify_weights(solver: _RowGenerationSolver, solution: Floats) -> Floats | None:
    """Return the solver's exact vertex as floats or, if that is unavailable, its `solution`.

    Returns None if those weights violate a bound or margin, or lose too much in float64.
    """
    differences, min_weights = solver.differences, solver.program.lower_bounds
    exact_weights = solver.program.compute_exact_vertex()
    if exact_weights is None:
        exact_weights = to_fractions(np.maximum(solution, min_weights))
    if (exact_weights < to_fractions(min_weights)).any():
        return None
    if _compute_min_margin(differences, exact_weights) < _MIN_MARGIN:
        return None
    rounding_errors = np.array(
        [float(abs(weight - Fraction(float(weight)))) for weight in exact_weights]
    )
    max_margin_error = np.abs(differences).max(axis=0, initial=0) @ rounding_errors
    return exact_weights.astype(np.float64) if max_margin_error < _MAX_ROUNDING_ERROR else None


def _find_certificate_in_rows(
    differences: Violations, row_indices: Ints, min_multiplier: int
) -> dict[int, int]:
    """Find a verified certificate among `row_indices`; an empty dict if the solver gives none."""
    rows = differences[row_indices]
    for multipliers in _propose_multipliers(rows, min_multiplier):
        nonzero = np.flatnonzero(multipliers)
        if not nonzero.size or (multipliers < 0).any():
            continue
        if (multipliers[nonzero] @ to_fractions(rows[nonzero]) <= 0).all():
            return dict(zip(row_indices[nonzero].tolist(), multipliers[nonzero], strict=True))
    return {}


def _propose_multipliers(rows: Violations, min_multiplier: int) -> Iterator[Rationals]:
    """Yield unverified integer solutions of the dual program `multipliers @ rows <= 0`."""

    def build_dual_program(slack: ArrayLike) -> LinearProgram:
        program = LinearProgram(np.full(len(rows), float(min_multiplier)))
        program.add_rows(-rows.T, slack)
        program.add_rows(np.ones((1, len(rows))), 1)  # excludes the zero vector
        return program

    dual_program = build_dual_program(slack=0)
    solution = dual_program.solve()
    if solution is None:
        return
    if np.count_nonzero(solution) > _MAX_SMALL_CERTIFICATE:
        # First try to avoid the exact vertex: solve with enough slack that the multipliers can be
        # rounded up to integers. Rounding adds at most `rounding_slack` to each column's sum.
        rounding_slack = rows.clip(min=0).sum(axis=0, dtype=np.float64)
        slack_solution = build_dual_program(rounding_slack).solve()
        if slack_solution is not None:
            rounded = np.ceil(slack_solution - 1e-9)  # solver error must not round up an integer
            numerators, _ = to_common_denominator(to_fractions(rounded))
            yield numerators
    if (vertex := dual_program.compute_exact_vertex()) is not None:
        numerators, _ = to_common_denominator(vertex)
        yield numerators
