"""The base classes of all grammars: evaluation, simulation and JSON conversion."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from learners.prediction import Prediction
from learners.preprocessing import require_magnitudes, require_violation_counts
from learners.registry import GRAMMARS, load_by_name
from learners.serialization import to_json_value
from learners.token_counts import has_integer_counts
from otio import InputError, Source, Tableaux
from otio.arrays import Bools, Floats
from otio.directional import DIRECTIONAL_SUFFIX
from otio.text import format_list, format_option

NOT_STORED = {"stored": False}
"""The metadata of a dataclass field that `Grammar.to_dict` skips."""


@dataclass(frozen=True)
class Grammar(ABC):
    """An immutable model that assigns a probability to each candidate.

    A subclass is a dataclass whose fields are its parameters, which `to_dict` stores as JSON. It
    implements `constraints` and `_evaluate`.

    Args:
        negated: Whether the grammar was learned with `negate=True`. If so, it also flips the signs
            of any tableaux with negative violations that it evaluates.
    """

    is_weighted: ClassVar[bool] = False
    """Whether evaluation sums violations, so that their magnitudes matter."""

    negated: bool = field(
        default=False, kw_only=True, compare=False, repr=False, metadata=NOT_STORED
    )

    needs_violation_counts: ClassVar[bool] = True
    """False if the W, L and e of a comparative tableau suffice for evaluation."""

    @property
    @abstractmethod
    def constraints(self) -> tuple[str, ...]:
        """The names of the grammar's constraints."""

    @abstractmethod
    def _evaluate(self, tableaux: Tableaux, seed: int) -> Prediction:
        """Predict for tableaux whose columns are `constraints`, in that order."""

    def evaluate(self, tableaux: Tableaux, *, seed: int = 0) -> Prediction:
        """Return the candidates' probabilities with the measures of their fit to `tableaux`.

        Args:
            tableaux: Data with the grammar's constraints, in any column order.
            seed: The random seed, used only if the probabilities are estimated by sampling.

        Example:
            >>> import learners, otio
            >>> tableaux = otio.read("sample_tableaux/nasals.txt")
            >>> learners.rcd(tableaux).grammar.evaluate(tableaux).accuracy
            1.0
        """
        if self.needs_violation_counts:
            require_violation_counts(tableaux, "This kind of grammar")
        if self.is_weighted:
            require_magnitudes(tableaux, "This grammar")
        if self.negated and not tableaux.source.negated and tableaux.compact_violations.min() < 0:
            tableaux = tableaux.negated()
        columns = self.match_columns(tableaux)
        if columns == list(range(tableaux.n_constraints)):
            return self._evaluate(tableaux, seed)
        prediction = self._evaluate(tableaux.select_constraints(columns), seed)
        return replace(prediction, tableaux=tableaux)

    def predict(self, tableaux: Tableaux, *, seed: int = 0) -> Floats:
        """Return each candidate's probability, in file order.

        Args:
            tableaux: Data with the grammar's constraints, in any column order.
            seed: The random seed, used only if the probabilities are estimated by sampling.

        Example:
            >>> import learners, otio
            >>> tableaux = otio.read("sample_tableaux/deletion.txt")
            >>> grammar = learners.MaxEnt(dict.fromkeys(tableaux.constraints, 0))
            >>> grammar.predict(tableaux)[:2].tolist()
            [0.5, 0.5]
        """
        return self.evaluate(tableaux, seed=seed).probabilities

    def simulate(self, tableaux: Tableaux, tokens: int | None = None, *, seed: int) -> Tableaux:
        """Return `tableaux` with frequencies sampled from this grammar.

        Args:
            tableaux: The inputs and candidates. Their covariates are kept.
            tokens: The number of outputs to draw for each tableau. By default, as many as
                were observed for it.
            seed: The random seed.

        Example:
            >>> import learners, otio
            >>> tableaux = otio.read("sample_tableaux/deletion.txt")
            >>> simulated = learners.maxent(tableaux).grammar.simulate(tableaux, 50, seed=1)
            >>> set(simulated.totals.tolist())
            {50.0}
        """
        require_violation_counts(tableaux, "Simulation")
        distributions = np.split(self.predict(tableaux, seed=seed), tableaux.offsets[1:-1])
        totals = _count_observations(tableaux) if tokens is None else [tokens] * tableaux.n_inputs
        generator = np.random.default_rng([seed, tokens or 0])
        draws = zip(totals, distributions, strict=True)
        counts = np.concatenate([generator.multinomial(total, p / p.sum()) for total, p in draws])
        return tableaux.replace(
            frequencies=tableaux.sum_by_outcome(counts.astype(np.float64)),
            weights=None,
            source=Source(responses="simulation"),
            problems=(),
        )

    def match_columns(self, tableaux: Tableaux) -> list[int]:
        """Return the column of `tableaux` for each of `constraints`.

        Raises:
            InputError: The constraints and the columns do not correspond one to one.
        """
        location = tableaux.source.name
        column_by_name = {name: column for column, name in enumerate(tableaux.constraints)}
        try:
            columns = [
                column_by_name[name]
                if name in column_by_name
                else tableaux.find_column(name.removesuffix(DIRECTIONAL_SUFFIX))
                for name in self.constraints
            ]
        except InputError as error:
            message = "The tableaux must have all the grammar's constraints, with none left out."
            raise InputError(f"{message} {error.reason}", location) from None
        matched = set(columns)
        if len(matched) < len(columns):
            pairs = zip(self.constraints, columns, strict=True)
            duplicates = [name for name, column in pairs if columns.count(column) > 1]
            message = f"The grammar names one constraint twice: {format_list(duplicates)}."
            raise InputError(message, location)
        if missing := [name for name, column in column_by_name.items() if column not in matched]:
            hint = f"Add them, or use {format_option('without')}."
            raise InputError(f"The grammar lacks {format_list(missing)}. {hint}", location)
        return columns

    def to_summary_dict(self) -> dict[str, Any]:
        """Return the entries that this grammar adds to the top level of a result's JSON."""
        return {}

    def to_dict(self) -> dict[str, Any]:
        """Convert to JSON's types: the class name under `kind`, then the parameters."""
        data = {"kind": type(self).__name__}
        for parameter in fields(self):
            if parameter.metadata.get("stored", True):
                data[parameter.name] = to_json_value(getattr(self, parameter.name))
        return data

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> Grammar:
        """Load a grammar of any registered class from the output of `to_dict`."""
        entries = dict(data)
        kind = entries.pop("kind", None)
        if kind not in GRAMMARS:
            raise InputError(f"There is no kind of grammar called {kind!r}.")
        grammar_class: type[Grammar] = load_by_name(kind)
        return grammar_class._from_entries(entries)

    @classmethod
    def _from_entries(cls, entries: dict[str, Any]) -> Self:
        """Construct from JSON entries. Override this where they differ from the fields."""
        return cls(**entries)


