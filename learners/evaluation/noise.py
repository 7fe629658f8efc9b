"""The kinds of evaluation noise in weighted grammars, and the normal distribution function."""

import math
from typing import Literal, NamedTuple

import numpy as np

from otio.arrays import Floats

NoisePer = Literal["constraint", "cell", "candidate"]
"""The unit that receives an independent noise variate."""

MAX_LOG_WEIGHT = 600.0
"""Log weights are clipped to this value, so that weighted sums do not overflow."""


class NoiseModel(NamedTuple):
    """How noise enters an evaluation (Hayes 2017), as flags that Numba kernels can read.

    Attributes:
        per_constraint: One variate per constraint, shared by all candidates.
        per_cell: One variate per constraint and candidate.
        per_candidate: One variate per candidate, added to its penalty.
        gumbel: One Gumbel variate per candidate. On its own, this samples from MaxEnt.
        after_weighting: Add the noise after multiplying weight by violations.
        zero_cells: Add noise to cells without violations too.
        exponential: A weight is the exponential of the constraint's value.
        demi_gaussian: Use the absolute value of the noise (demi-Gaussian).
        floor: The lower bound of a weight, including its noise.
    """

    per_constraint: bool = False
    per_cell: bool = False
    per_candidate: bool = False
    gumbel: bool = False
    after_weighting: bool = False
    zero_cells: bool = False
    exponential: bool = False
    demi_gaussian: bool = False
    floor: float = -math.inf

    @property
    def shares_weights(self) -> bool:
        """Whether all candidates get the same noisy weights, so that shared violations cancel."""
        return not (self.per_cell or self.after_weighting)

    def compute_weights(self, values: Floats) -> Floats:
        """Convert constraint values to weights: exponentiate them, or clip them at `floor`."""
        if self.exponential:
            return np.exp(values.clip(max=MAX_LOG_WEIGHT))
        return values.clip(min=self.floor)


def compute_normal_cdf(z: Floats) -> Floats:
    """Compute the standard normal distribution function, without the cost of importing SciPy."""
    return np.asarray(np.vectorize(math.erfc, otypes=[float])(-z / math.sqrt(2)) / 2)
