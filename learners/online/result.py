"""The results of the online learners."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from learners.grammars.base import NumericGrammar
from learners.online.schedule import Schedule, is_categorical
from learners.online.settings import OnlineSettings
from learners.result import History, Result
from otio import Problem, Tableaux
from otio.arrays import Floats
from otio.text import format_option

OTSOFT_FLOOR = 0.001
"""The probability that OTSoft assigns to an attested form that is missing from its sample."""


class TrainingRun(NamedTuple):
    """The output of `train_online`.

    Attributes:
        values: The final ranking values or weights, in column order.
        history: The learning curves.
        schedule: The stages that were run, with their error counts.
        notes: Diagnostics for the user.
        settings: The settings, with the defaults that were used filled in.
    """

    values: Floats
    history: History
    schedule: Schedule
    notes: Sequence[Problem]
    settings: OnlineSettings

    def to_named_values(self) -> dict[str, float]:
        """Map each constraint name to its final value."""
        return dict(zip(self.history.names, self.values.tolist(), strict=True))

    def get_final_noise(self, tableaux: Tableaux) -> float | dict[str, float]:
        """Get the last stage's noise: one number, or one per constraint if the classes differ."""
        last = self.schedule.stages[-1]
        noises = [
            (last.faithfulness_noise if is_faithfulness else last.markedness_noise) or 0
            for is_faithfulness in tableaux.faithfulness
        ]
        if len(set(noises)) == 1:
            return noises[0]
        return dict(zip(tableaux.constraints, noises, strict=True))


@dataclass(kw_only=True, eq=False, repr=False)
class OnlineResult(Result):
    """A grammar with its learning curves and the schedule that was run."""

    grammar: NumericGrammar
    history: History
    schedule: Schedule

    def __post_init__(self) -> None:
        expects_exact_fit = self.tableaux.has_hidden_structure and is_categorical(self.tableaux)
        if expects_exact_fit and self.prediction and self.prediction.misplaced > 0.01:
            message = (
                "No input varies, but the grammar's error rate is over 1%. The learner may have "
                f"converged on wrong parses: try another {format_option('seed')}, or several runs."
            )
            self.notes = [*self.notes, Problem("warning", self.tableaux.source.name, message)]

    @property
    def status(self) -> str:
        """Online learning stops after its last trial, not at a maximum of the likelihood."""
        return "online end state"

    @property
    def otsoft_log_likelihood(self) -> float:
        """The log likelihood with `OTSOFT_FLOOR` for forms too improbable to be sampled."""
        assert self.prediction
        counts = self.tableaux.overt_counts
        floored_rows = self.prediction.negligible_probability_rows
        unfloored = self.prediction.sum_log_likelihood(
            np.setdiff1d(counts.nonzero()[0], floored_rows)
        )
        return unfloored + float(counts[floored_rows].sum() * np.log(OTSOFT_FLOOR))

    def details(self) -> dict[str, Any]:
        return self.schedule.to_dict() | {"otsoft_log_likelihood": self.otsoft_log_likelihood}