@dataclass(frozen=True)
class NumericGrammar(Grammar):
    """A grammar with one number per constraint.

    Args:
        values: The weight or ranking value of each constraint, by name.
    """

    is_weighted: ClassVar[bool] = True

    values: Mapping[str, float]

    def __post_init__(self) -> None:
        values = {name: float(value) for name, value in dict(self.values).items()}
        object.__setattr__(self, "values", values)
        if not np.isfinite(self.vector).all():
            raise InputError("Every weight or ranking value must be a finite number.")

    @property
    def constraints(self) -> tuple[str, ...]:
        return tuple(self.values)

    @property
    def vector(self) -> Floats:
        """The values in the order of `constraints`."""
        return np.array(list(self.values.values()))

    def order_values_by_column(self, tableaux: Tableaux) -> Floats:
        """Return the values in the order of the columns of `tableaux`."""
        return np.asarray(self.vector[np.argsort(self.match_columns(tableaux))])

    def to_summary_dict(self) -> dict[str, Any]:
        return {"values": dict(self.values)}

    def __str__(self) -> str:
        descending = sorted(self.values.items(), key=lambda item: -item[1])
        return ", ".join(f"{name} {value:.3f}" for name, value in descending)


def _count_observations(tableaux: Tableaux) -> list[int]:
    """Return each tableau's total, or raise `InputError` if the totals are not token counts."""
    if not tableaux.attested.any() or not has_integer_counts(tableaux.overt_counts):
        raise InputError(
            "The frequencies are not counts of observations, so there are no totals to keep. "
            f"Give the number of outputs per input with {format_option('tokens')}.",
            tableaux.source.name,
        )
    return [round(total) for total in tableaux.totals.tolist()]


def split_probability_equally(tableaux: Tableaux, is_optimal: Bools) -> Floats:
    """Divide each tableau's probability equally among its candidates in the mask `is_optimal`."""
    indicators = is_optimal.astype(np.float64)
    optimum_counts = np.maximum(tableaux.reduce_by_tableau(indicators), 1)
    return np.asarray(indicators / optimum_counts[tableaux.tableau_index])
