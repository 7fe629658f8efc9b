"""Maximum Entropy grammars (Goldwater & Johnson 2003)."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from learners.grammars.base import NOT_STORED, NumericGrammar
from learners.prediction import Prediction
from learners.solution_sets.base import UNTESTED_SOLUTIONS_WARNING
from learners.solution_sets.maxent import MaxEntSolutionSet
from otio import InputError, Tableaux
from otio.arrays import Bools, Floats, compute_log_softmax, subtract_reference_rows

# The JSON keys of the fields `solution_set` and `solution_set_omitted`, fixed by format version 1.
_SOLUTION_SET_KEY = "leeway"
_SOLUTION_SET_OMITTED_KEY = "leeway_lost"

_SOLUTION_SET_OMITTED_WARNING = (
    "Other weights fit this grammar's training data equally well, and may predict otherwise. Those "
    "data were too large to store with it, so open predictions are not marked. To have them "
    "marked, learn the grammar again."
)
_LARGE_WEIGHT = 1e6  # above this, the rounding error of a weighted sum could break a tie
_MAX_LOGIT = 1e300


@dataclass(frozen=True)
class MaxEnt(NumericGrammar):
    """A candidate's probability is proportional to exp(-weighted violations / temperature).

    Args:
        values: The weight of each constraint, by name.
        temperature: The divisor of the weighted violations. Higher values flatten the distribution.
        solution_set: The weights that fit the training data equally well, if this grammar was
            learned. `evaluate` marks the inputs on which they disagree as undetermined.
        solution_set_omitted: Whether `solution_set` is None because it was too large to store.
        has_untested_solutions: Whether grammars outside `solution_set` may fit the data too.
    """

    temperature: float = 1.0
    solution_set: MaxEntSolutionSet | None = field(
        default=None, kw_only=True, compare=False, repr=False, metadata=NOT_STORED
    )
    solution_set_omitted: bool = field(
        default=False, kw_only=True, compare=False, repr=False, metadata=NOT_STORED
    )
    has_untested_solutions: bool = field(
        default=False, kw_only=True, compare=False, repr=False, metadata=NOT_STORED
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.temperature < math.inf:
            raise InputError(f"The temperature must be above 0 and finite, not {self.temperature}.")

    def _evaluate(self, tableaux: Tableaux, seed: int) -> Prediction:
        with np.errstate(over="ignore", invalid="ignore"):
            harmonies = self._compute_harmonies(tableaux, self.vector)
            logits = harmonies / self.temperature
        in_range = np.abs(logits) < _MAX_LOGIT
        if not in_range.all():
            location = tableaux.format_location(int(in_range.argmin()))
            raise InputError("The weighted violations are too large to compute with.", location)
        log_probabilities = compute_log_softmax(logits, tableaux.offsets[:-1], tableaux.sizes)
        undetermined = None
        if self.solution_set:
            if self.solution_set.origin is not None:
                harmonies = self._compute_harmonies(tableaux, self.solution_set.origin)
            undetermined = self.solution_set.find_undetermined_inputs(tableaux, harmonies)
        return Prediction(
            tableaux,
            np.exp(log_probabilities),
            log_probabilities=log_probabilities,
            undetermined=undetermined,
        )

    @staticmethod
    def _compute_harmonies(tableaux: Tableaux, weights: Floats) -> Floats:
        """Return each candidate's harmony relative to the first candidate of its tableau."""
        # Subtracting before weighting cancels shared violations without loss of precision.
        first_rows = tableaux.offsets[:-1].repeat(tableaux.sizes)
        differences = subtract_reference_rows(tableaux.compact_violations, first_rows)
        if np.abs(weights).max() > _LARGE_WEIGHT:
            # Summing the columns that have equal weights first keeps ties exact.
            weights, weight_index = np.unique(weights, return_inverse=True)
            pooled_differences = np.zeros((len(differences), len(weights)))
            np.add.at(pooled_differences.T, weight_index, differences.T)
            differences = pooled_differences
        return np.asarray(np.einsum("ij,j->i", differences, -weights))

    @property
    def coefficient_count(self) -> int:
        """The number of weights that `solution_set` describes."""
        return len(self.values)

    def without_solution_set(self) -> MaxEnt:
        """Return a copy that evaluates faster, because it does not mark undetermined inputs."""
        return replace(self, solution_set=None)

    def find_undetermined_test_inputs(self, tableaux: Tableaux) -> Bools:
        """Return a mask of the unattested inputs on which `solution_set` has no consensus."""
        undetermined = np.zeros(tableaux.n_inputs, dtype=bool)
        unattested = ~tableaux.attested
        if self.solution_set and unattested.any():
            undetermined[unattested] = self.evaluate(
                tableaux.select_inputs(unattested)
            ).undetermined
        return undetermined

    def predict(self, tableaux: Tableaux, *, seed: int = 0) -> Floats:
        return self.without_solution_set().evaluate(tableaux).probabilities

    @property
    def warnings(self) -> list[str]:
        """The warnings to show with this grammar's predictions."""
        if self.has_untested_solutions:
            return [UNTESTED_SOLUTIONS_WARNING]
        return [_SOLUTION_SET_OMITTED_WARNING] if self.solution_set_omitted else []

    def to_dict(self) -> dict[str, Any]:
        data = super().to_dict()
        if self.solution_set:
            data[_SOLUTION_SET_KEY] = self.solution_set.to_lists()
        elif self.solution_set_omitted:
            data[_SOLUTION_SET_OMITTED_KEY] = True
        if self.has_untested_solutions:
            data["has_untested_solutions"] = True
        return data

    @classmethod
    def _from_entries(cls, entries: dict[str, Any]) -> Self:
        stored_set = entries.pop(_SOLUTION_SET_KEY, None)
        is_omitted = entries.pop(_SOLUTION_SET_OMITTED_KEY, False)
        grammar = cls(**entries, solution_set_omitted=is_omitted)
        if stored_set is None:
            return grammar
        solution_set = MaxEntSolutionSet.from_lists(stored_set, grammar.coefficient_count)
        return replace(grammar, solution_set=solution_set)
