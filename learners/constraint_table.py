"""A table with one row per constraint: its value in a grammar, its uncertainty and remarks."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

lazy import pandas as pd

from learners.grammars.base import Grammar, NumericGrammar
from learners.grammars.indexed import IndexedGrammar
from learners.grammars.noisy import StochasticOT
from learners.grammars.ranking import Ranking
from otio import Tableaux
lazy from learners.grammars.mixed import MixedMaxEnt

# The entries of `Result.details` that list constraints. Each is also the text of a remark.
_REMARK_KEYS = (
    "fixed",
    "idle",
    "unbounded",
    "collinear",
    "unidentified",
    "at_bound",
    "too_few_clusters",
)
_REMARK_BY_INTERVAL_METHOD = {"profile": "profiled", "withheld": "no interval"}


def collect_remarks(details: Mapping[str, Any]) -> dict[str, set[str]]:
    """Map each remark that applies to any constraint to the names of those constraints."""
    names_by_remark = {key.replace("_", " "): set(details.get(key) or ()) for key in _REMARK_KEYS}
    methods = details.get("interval_methods") or {}
    for method, remark in _REMARK_BY_INTERVAL_METHOD.items():
        names_by_remark[remark] = {name for name in methods if methods[name] == method}
    return {remark: names for remark, names in names_by_remark.items() if names}


def build_constraint_frame(
    grammar: Grammar | None, tableaux: Tableaux, get_details: Callable[[], Mapping[str, Any]]
) -> pd.DataFrame:
    """Implement `Result.to_constraint_frame`. `get_details` is called only for numeric grammars."""
    if isinstance(grammar, IndexedGrammar):
        tableaux = grammar.add_indexed_columns(tableaux)
        grammar = grammar.inner
    names = tableaux.constraints
    classes = ["faithfulness" if flag else "markedness" for flag in tableaux.faithfulness]
    columns: dict[str, Any] = {"constraint": names, "class": classes}
    if isinstance(grammar, Ranking):
        strata = enumerate(grammar.to_column_strata(tableaux), 1)
        numbers = {column: number for number, stratum in strata for column in stratum}
        columns["stratum"] = [numbers.get(column) for column in range(len(names))]
    elif isinstance(grammar, NumericGrammar):
        columns[_get_value_key(grammar)] = grammar.order_values_by_column(tableaux)
        if isinstance(grammar, MixedMaxEnt) and grammar.slopes:
            names = (*names, *(slope.term.slope_name for slope in grammar.slopes))
            slopes = [slope.slope for slope in grammar.slopes]
            columns |= {
                "constraint": names,
                "class": classes + ["slope"] * len(slopes),
                "weight": [*columns["weight"], *slopes],
            }
        columns |= _build_inference_columns(names, get_details())
    return pd.DataFrame(columns)


def _build_inference_columns(names: Sequence[str], details: Mapping[str, Any]) -> dict[str, Any]:
    errors, intervals = details.get("standard_errors") or {}, details.get("intervals") or {}
    limits = [_convert_interval(intervals.get(name)) for name in names]
    remarks = collect_remarks(details).items()
    return {
        "standard_error": pd.Series([errors.get(name) for name in names], dtype=float),
        "lower": [lower for lower, _ in limits],
        "upper": [upper for _, upper in limits],
        "remark": [", ".join(key for key, members in remarks if name in members) for name in names],
    }


def _get_value_key(grammar: NumericGrammar) -> str:
    if isinstance(grammar, StochasticOT):
        return "ranking_value"
    return "log_weight" if getattr(grammar, "exponential", False) else "weight"


def _convert_interval(interval: list[float | None] | None) -> tuple[float, float]:
    """Convert a JSON interval: a missing interval becomes NaN, and a missing limit infinite."""
    if interval is None:
        return math.nan, math.nan
    lower, upper = interval
    return -math.inf if lower is None else lower, math.inf if upper is None else upper
