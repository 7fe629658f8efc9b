"""The project's lossless JSON format. A stored result embeds it under the key "tableaux"."""

import json
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from otio.arrays import compute_offsets
from otio.errors import InputError
from otio.formats.losses import LossyConversion
from otio.limits import check_size
from otio.source import Source
from otio.tableaux import Tableaux

FORMAT = "otsuite-tableaux"
VERSION = 1
_NO_TABLEAUX_MESSAGE = "This JSON holds no tableaux written by otsuite."


def is_json(text: str) -> bool:
    """Whether `text` starts like a JSON object."""
    return bool(re.match(r'\s*\{\s*("[^"\n]*"\s*:|\})', text))


def read_json(text: str, file_name: str) -> Tableaux:
    """Parse the text of a JSON tableau file or stored result."""
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        location = f"{file_name}, line {error.lineno}"
        raise InputError(f"This is not valid JSON: {error.msg}.", location) from None
    except RecursionError, ValueError:  # excessive nesting, or an integer with too many digits
        raise InputError(_NO_TABLEAUX_MESSAGE, file_name) from None
    return from_dict(data, file_name)


def render_json(conversion: LossyConversion, path: str) -> dict[str, bytes]:
    """Return the content of a JSON tableau file, keyed by `path`."""
    text = json.dumps(to_dict(conversion.tableaux), ensure_ascii=False)
    return {path: f"{text}\n".encode(errors="backslashreplace")}


def to_dict(tableaux: Tableaux) -> dict[str, Any]:
    """Convert to JSON-compatible values, with one entry per constraint and one per tableau."""
    columns: dict[str, list[Any]] = {"candidates": list(tableaux.candidates)}
    if tableaux.overt is not None:
        columns["overt"] = list(tableaux.overt)
    columns["frequencies"] = tableaux.frequencies.tolist()
    columns["violations"] = tableaux.compact_violations.tolist()
    row_ranges = pairwise(tableaux.offsets.tolist())
    input_entries: list[dict[str, Any]] = [
        {"input": label, **{key: column[start:end] for key, column in columns.items()}}
        for label, (start, end) in zip(tableaux.inputs, row_ranges, strict=True)
    ]
    if tableaux.weights is not None:
        for entry, weight in zip(input_entries, tableaux.weights.tolist(), strict=True):
            entry["weight"] = weight
    for name, values in tableaux.covariates.items():
        for entry, value in zip(input_entries, values, strict=True):
            entry.setdefault("covariates", {})[name] = value

    minimal_weights = dict(tableaux.source.minimal_weights)
    constraint_entries = []
    for column, name in enumerate(tableaux.constraints):
        entry = {
            "name": name,
            "abbreviation": tableaux.abbreviations[column],
            "faithfulness": tableaux.faithfulness[column],
        }
        if name in minimal_weights:
            entry["minimal_weight"] = minimal_weights[name]
        constraint_entries.append(entry)
    return {
        "format": FORMAT,
        "format_version": VERSION,
        "constraints": constraint_entries,
        "inputs": input_entries,
        **({"grouping_columns": list(names)} if (names := tableaux.grouping_columns) else {}),
        **({"comparative": True} if tableaux.source.is_comparative else {}),
    }


def from_dict(data: object, file_name: str = "") -> Tableaux:
    """Build tableaux from the output of `to_dict`, or from a stored result that embeds it.

    Raises:
        InputError: If `data` has another format or version, or is malformed.
    """
    if isinstance(data, Mapping) and data.get("format") != FORMAT:
        data = data.get("tableaux")
    if not isinstance(data, Mapping) or data.get("format") != FORMAT:
        raise InputError(_NO_TABLEAUX_MESSAGE, file_name)
    if data.get("format_version") != VERSION:
        raise InputError(
            f"These tableaux have format version {data.get('format_version')}, and this otsuite "
            f"reads version {VERSION}. Update otsuite.",
            file_name,
        )
    try:
        return _build_tableaux(data, file_name)
    except InputError:  # a subclass of ValueError
        raise
    except KeyError as error:
        raise InputError(f"The tableaux are damaged: {error} is missing.", file_name) from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The tableaux are damaged: {error}.", file_name) from None


def _get_values(entries: list[Any], key: str) -> list[Any]:
    return [entry[key] for entry in entries]


def _require_type(values: list[Any], expected_type: type, description: str) -> list[Any]:
    """Return `values`, or raise `TypeError` if one of them is not of `expected_type`."""
    if not {expected_type}.issuperset(map(type, values)):
        raise TypeError(f"each {description} must be a {expected_type.__name__}")
    return values


def _to_numeric_array(values: list[Any], description: str) -> NDArray[Any]:
    array = np.array(values)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{description} must be numbers")
    return array


def _parse_minimal_weights(constraints: list[Any]) -> tuple[tuple[str, float], ...]:
    weights = {
        entry["name"]: entry["minimal_weight"] for entry in constraints if "minimal_weight" in entry
    }
    values = _to_numeric_array(list(weights.values()), "minimal weights")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("minimal weights must be 0 or more")
    return tuple(weights.items())


def _parse_covariates(inputs: list[Any]) -> dict[str, list[Any]]:
    if not any("covariates" in entry for entry in inputs):
        return {}
    entries = _require_type(_get_values(inputs, "covariates"), dict, "'covariates'")
    names = dict.fromkeys(name for entry in entries for name in entry)
    if not all(type(value) in (str, int, float) for entry in entries for value in entry.values()):
        raise TypeError("each covariate value must be text or a number")
    return {name: _get_values(entries, name) for name in names}


def _build_tableaux(data: Mapping[str, Any], file_name: str) -> Tableaux:
    """Validate the entries of the JSON object `data`, and construct the tableaux."""
    constraints, inputs = data["constraints"], data["inputs"]
    sizes = [len(entry["candidates"]) for entry in inputs]
    check_size(sum(sizes), len(constraints), file_name)

    def concatenate_lists(key: str) -> list[Any]:
        lists = _require_type(_get_values(inputs, key), list, f"'{key}'")
        if list(map(len, lists)) != sizes:
            raise ValueError(f"'{key}' needs one entry for each candidate")
        return [value for values in lists for value in values]

    overt = weights = None
    if any("overt" in entry for entry in inputs):
        overt = _require_type(concatenate_lists("overt"), str, "overt form")
    if any("weight" in entry for entry in inputs):
        weights = _to_numeric_array(_get_values(inputs, "weight"), "weights")
    return Tableaux(
        constraints=_require_type(_get_values(constraints, "name"), str, "name"),
        abbreviations=_require_type(_get_values(constraints, "abbreviation"), str, "abbreviation"),
        faithfulness=_require_type(_get_values(constraints, "faithfulness"), bool, "class"),
        inputs=_require_type(_get_values(inputs, "input"), str, "input"),
        candidates=_require_type(concatenate_lists("candidates"), str, "candidate"),
        offsets=compute_offsets(sizes),
        frequencies=_to_numeric_array(concatenate_lists("frequencies"), "frequencies"),
        violations=_to_numeric_array(concatenate_lists("violations"), "violations"),
        overt=overt,
        weights=weights,
        covariates=_parse_covariates(inputs),
        grouping_columns=_require_type(data.get("grouping_columns", []), str, "grouping column"),
        source=Source(
            file_name,
            "json",
            minimal_weights=_parse_minimal_weights(constraints),
            is_comparative=data.get("comparative") is True,
        ),
    )
