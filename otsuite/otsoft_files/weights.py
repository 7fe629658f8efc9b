"""The files of batch MaxEnt, HG and repeated runs, and helpers for all numeric grammars."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learners.grammars.base import NumericGrammar
from learners.result import Result
from learners.runs import Runs
from otio import Tableaux
from otio.arrays import Floats
from otio.grids.cells import format_cell
from otsuite.otsoft_files.encoding import FileContents, Row, TextFile, TsvFile
from otsuite.otsoft_files.text_layout import Sections, align_columns, format_header, format_report

_MAX_ASTERISKS = 9


def get_values(result: Result) -> Floats:
    """Return the learned weights or ranking values, in the column order of the tableaux."""
    assert isinstance(result.grammar, NumericGrammar)
    return result.grammar.order_values_by_column(result.tableaux)


def get_probabilities(result: Result) -> Floats:
    """Return the predicted probability of each candidate."""
    assert result.prediction
    return result.prediction.probabilities


def build_constraint_rows(tableaux: Tableaux, *columns: Floats) -> list[Row]:
    """Return a row per constraint: its abbreviation, then its value in each of `columns`."""
    return list(zip(tableaux.short_names, *(column.tolist() for column in columns), strict=True))


def iter_candidate_rows(tableaux: Tableaux, *columns: NDArray[Any]) -> Iterator[Row]:
    """Yield input number, input, candidate number, candidate and the values in `columns`."""
    tableau_index = tableaux.tableau_index
    candidate_numbers = np.arange(tableaux.n_candidates) - tableaux.offsets[tableau_index] + 1
    return zip(
        (tableau_index + 1).tolist(),
        [tableaux.tableau_labels[index] for index in tableau_index],
        candidate_numbers.tolist(),
        tableaux.candidates,
        *(column.tolist() for column in columns),
        strict=True,
    )


def build_report(result: Result, sections: Sections) -> TextFile:
    """Return the `DraftOutput.txt` of a numeric learner."""
    header = format_header(f"Result of Applying {result.title}", result.tableaux)
    return TextFile(format_report(header, sections, result.notes, result.omitted))


def format_fixed_point(values: Floats, decimals: int) -> list[str]:
    return [f"{value:z.{decimals}f}" for value in values.tolist()]


def build_weight_files(result: Result) -> FileContents:
    """Build the files of OTSoft's batch MaxEnt; only the report if no weights were found."""
    if result.grammar is None:
        reason = result.omitted.get("values", "There are no weights under which all winners win.")
        return {"DraftOutput.txt": build_report(result, {"Result": [reason]})}
    tableaux, weights, predicted = result.tableaux, get_values(result), get_probabilities(result)
    named_weights = list(zip(format_fixed_point(weights, 3), tableaux.constraints, strict=True))
    sections: Sections = {
        "Constraints and weights": [
            "",
            *(f"{weight:>8}\t{name}" for weight, name in named_weights),
        ],
        "Inputs, candidates, input frequencies, input proportions, predicted probabilities": [
            *_format_predictions(tableaux, predicted),
            f"Probability of data = {result.log_likelihood:z.6f}",
        ],
        "Weights Found": [f"{weight:9} {weight}   {name}" for weight, name in named_weights],
        "Tableaux": _format_tableaux(tableaux, weights, predicted),
    }
    # The histories have two rows: iteration 0, with all weights 0, and iteration 1, the fit.
    initial_row = [0] * (1 + len(weights))
    weight_history: list[Row] = [("", *tableaux.short_names), initial_row, (1, *weights.tolist())]
    return {
        "DraftOutput.txt": build_report(result, sections),
        "TabbedOutput.txt": TsvFile(_iter_tabbed_output(tableaux, weights, predicted)),
        "MostRecentWeights.txt": TsvFile(build_constraint_rows(tableaux, weights)),
        "HistoryOfWeights.txt": TsvFile(weight_history),
        "HistoryOfOutputProbabilities.txt": TsvFile(_iter_probability_history(tableaux, predicted)),
    }


