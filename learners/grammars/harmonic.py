"""Categorical Harmonic Grammar."""

from dataclasses import dataclass
from fractions import Fraction
from math import lcm

import numpy as np
from numpy.typing import NDArray

from learners.grammars.base import NumericGrammar, split_probability_equally
from learners.grammars.categorical import CategoricalGrammar
from learners.prediction import Prediction
from learners.solution_sets.weights import WeightSet
from otio import Tableaux
from otio.arrays import Bools, Floats, Ints, Violations

_EPSILON = float(np.finfo(np.float64).eps)
_MAX_TIE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class HarmonicGrammar(CategoricalGrammar, NumericGrammar):
    """The candidate with the lowest weighted sum of violations wins.

    Legendre, Miyata & Smolensky (1990). Close sums are compared in exact arithmetic, reading each
    float as the decimal that it prints as. Two candidates tie if their difference is within the
    rounding error of the terms in which they differ, and at most 1e-6.

    Args:
        values: The weight of each constraint, by name.
    """

    solution_set_type = WeightSet

    def _evaluate(self, tableaux: Tableaux, seed: int) -> Prediction:
        weights, violations = self.vector, tableaux.compact_violations
        tableau_index = tableaux.tableau_index
        # A floating-point pass keeps the candidates that are optimal within rounding error.
        scaled_weights = weights / (np.abs(weights).max() or 1)  # prevents overflow
        penalties = np.einsum("ij,j->i", violations, scaled_weights)
        magnitudes = np.einsum("ij,j->i", np.abs(violations), np.abs(scaled_weights))
        # One rounding per term of the sum, plus a margin for scaling and decimal conversion.
        error_bounds = (len(weights) + 8) * _EPSILON * magnitudes
        min_penalty_bounds = tableaux.reduce_by_tableau(penalties + error_bounds, np.minimum)
        is_optimal = penalties - error_bounds <= min_penalty_bounds[tableau_index]
        # An exact pass decides the tableaux in which several candidates remain.
        has_several_optima = np.bincount(tableau_index, is_optimal) > 1
        rows = np.flatnonzero(is_optimal & has_several_optima[tableau_index])
        if rows.size:
            is_optimal[rows] = _find_exact_optima(violations[rows], tableau_index[rows], weights)
        probabilities = split_probability_equally(tableaux, is_optimal)
        return Prediction(tableaux, probabilities, categorical=True)


def _scale_to_integers(numbers: Violations) -> tuple[NDArray[np.object_], int]:
    """Return `numbers`, read as decimals, as Python integers over a common denominator."""
    if numbers.dtype.kind == "i":
        return numbers.astype(object), 1
    values, inverse = np.unique(numbers, return_inverse=True)
    # `repr` gives the shortest decimal, so that 0.1 is read as 1/10.
    fractions = [Fraction(x if x.is_integer() else repr(x)) for x in values.tolist()]
    denominator = lcm(*(fraction.denominator for fraction in fractions))
    numerators = np.array([int(fraction * denominator) for fraction in fractions], dtype=object)
    return numerators[inverse].reshape(numbers.shape), denominator


def _find_exact_optima(violations: Violations, tableau_index: Ints, weights: Floats) -> Bools:
    """Return a mask of the rows that have, or tie with, the minimum penalty of their tableau.

    Args:
        violations: One row per candidate.
        tableau_index: The tableau of each row, in ascending order.
        weights: One weight per column.
    """
    integer_violations, violation_denominator = _scale_to_integers(violations)
    integer_weights, weight_denominator = _scale_to_integers(weights)
    denominator = violation_denominator * weight_denominator
    penalties = integer_violations @ integer_weights
    # Sort by tableau, then by penalty: each tableau's first sorted row is its optimum.
    order = np.lexsort([penalties, tableau_index])
    tableau_starts = np.searchsorted(tableau_index, tableau_index)
    optimum_rows = order[tableau_starts]
    # Capping the margins at 1 keeps their conversion to float from overflowing.
    integer_margins = np.minimum(penalties - penalties[optimum_rows], denominator)
    margins = (integer_margins / denominator).astype(np.float64)

    optimum_violations = violations[optimum_rows]
    magnitudes = np.maximum(np.abs(violations), np.abs(optimum_violations))
    differing_magnitudes = np.where(violations == optimum_violations, 0, magnitudes)
    # Allow a relative error of 4 epsilons in each term that does not cancel exactly.
    rounding_errors = differing_magnitudes @ (4 * _EPSILON * np.abs(weights))
    return np.asarray(margins <= np.minimum(rounding_errors, _MAX_TIE_TOLERANCE))
