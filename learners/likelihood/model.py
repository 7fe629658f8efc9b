"""What the optimizer needs to know about the likelihood of one framework."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from learners.evaluation.candidate_sets import CandidateSets
from learners.likelihood.data import PooledData
from otio.arrays import Bools, Floats

type Objective = Callable[[Floats], tuple[float, Floats]]
"""A function from ranking values or weights to a log likelihood and its gradient."""

MIN_PROBABILITY = 1e-200
"""A smaller probability is replaced by this during the search, to keep the objective finite."""


class LikelihoodModel(ABC):
    """The likelihood of `data` in one framework, at several levels of precision.

    Attributes:
        data: The training data.
        is_possible: For each row, whether some grammar of the framework can produce it.
        sets: The possible candidates of the sets whose likelihood depends on the grammar.
        is_idle: For each constraint, whether it distinguishes none of the candidates in `sets`.
        scales: For each constraint, a change of its value that matters as much as the noise.
        default_value: The value of an idle constraint, and the default mean of the prior.
        lower_bound: The least permitted value.
        search_levels: The precision of each stage in the search from one starting point.
        final_level: The precision at which the best of the starts is refined.
        is_sampled: Whether the objective is a Monte Carlo estimate.
        is_translation_invariant: Whether adding a constant to all values changes nothing.
    """

    default_value = 0.0
    lower_bound = -np.inf
    search_levels: tuple[int, ...] = (0,)
    final_level = 0
    is_sampled = False
    is_translation_invariant = False

    def __init__(self, data: PooledData, is_possible: Bools, noise: float) -> None:
        self.data, self.is_possible, self.noise = data, is_possible, noise
        self.sets: CandidateSets = data.select_informative_sets(is_possible)
        self.is_idle: Bools = ~data.find_varying_constraints(self.sets).any(axis=0)
        self.scales = np.full(len(self.is_idle), float(noise))

    def select_fitted_counts(self, counts: Floats) -> Floats:
        """Set the counts of the overt forms that have no candidate in `sets` to 0."""
        return counts * np.isin(np.arange(len(counts)), self.data.outcomes[self.sets.rows])

    @abstractmethod
    def build_objective(self, counts: Floats, values: Floats, level: int, seed: int) -> Objective:
        """Build the log likelihood of `counts`, for use near `values`.

        Args:
            counts: The output of `select_fitted_counts`.
            values: The point for which an importance sample is designed.
            level: One of `search_levels`, or `final_level`.
            seed: The seed of the sample, which is the same at every call of the objective.
        """

    @abstractmethod
    def draw_start(self, rng: np.random.Generator | None) -> Floats:
        """Draw a starting point or, without `rng`, return the neutral one."""

    @abstractmethod
    def count_parameters(self) -> int:
        """Count the values that the data can determine."""

    def propose_recession_directions(self, counts: Floats, values: Floats) -> list[Floats]:
        """List directions of several constraints along which the likelihood may never decrease."""
        return []