def build_runs_files(runs: Runs) -> FileContents:
    """Build `CollateRuns.txt`, with the grammar and the predictions of each run."""
    return {"CollateRuns.txt": TsvFile(_iter_collated_runs(runs))}


def _iter_collated_runs(runs: Runs) -> Iterator[Row]:
    """For each run, yield a `G` row per constraint, then an `O` row per candidate."""
    for run_number, result in enumerate(runs.results, 1):
        if isinstance(result.grammar, NumericGrammar):
            for name, value in result.grammar.values.items():
                yield "G", run_number, name, value
        if prediction := result.prediction:
            tableaux = result.tableaux
            for row in iter_candidate_rows(tableaux, tableaux.counts, prediction.probabilities):
                yield "O", run_number, *row


def _iter_probability_history(tableaux: Tableaux, predicted: Floats) -> Iterator[Row]:
    """Each input's column contains the iteration; its candidates' columns, the probabilities."""
    row_slices = list(map(tableaux.get_row_slice, range(tableaux.n_inputs)))
    yield [
        label
        for input_label, rows in zip(tableaux.tableau_labels, row_slices, strict=True)
        for label in (input_label, *tableaux.candidates[rows])
    ]
    uniform = 1 / tableaux.sizes[tableaux.tableau_index]
    for iteration, probabilities in enumerate([uniform, predicted]):
        yield [cell for rows in row_slices for cell in (iteration, *probabilities[rows].tolist())]


def _format_predictions(tableaux: Tableaux, predicted: Floats) -> Iterator[str]:
    header = (
        "Inputs",
        "Candidates",
        "Input frequencies",
        "Input proportions",
        "Predicted probabilities",
    )
    columns = (
        tableaux.candidates,
        map(format_cell, tableaux.counts.tolist()),
        format_fixed_point(tableaux.observed, 3),
        format_fixed_point(predicted, 3),
    )
    candidate_rows = [("", *row) for row in zip(*columns, strict=True)]
    for index, input_label in enumerate(tableaux.tableau_labels):
        input_row = input_label, "", "0", "0.000", "0.000"  # scripts expect OTSoft's zeros here
        table = [header, input_row, *candidate_rows[tableaux.get_row_slice(index)]]
        yield from align_columns(table, alignment="^")
        yield from ("", "")


def _format_tableaux(tableaux: Tableaux, weights: Floats, predicted: Floats) -> Iterator[str]:
    headings = "Input", "Candidate", "Harmony", "exp(-H)", "Predicted", "Observed"
    header = [
        (*headings, *tableaux.short_names),
        (*[""] * len(headings), *format_fixed_point(weights, 3)),
    ]
    harmonies = tableaux.violations @ weights
    with np.errstate(over="ignore"):
        scores = np.column_stack([harmonies, np.exp(-harmonies), predicted, tableaux.observed])
    for index in range(tableaux.n_inputs):
        rows = tableaux.get_row_slice(index)
        violations = tableaux.compact_violations[rows].tolist()
        body = [
            ("", label, *format_fixed_point(row_scores, 3), *map(_format_asterisks, row_violations))
            for label, row_scores, row_violations in zip(
                tableaux.candidates[rows], scores[rows], violations, strict=True
            )
        ]
        yield from align_columns([*header, *body], alignment="^")
        yield ""


def _format_asterisks(count: float) -> str:
    """Format a small non-negative integer as asterisks, and any other count as a number."""
    return "*" * int(count) if count in range(_MAX_ASTERISKS + 1) else format_cell(count)


def _iter_tabbed_output(tableaux: Tableaux, weights: Floats, predicted: Floats) -> Iterator[Row]:
    headings = "Freq. in input file", "Target proportion", "Predicted proportion"
    yield "Input", "Candidate", *headings, *tableaux.short_names
    yield "", "", "", "", "Weights:", *weights.tolist()
    rows = iter_candidate_rows(tableaux, tableaux.counts, tableaux.observed, predicted)
    for row, violations in zip(rows, tableaux.compact_violations, strict=True):
        _, input_label, _, candidate, *numbers = row
        yield input_label, candidate, *numbers, *(count or "" for count in violations.tolist())
