"""Recording the learning curves, errors and presentation counts of one run."""

from collections.abc import Sequence

import numpy as np

from learners.errors import SettingError
from learners.online.schedule import ErrorHistory, Schedule
from learners.online.training_kernel import HistoryBuffers
from learners.progress import report_progress
from learners.result import History
from otio import Stage, Tableaux
from otio.arrays import Floats, Ints
from otio.text import format_option

MAX_ERROR_HISTORY_CELLS = 50_000_000


class HistoryRecorder:
    """Provides the buffers for each call of `run_trials`, and collects what it writes.

    Args:
        tableaux: The training data.
        stages: The schedule that will be run.
        start_values: The values before the first trial.
        error_capacity: The number of errors to keep per call; 0 keeps no error history.
    """

    def __init__(
        self, tableaux: Tableaux, stages: Sequence[Stage], start_values: Floats, error_capacity: int
    ) -> None:
        self._stages, self._error_counts = stages, [0] * len(stages)
        self._completed_trials, self._total_trials = 0, sum(stage.trials for stage in stages)
        self._presentation_counts = np.zeros(tableaux.n_candidates, np.int64)
        self._error_buffer = np.empty((error_capacity, 3 + len(start_values)))
        self._error_chunks: list[Floats] = []
        checkpoints = _choose_checkpoints(self._total_trials)
        values = np.tile(start_values, (len(checkpoints), 1))
        self.history = History("trials", checkpoints, tableaux.constraints, values)

    def get_buffers(self) -> HistoryBuffers:
        """Get the buffers for the next chunk of trials."""
        checkpoints, values = self.history.steps, self.history.values
        start = np.searchsorted(checkpoints, self._completed_trials, side="right")
        return HistoryBuffers(
            self._completed_trials, checkpoints[start:], values[start:], self._error_buffer
        )

    def record_chunk(self, stage_index: int, presented_rows: Ints, error_count: int) -> None:
        """Record a completed chunk of trials, and report progress."""
        self._completed_trials += len(presented_rows)
        self._error_counts[stage_index] += error_count
        np.add.at(self._presentation_counts, presented_rows, 1)
        if len(self._error_buffer):
            if sum(self._error_counts) * self._error_buffer.shape[1] > MAX_ERROR_HISTORY_CELLS:
                raise SettingError(
                    f"The full history would have over {MAX_ERROR_HISTORY_CELLS:,} cells. "
                    f"Reduce {format_option('trials')}."
                )
            self._error_chunks.append(self._error_buffer[:error_count].copy())
        report_progress("Learning", self._completed_trials, self._total_trials)

    def build_schedule(self, plasticity_scales: Floats) -> Schedule:
        """Summarize the completed run."""
        errors = None
        if self._error_chunks:
            rows = np.concatenate(self._error_chunks)
            trials, generated, observed = rows[:, :3].T.astype(np.int64)
            errors = ErrorHistory(trials, generated, observed, rows[:, 3:])
        named_scales = zip(self.history.names, plasticity_scales.tolist(), strict=True)
        scales = {name: scale for name, scale in named_scales if scale != 1}
        return Schedule(self._stages, self._error_counts, scales, self._presentation_counts, errors)


def _choose_checkpoints(trial_count: int) -> Ints:
    """Space checkpoints evenly, with extra ones in the first 2%, where values change fastest."""
    points = *np.linspace(0, trial_count, 101), *np.geomspace(1, trial_count / 50 + 1, 30)
    return np.array(sorted({min(round(point), trial_count) for point in points}))
