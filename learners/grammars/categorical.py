"""The base class of rankings and noiseless weights, which can carry a solution set."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from learners.grammars.base import NOT_STORED, Grammar
from learners.prediction import Prediction
from learners.solution_sets.base import UNTESTED_SOLUTIONS_WARNING, SolutionSet
from otio import Tableaux
from otio.arrays import Floats
from otio.text import format_option


@dataclass(frozen=True)
class CategoricalGrammar(Grammar):
    """A grammar that selects optima, and marks the inputs that its training data do not determine.

    Args:
        solution_set: All grammars that fit the training data; None if this one was not learned.
        solution_set_omitted: Whether `solution_set` is None because it was too large to store.
        has_untested_solutions: Whether grammars outside `solution_set` may fit the data too.
    """

    solution_set_type: ClassVar[type[SolutionSet]]

    solution_set: SolutionSet | None = field(
        default=None, kw_only=True, compare=False, repr=False, metadata=NOT_STORED
    )
    solution_set_omitted: bool = field(
        default=False, kw_only=True, compare=False, repr=False, metadata=NOT_STORED
    )
    has_untested_solutions: bool = field(
        default=False, kw_only=True, compare=False, repr=False, metadata=NOT_STORED
    )

    def evaluate(self, tableaux: Tableaux, *, seed: int = 0) -> Prediction:
        prediction = super().evaluate(tableaux, seed=seed)
        if self.solution_set is None:
            return prediction
        column_by_name = dict(zip(self.constraints, self.match_columns(tableaux), strict=True))
        columns = [column_by_name[name] for name in self.solution_set.constraints]
        undetermined = self.solution_set.find_undetermined(
            prediction.tableaux, prediction.probabilities, columns
        )
        return replace(prediction, undetermined=undetermined)

    def predict(self, tableaux: Tableaux, *, seed: int = 0) -> Floats:
        return super().evaluate(tableaux, seed=seed).probabilities  # skips the solution set

    @property
    def warnings(self) -> list[str]:
        """The warnings to show with this grammar's predictions."""
        if self.has_untested_solutions and not self.solution_set_omitted:
            return [UNTESTED_SOLUTIONS_WARNING]
        if not self.solution_set_omitted:
            return []
        return [
            "Other grammars fit this grammar's training data too, and may predict otherwise. Those "
            "data were too large to store with it, so undetermined predictions are not marked. To "
            "have them marked, add these inputs to the training file with no frequencies, or use "
            f"compare with {format_option('test')}."
        ]

    def to_dict(self) -> dict[str, Any]:
        data = super().to_dict()
        stored_set = None if self.solution_set is None else self.solution_set.to_dict()
        if stored_set is not None:
            data["solution_set"] = stored_set
        elif self.solution_set is not None or self.solution_set_omitted:
            data["solution_set_omitted"] = True
        if self.has_untested_solutions:
            data["has_untested_solutions"] = True
        return data

    @classmethod
    def _from_entries(cls, entries: dict[str, Any]) -> Self:
        stored_set = entries.pop("solution_set", None)
        grammar = cls(**entries)
        if stored_set is None:
            return grammar
        solution_set = cls.solution_set_type.from_dict(stored_set, grammar.constraints)
        return replace(grammar, solution_set=solution_set)
