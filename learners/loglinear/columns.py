"""Merging interchangeable constraints, so that they add no cost to a fit.

A constraint is idle if its violations differ within no training tableau.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from learners.loglinear.objective import BoundsAndPrior
from learners.numerics.linalg import group_equal_columns
from otio.arrays import Floats, Ints, Violations


@dataclass(frozen=True, eq=False)
class MergedColumns:
    """A map from constraints to the columns of a fit.

    Constraints with proportional violation differences and equal bounds and priors form an
    equivalence class, which gets at most two columns: one for its first member, and one for all
    the others. The first column's statistics hold for every member. A column's weight is the L2
    norm of its constraints' weights, which preserves the prior's penalty.

    Attributes:
        column_indices: For each constraint, the column that contains it.
        representative_columns: For each constraint, the column of its class's first member.
        factors: For each constraint, its violation differences relative to its class's largest.
    """

    column_indices: Ints
    representative_columns: Ints
    factors: Floats

    @classmethod
    def from_rows(cls, differences: Violations, parameters: Floats, divisors: Floats) -> Self:
        """Group the constraints with equal columns in `differences / divisors` and `parameters`.

        Args:
            differences: The violation differences, candidates × constraints.
            parameters: A row per property that merged constraints must share, such as a bound.
            divisors: A positive scale per constraint.
        """
        classes = group_equal_columns(
            differences / divisors if (divisors != 1).any() else differences, parameters
        )
        first_members = np.unique(classes, return_index=True)[1][classes]
        is_first = first_members == np.arange(len(classes))
        column_indices = group_equal_columns(np.stack([classes, is_first]))
        maxima = np.zeros(len(classes))
        np.maximum.at(maxima, classes, divisors)
        return cls(column_indices, column_indices[first_members], divisors / maxima[classes])

    @cached_property
    def first_constraints(self) -> Ints:
        """For each column, the index of its first constraint."""
        return np.unique(self.column_indices, return_index=True)[1]

    @cached_property
    def norms(self) -> Floats:
        """For each column, the L2 norm of its constraints' factors."""
        return np.sqrt(np.bincount(self.column_indices, self.factors**2))

    @cached_property
    def scales(self) -> Floats:
        """For each column, its weight relative to that of its first constraint."""
        return self.norms / self.factors[self.first_constraints]

    def merge_violations(self, violations: Violations, max_differences: Floats) -> Violations:
        """Return the columns' violations. Idle ones (`max_differences` = 0) need no scaling."""
        selected = violations.take(self.first_constraints, axis=1)
        scales = np.where(max_differences[self.first_constraints] > 0, self.scales, 1)
        return selected * scales if (scales != 1).any() else selected

    def merge_bounds(self, bounds: BoundsAndPrior) -> BoundsAndPrior:
        """Return the columns' bounds and priors. The precision is invariant under merging."""
        lower, upper, mu, precision = (values[self.first_constraints] for values in bounds)
        return BoundsAndPrior(lower * self.scales, upper * self.scales, mu * self.scales, precision)

    def expand_values[T: np.generic](self, values: NDArray[T]) -> NDArray[T]:
        """Give each constraint the entry of its representative column."""
        return values[self.representative_columns]

    def expand_weights(self, weights: Floats) -> Floats:
        """Distribute each class's weight by `factors`, which gives the least L2 norm."""
        return self._distribute_weights(weights, self.factors)

    def expand_direction(self, direction: Floats) -> Floats:
        """Distribute each class's weight over its largest members, for the least L1 norm."""
        return self._distribute_weights(direction, (self.factors == 1).astype(np.float64))

    def _distribute_weights(self, weights: Floats, proportions: Floats) -> Floats:
        """Find weights in these `proportions` within each class that preserve every harmony."""
        classes = self.representative_columns
        totals = np.bincount(classes[self.first_constraints], weights * self.norms)[classes]
        return proportions * totals / np.bincount(classes, proportions * self.factors)[classes]
