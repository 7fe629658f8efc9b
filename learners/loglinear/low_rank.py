"""The Hessian of a fit with many more constraints than candidates, stored in factored form."""

from dataclasses import dataclass

import numpy as np

from otio.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class LowRankMatrix:
    """The positive definite matrix `factor.T @ factor + diag(shift)`; `factor` has few rows."""

    factor: Floats
    shift: Floats

    def __matmul__(self, vector: Floats) -> Floats:
        return np.asarray(self.factor @ vector @ self.factor + self.shift * vector)

    def solve_subsystem(self, selected: Bools, right_side: Floats) -> Floats:
        """Solve the system restricted to the `selected` rows and columns.

        This uses the Woodbury identity (Hager 1989), at a cost linear in the column count.
        """
        factor, shift = self.factor[:, selected], self.shift[selected]
        weighted = factor / shift
        capacitance = np.eye(len(factor)) + weighted @ factor.T
        correction = np.linalg.solve(capacitance, weighted @ right_side) @ weighted
        return np.asarray(right_side / shift - correction)
