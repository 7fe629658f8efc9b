"""Exact rational linear algebra, on NumPy object arrays of Python integers and fractions."""

from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_EXACT_STEPS = 8_000_000
"""The step limit of an exact solver. A step updates one 64-bit word of one matrix entry."""

type Rationals = NDArray[Any]
"""An object array of `int` or `Fraction`."""


@lru_cache(maxsize=4096)
def _rationalize_float(number: float) -> Fraction:
    """Convert a float to a fraction without its rounding error, so that 0.3 - 0.1 gives 1/5.

    The result is a fraction with a denominator of up to 10,000 if one is within 1e-12, and
    otherwise `number` rounded to 12 significant digits.
    """
    if number.is_integer():
        return Fraction(number)
    nearest = Fraction(number).limit_denominator(10_000)
    if nearest != 0 and abs(nearest - number) < 1e-12 * min(1, abs(number)):
        return nearest
    return Fraction(f"{number:.12g}")


def to_fractions(numbers: NDArray[Any]) -> Rationals:
    """Convert an integer array to Python integers, and any other array to fractions."""
    if numbers.dtype.kind == "i":
        return numbers.astype(object)
    return np.asarray(np.frompyfunc(_rationalize_float, 1, 1)(numbers.astype(np.float64)))


def to_common_denominator(fractions: Rationals) -> tuple[Rationals, int]:
    """Return the integer numerators of a vector over its least common denominator, and that."""
    denominator = lcm(*(fraction.denominator for fraction in fractions))
    numerators = np.array([int(fraction * denominator) for fraction in fractions], dtype=object)
    return numerators, denominator


def solve_linear_system(augmented_matrix: Rationals) -> list[Fraction] | None:
    """Solve a square system by Gauss-Jordan elimination in integers.

    Args:
        augmented_matrix: The coefficients, with the right-hand side as the last column.

    Returns:
        The solution, or None if the system is singular or takes over `MAX_EXACT_STEPS` steps.
    """
    rows = [to_common_denominator(row)[0] for row in augmented_matrix]
    step_count = 0
    for column in range(len(rows)):
        nonzero_indices = [index for index in range(column, len(rows)) if rows[index][column]]
        if not nonzero_indices:
            return None
        sparsest_index = min(nonzero_indices, key=lambda index: np.count_nonzero(rows[index]))
        rows[column], rows[sparsest_index] = rows[sparsest_index], rows[column]
        pivot_row = rows[column]
        pivot = pivot_row[column]
        for index, row in enumerate(rows):
            if index != column and row[column]:
                eliminated = row * pivot - pivot_row * row[column]
                rows[index] = eliminated // (gcd(*eliminated) or 1)
                step_count += len(row) * _count_words(pivot)
        if step_count > MAX_EXACT_STEPS:
            return None
    return [Fraction(row[-1], row[index]) for index, row in enumerate(rows)]


def find_exact_certificate(rows: NDArray[Any]) -> dict[int, int] | None:
    """Decide exactly whether some `x >= 0` satisfies `rows @ x > 0`.

    This is the dual simplex method with a zero objective, on an integer tableau (Bareiss 1968) and
    with Bland's rule against cycling. It is slow, but free of rounding error.

    Returns:
        An empty dict if `x` exists. Otherwise a Farkas certificate: positive integer multipliers,
        by row index, under which the sum of the rows has no positive entry. None if the decision
        takes over `MAX_EXACT_STEPS` steps.
    """
    if rows.size > MAX_EXACT_STEPS // 20:
        return None
    numerators, row_scales = zip(*map(to_common_denominator, to_fractions(rows)), strict=True)
    # A tableau row gives a basic variable, times `denominator`, as a combination of the nonbasic
    # variables plus a constant. Variable i >= 0 is the slack `numerators[i] @ x - 1`. The
    # components of x have negative indices.
    tableau = np.column_stack([np.array(numerators), np.full(len(rows), -1, dtype=object)])
    basic, nonbasic = list(range(len(rows))), list(range(-rows.shape[1], 0))
    denominator, step_count = 1, 0
    while infeasible_rows := np.flatnonzero(tableau[:, -1] < 0).tolist():
        leaving = min(infeasible_rows, key=basic.__getitem__)
        pivot_row = tableau[leaving].copy()
        eligible_columns = np.flatnonzero(pivot_row[:-1] > 0).tolist()
        if not eligible_columns:  # no variable can make this row non-negative
            terms = [(basic[leaving], denominator), *zip(nonbasic, -pivot_row[:-1], strict=True)]
            multipliers = {
                variable: coefficient * row_scales[variable]
                for variable, coefficient in terms
                if variable >= 0 and coefficient
            }
            divisor = gcd(*multipliers.values())
            return {row: multiplier // divisor for row, multiplier in multipliers.items()}
        entering = min(eligible_columns, key=nonbasic.__getitem__)
        pivot = pivot_row[entering]
        step_count += tableau.size * _count_words(pivot)
        if step_count > MAX_EXACT_STEPS:
            return None
        pivot_column = tableau[:, entering].copy()
        tableau = (tableau * pivot - np.outer(pivot_column, pivot_row)) // denominator
        tableau[:, entering] = pivot_column
        tableau[leaving] = -pivot_row
        tableau[leaving, entering] = denominator
        denominator = pivot
        basic[leaving], nonbasic[entering] = nonbasic[entering], basic[leaving]
    return {}


def _count_words(number: int) -> int:
    return 1 + number.bit_length() // 64
