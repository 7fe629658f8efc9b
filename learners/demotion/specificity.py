"""Specificity among faithfulness constraints (Hayes 2004).

A positional constraint, such as Ident(voice)/Onset, is more specific than its general counterpart,
Ident(voice): each violation of the former is a violation of the latter.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from learners.errors import SettingError
from learners.preprocessing import require_violation_counts
from learners.settings import Settings, setting
from otio import InputError, Tableaux
from otio.text import format_list, format_option
lazy from otio.graphs import compute_transitive_closure

type SpecificityGraph = Mapping[int, Set[int]]
"""Maps the column of each faithfulness constraint to the columns of its more general versions."""

_SAMPLE_ROWS = 500


@dataclass(frozen=True, kw_only=True)
class PairSettings(Settings):
    """The settings of a learner that prefers specific faithfulness constraints."""

    pairs: Sequence[str] = setting(
        (),
        "Pairs of faithfulness constraints, each POSITIONAL=GENERAL, or none. "
        "By default they are inferred from the violations.",
    )


@dataclass(frozen=True)
class PositionalPairs:
    """The (positional, general) pairs of constraint names that a learner used."""

    pairs: Sequence[tuple[str, str]]

    @classmethod
    def from_graph(cls, specificity: SpecificityGraph, tableaux: Tableaux) -> PositionalPairs:
        """List the edges of `specificity` by name, in column order."""
        names = tableaux.constraints
        return cls(
            [
                (names[specific], names[general])
                for specific in sorted(specificity)
                for general in sorted(specificity[specific])
            ]
        )

    def to_dict(self) -> dict[str, Any]:
        records = [{"positional": specific, "general": general} for specific, general in self.pairs]
        return {"positional_pairs": records}


def build_specificity_graph(tableaux: Tableaux, pairs: Sequence[str] = ()) -> SpecificityGraph:
    """Build the transitive closure of `pairs` or, without any, infer the graph from violations.

    Args:
        tableaux: The data.
        pairs: Strings of the form "POSITIONAL=GENERAL", or only "none" for a graph with no edge.
    """
    return _parse_specificity(tableaux, pairs) if pairs else _infer_specificity(tableaux)


def build_strict_specificity_graph(
    tableaux: Tableaux, pairs: Sequence[str] = ()
) -> SpecificityGraph:
    """Build the graph of `build_specificity_graph`, without the edges between identical columns."""
    graph = build_specificity_graph(tableaux, pairs)
    return {
        specific: {general for general in generals if specific not in graph[general]}
        for specific, generals in graph.items()
    }


def select_most_specific(
    columns: list[int], unranked: Iterable[int], specificity: SpecificityGraph
) -> list[int]:
    """Select the `columns` that have no more specific version in `unranked`; all if none remain."""
    generals = {general for specific in unranked for general in specificity.get(specific, ())}
    return [column for column in columns if column not in generals] or columns


def _infer_specificity(tableaux: Tableaux) -> SpecificityGraph:
    """Make A more specific than B if some candidate violates A, and none violates it more than B.

    Identical columns are therefore each more specific than the other.
    """
    require_violation_counts(tableaux, "Inferring which constraints are more specific")
    violations = tableaux.compact_violations
    columns = np.flatnonzero(tableaux.faithfulness)
    # A sample of the rows rules out most pairs cheaply.
    sample = violations[:: 1 + len(violations) // _SAMPLE_ROWS, columns]
    graph: dict[int, set[int]] = {}
    for index, specific in enumerate(columns.tolist()):
        graph[specific] = set()
        holds_in_sample = (sample[:, [index]] <= sample).all(axis=0) & (columns != specific)
        if not holds_in_sample.any():
            continue
        specific_violations = violations[:, specific].copy()  # contiguous, for repeated comparison
        if specific_violations.any():
            graph[specific] = {
                general
                for general in columns[holds_in_sample].tolist()
                if (specific_violations <= violations[:, general]).all()
            }
    return graph


def _parse_specificity(tableaux: Tableaux, pairs: Sequence[str]) -> SpecificityGraph:
    """Validate the user's `pairs`, and return their transitive closure."""
    names, is_faithfulness = tableaux.constraints, tableaux.faithfulness
    if len(pairs) == 1 and pairs[0].lower() == "none":
        pairs = ()
    closure = np.zeros((len(names), len(names)), dtype=bool)
    for pair in pairs:
        specific, general = _parse_pair(tableaux, pair)
        if markedness := [names[c] for c in (specific, general) if not is_faithfulness[c]]:
            raise SettingError(
                f"Pairs are of faithfulness constraints. Name {format_list(markedness)} with "
                f"{format_option('faithfulness')}."
            )
        closure[specific, general] = True
        closure = compute_transitive_closure(closure)
        if closure[specific, specific]:
            raise SettingError(f"The pairs make {names[specific]} more specific than itself.")
    return {
        column: set(np.flatnonzero(closure[column]).tolist())
        for column in np.flatnonzero(is_faithfulness).tolist()
    }


def _parse_pair(tableaux: Tableaux, pair: str) -> tuple[int, int]:
    """Parse "POSITIONAL=GENERAL" into columns. Names may contain "=", so each "=" is tried."""
    separators = [index for index, character in enumerate(pair) if character == "="]
    if not separators:
        raise SettingError(f"Cannot read the pair '{pair}'. Write it as POSITIONAL=GENERAL.")
    location = format_option("pairs")

    def find_columns(separator: int) -> tuple[int, int]:
        specific, general = pair[:separator].strip(), pair[separator + 1 :].strip()
        return tableaux.find_column(specific, location), tableaux.find_column(general, location)

    for separator in separators[:-1]:
        with suppress(InputError):
            return find_columns(separator)
    return find_columns(separators[-1])
