"""Joining the records of a separate frequency file to tableaux, by label."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from otio.arrays import find_first_occurrences
from otio.errors import InputError, Problem
from otio.tableaux import Tableaux
from otio.text import format_option

ARROW = r"\->"
"""Praat's trigraph for a right arrow."""
PARSE_SEPARATOR = f" {ARROW} "
"""Praat labels a parse with its overt form, this separator, and its full structure."""

type _Key = tuple[str | None, str]
"""An input label (None for any input) and an output label."""


class FrequencyRecord(NamedTuple):
    """One row of a frequency file. `input` is None if the file lists only overt forms."""

    input: str | None
    output: str
    frequency: float
    location: str


def build_missing_tableaux_error(file_name: str) -> InputError:
    """Build the error for a frequency file that was passed in place of a tableau file."""
    return InputError(
        "This file holds frequencies but no tableaux. "
        f"Name the grammar file, and give this one with {format_option('frequencies')}.",
        file_name,
    )


def list_row_inputs(tableaux: Tableaux) -> list[str]:
    """Return the input label of each candidate."""
    return [tableaux.inputs[index] for index in tableaux.tableau_index.tolist()]


def find_repeated_labels(tableaux: Tableaux) -> list[int]:
    """Return the rows whose candidate label also occurs in an earlier row of their tableau."""
    repeated_rows: list[int] = []
    for start, end in pairwise(tableaux.offsets.tolist()):
        labels = tableaux.candidates[start:end]
        if len(set(labels)) < len(labels):
            first_indices = enumerate(find_first_occurrences(labels).tolist())
            repeated_rows += [start + index for index, first in first_indices if index != first]
    return repeated_rows


def infer_overt_forms(tableaux: Tableaux) -> Tableaux:
    """Treat an input's candidates that share a label as parses of one overt form, as Praat does."""
    if not find_repeated_labels(tableaux):
        return tableaux
    message = "Candidates with the same string are read as parses of one overt form."
    note = Problem("note", tableaux.source.name, message)
    return tableaux.replace(overt=tableaux.candidates, problems=(*tableaux.problems, note))


def reject_comparative(tableaux: Tableaux) -> None:
    """Raise `InputError` if `tableaux` are comparative, so that their winners cannot change."""
    if tableaux.source.is_comparative:
        raise InputError(
            "A comparative tableau takes no frequencies or responses: its W, L and e hold only for "
            "its own winners. Use the tableaux that it was made from.",
            tableaux.source.name,
        )


def join_frequencies(tableaux: Tableaux, records: Iterable[FrequencyRecord]) -> Tableaux:
    """Return `tableaux` with the frequencies in `records`, in place of their own.

    If candidate labels contain `PARSE_SEPARATOR` and the records do not match the whole labels,
    the text before the separator is taken as each candidate's overt form.

    Raises:
        InputError: If a frequency is negative, or its record matches no outcome or several.
    """
    reject_comparative(tableaux)
    records = list(records)
    joined = tableaux
    frequencies, errors = _assign_frequencies(tableaux, records)
    if errors and tableaux.overt is None and tableaux.has_label_containing(PARSE_SEPARATOR):
        overt = [label.partition(PARSE_SEPARATOR)[0] for label in tableaux.candidates]
        joined = tableaux.replace(overt=overt)
        frequencies, overt_errors = _assign_frequencies(joined, records)
        errors = min(errors, overt_errors, key=len)
    if errors:
        raise InputError(errors)
    problems = list(tableaux.problems)
    if tableaux.frequencies.any():
        option = format_option("frequencies")
        message = f"The frequencies in this file are replaced by those given with {option}."
        problems.append(Problem("note", tableaux.source.name, message))
    return joined.replace(frequencies=frequencies, problems=problems)


def _index_outputs(
    tableaux: Tableaux, *, ignore_inputs: bool
) -> tuple[dict[_Key, int], dict[_Key, int]]:
    """Map (input, output) labels to rows. An overt form takes precedence over a candidate label.

    Returns:
        The first row that matches each key, and a second row for each key that is ambiguous.
    """
    inputs = list_row_inputs(tableaux)
    label_columns: list[Sequence[str]] = [tableaux.candidates]
    target_rows = tableaux.first_duplicate_index
    if tableaux.overt:
        label_columns.insert(0, tableaux.overt)
        target_rows = tableaux.outcome_index
    key_inputs: Sequence[str | None] = inputs
    if ignore_inputs:
        key_inputs = [None] * len(inputs)
        # Praat's "To output Distributions" labels a row with the input, an arrow and the candidate.
        mappings = zip(inputs, tableaux.candidates, strict=True)
        label_columns.append(list(map(PARSE_SEPARATOR.join, mappings)))

    rows: dict[_Key, int] = {}
    conflicting_rows: dict[_Key, int] = {}
    for labels in label_columns:
        column_rows: dict[_Key, int] = {}
        keys = zip(key_inputs, labels, strict=True)
        for key, row in zip(keys, target_rows.tolist(), strict=True):
            if column_rows.setdefault(key, row) != row and key not in rows:
                conflicting_rows.setdefault(key, row)
        rows = column_rows | rows
    return rows, conflicting_rows


def _assign_frequencies(
    tableaux: Tableaux, records: list[FrequencyRecord]
) -> tuple[list[float], list[Problem]]:
    """Sum the frequencies of `records` by row. Also return an error for each invalid record."""
    ignore_inputs = any(record.input is None for record in records)
    rows, conflicting_rows = _index_outputs(tableaux, ignore_inputs=ignore_inputs)
    frequencies = [0.0] * tableaux.n_candidates
    errors = []
    for input_label, output, frequency, location in records:
        if not frequency:
            continue
        key = input_label, output
        if frequency < 0:
            message = "A frequency cannot be negative."
        elif key not in rows:
            scope = "any input" if input_label is None else f"the input '{input_label}'"
            message = f"'{output}' is no candidate or overt form of {scope} in the tableaux."
        elif key in conflicting_rows:
            matches = "; ".join(map(tableaux.format_location, (rows[key], conflicting_rows[key])))
            message = f"'{output}' matches several candidates ({matches}). Use distinct labels."
        else:
            frequencies[rows[key]] += frequency
            continue
        errors.append(Problem("error", location, message))
    return frequencies, errors
