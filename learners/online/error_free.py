"""Finding the data on which an online learner cannot err, so that their trials need no evaluation.

While the values stay inside a box, interval arithmetic bounds the noisy values. A datum that is
the only optimum throughout those bounds causes no update. Noise is drawn by trial number, so
skipping its evaluation leaves all other trials unchanged.
"""

from typing import NamedTuple

import numpy as np

from learners.evaluation.monte_carlo import NEGLIGIBLE_Z_SCORE
from learners.evaluation.noise import NoiseModel
from learners.numerics.jit import compile_kernel
from learners.online.schedule import is_categorical
from otio import Tableaux
from otio.arrays import Bools, Floats, Ints, Violations

MIN_CELL_COUNT = 1_000_000
"""With fewer violation cells, evaluating every trial is faster than compiling the search."""

_INITIAL_RADIUS = 16  # in multiples of the plasticity


class ErrorFreeBox(NamedTuple):
    """A mask of the data that cause no error while `lower <= values <= upper`."""

    is_error_free: Bools
    lower: Floats
    upper: Floats


class ErrorFreeTracker:
    """Maintains an `ErrorFreeBox` around the values during one stage.

    Args:
        tableaux: The training data.
        noise_model: The noise on weighted constraints, or None for ranked constraints.
        plasticity: Each constraint's learning rate.
        noise: Each constraint's noise standard deviation.
    """

    def __init__(
        self, tableaux: Tableaux, noise_model: NoiseModel | None, plasticity: Floats, noise: Floats
    ) -> None:
        self._tableaux, self._noise_model = tableaux, noise_model
        with np.errstate(over="ignore"):  # training rejects values that overflow
            self._radius = _INITIAL_RADIUS * plasticity
            self._max_noise = NEGLIGIBLE_Z_SCORE * noise
        self._rows = np.flatnonzero(tableaux.overt_counts)
        self._is_enabled = (
            tableaux.compact_violations.size >= MIN_CELL_COUNT
            and is_categorical(tableaux)
            and (noise_model is None or (noise_model.per_constraint and noise_model.shares_weights))
        )
        empty = np.full(len(noise), np.inf)
        self._box = ErrorFreeBox(np.zeros(len(self._rows), dtype=bool), empty, -empty)
        self._box_age = 0  # the number of chunks that started inside the box

    def update_box(self, values: Floats) -> ErrorFreeBox:
        """Return a box for the next chunk of trials: a new one if `values` have left the last."""
        _, lower, upper = self._box
        if self._is_enabled and not ((lower <= values) & (values <= upper)).all():
            if self._box_age == 1:
                self._radius = 2 * self._radius
            self._box, self._box_age = self._build_box(values), 0
        self._box_age += 1
        return self._box

    def _build_box(self, values: Floats) -> ErrorFreeBox:
        tableaux, model = self._tableaux, self._noise_model
        lower, upper = values - self._radius, values + self._radius
        bounds = np.array([lower - self._max_noise, upper + self._max_noise])
        tableau_indices = tableaux.tableau_index[self._rows]
        is_error_free = np.ones(len(self._rows), dtype=bool)
        _clear_possible_errors(
            tableaux.compact_violations,
            self._rows,
            tableaux.offsets[tableau_indices],
            tableaux.offsets[tableau_indices + 1],
            bounds if model is None else model.compute_weights(bounds),
            model is None,
            is_error_free,
        )
        return ErrorFreeBox(is_error_free, lower, upper)


@compile_kernel
def _clear_possible_errors(
    violations: Violations,
    rows: Ints,
    starts: Ints,
    stops: Ints,
    bounds: Floats,
    is_ranked: bool,
    is_error_free: Bools,
) -> None:
    """Clear `is_error_free[i]` unless `rows[i]` always beats the rest of `starts[i]:stops[i]`.

    `bounds` has each constraint's lowest and highest noisy ranking value or weight.
    """
    for datum in range(len(rows)):
        winner = np.uint64(rows[datum])
        for loser in range(np.uint64(starts[datum]), np.uint64(stops[datum])):
            margin = 0.0
            if is_ranked:
                top_for_winner = top_for_loser = -np.inf
                for column in range(violations.shape[1]):
                    difference = violations[loser, column] - violations[winner, column]
                    lower, upper = bounds[0, column], bounds[1, column]
                    top_for_winner = max(top_for_winner, lower if difference > 0 else -np.inf)
                    top_for_loser = max(top_for_loser, upper if difference < 0 else -np.inf)
                margin = top_for_winner - top_for_loser  # NaN for identical rows
            else:
                for column in range(violations.shape[1]):
                    difference = violations[loser, column] - violations[winner, column]
                    lower, upper = bounds[0, column], bounds[1, column]
                    margin += min(difference * lower, difference * upper)
            if loser != winner and not margin > 0:
                is_error_free[datum] = False
                break
