"""The files of a factorial typology."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import factorial
from typing import NamedTuple

import numpy as np

from learners.factorial.result import Typology
from learners.progress import report_progress
from otio.arrays import Ints
from otsuite.otsoft_files.encoding import FileContents, TextFile, TsvFile
from otsuite.otsoft_files.text_layout import (
    LINE_WIDTH,
    Sections,
    align_columns,
    build_apriori_section,
    format_report,
    format_strata,
    format_timestamp_and_version,
    get_source_file_name,
)

# These captions keep the OTSoft phrases that scripts search for (docs/reference/otsoft-files.md).
_UNIVERSAL_CAPTION = "Mappings against which no other candidate ever wins:"
_NON_IMPLYING_CAPTION = "Nothing is implicated by:"

_MARKER_LEGEND = "The sign > stands before the most frequent output of an input."
_PATTERNS_PER_TABLE = 4


class _TOrderTables(NamedTuple):
    """The label rows of the t-order's three tables. A mapping is an input with one output."""

    implications: Sequence[Sequence[str]]  # antecedent mapping, then consequent mapping
    universal: Sequence[Sequence[str]]  # the mappings that occur in every pattern
    non_implying: Sequence[Sequence[str]]  # the mappings that are no implication's antecedent


def build_typology_files(typology: Typology, grammars: bool) -> FileContents:
    """Build the report and the summaries. With `grammars`, list each pattern with its grammar."""
    tableaux, patterns = typology.tableaux, typology.patterns
    output_inventories = dict.fromkeys(tuple(dict.fromkeys(pattern)) for pattern in patterns)
    files: FileContents = {
        "FTSum.txt": TsvFile([[f"/{label}/" for label in tableaux.inputs], *patterns]),
        "CompactSum.txt": TsvFile([len(outputs), *outputs, ""] for outputs in output_inventories),
    }
    apriori_section = build_apriori_section(tableaux, typology.settings.apriori)
    sections: Sections = {
        "Constraints": _format_constraints(typology, has_apriori=bool(apriori_section)),
        **apriori_section,
        "Summary Information": _format_summary(typology),
        "List of Winners": _format_possible_winners(typology),
    }
    if typology.implications is not None:
        tables = _build_t_order_tables(typology, typology.implications)
        files["TOrder.txt"] = TsvFile(_iter_t_order_rows(tables))
        sections["T-orders"] = _format_t_order(tables)
    if grammars:
        sections["Complete Listing of Output Patterns"] = _format_pattern_grammars(typology)
    header = [
        "Results of Factorial Typology Search",
        "",
        *format_timestamp_and_version(),
        "",
        f"Source file:  {get_source_file_name(tableaux)}",
    ]
    report = format_report(header, sections, typology.notes, typology.omitted)
    return files | {"DraftOutput.txt": TextFile(report)}


def _format_constraints(typology: Typology, has_apriori: bool) -> Iterator[str]:
    tableaux = typology.tableaux
    names = zip(tableaux.constraints, tableaux.short_names, strict=True)
    rows = [[f"{number}.", *pair] for number, pair in enumerate(names, 1)]
    yield from align_columns([["", "Full Name", "Abbr."], *rows])
    if typology.settings.framework == "hg":
        yield from ("", "The grammars are positive weights (Harmonic Grammar), not rankings.")
    elif not has_apriori:
        yield from ("", "No ranking is fixed a priori.")


def _format_summary(typology: Typology) -> Iterator[str]:
    """Yield the counts of rankings and patterns, then tables with one column per pattern."""
    tableaux = typology.tableaux
    if typology.settings.framework == "ot":
        ranking_count = Decimal(factorial(tableaux.n_constraints))  # str(int) has a length limit
        yield (
            f"The count of logically possible grammars is {ranking_count}, "
            f"that is, {tableaux.n_constraints} factorial."
        )
        yield ""
    yield f"The typology has {typology.n_patterns} different output patterns."
    yield from ("", _MARKER_LEGEND)
    marked_labels = np.where(typology.most_frequent, ">", " ").astype(object) + typology.labels
    input_column = ["", *(f"/{label}/" for label in tableaux.inputs)]
    for start in range(0, typology.n_patterns, _PATTERNS_PER_TABLE):
        patterns = marked_labels[typology.winners[start : start + _PATTERNS_PER_TABLE]].tolist()
        columns = [
            [f" Output #{number}", *outputs] for number, outputs in enumerate(patterns, start + 1)
        ]
        yield from ("", *align_columns(list(zip(input_column, *columns, strict=True))))


def _list_output_rows(typology: Typology) -> Ints:
    """Return one row per set of tied candidates, sorted by input, with possible winners first."""
    tableaux = typology.tableaux
    rows = np.flatnonzero(typology.representative_index == np.arange(tableaux.n_candidates))
    return rows[np.lexsort([~typology.viable[rows], tableaux.tableau_index[rows]])]


def _format_possible_winners(typology: Typology) -> Iterator[str]:
    tableaux = typology.tableaux
    yield from ("Each candidate, and whether it wins under some grammar:", "")
    can_win, current_tableau = typology.viable, -1
    for row in _list_output_rows(typology).tolist():
        if tableaux.tableau_index[row] != current_tableau:
            current_tableau = tableaux.tableau_index[row]
            yield f"/{tableaux.inputs[current_tableau]}/:  "
        label = f"[{typology.labels[row]}]:"
        yield f"   {label:14}  {'yes' if can_win[row] else 'no'}"


def _build_t_order_tables(typology: Typology, implications: Ints) -> _TOrderTables:
    """`implications` has one (antecedent row, consequent row) pair per implication."""
    tableaux, output_rows = typology.tableaux, _list_output_rows(typology)

    def list_mappings(rows: Ints) -> list[list[str]]:
        return [
            [tableaux.inputs[tableaux.tableau_index[row]], typology.labels[row]]
            for row in rows.tolist()
        ]

    is_universal = typology.n_wins[output_rows] == typology.n_patterns
    is_antecedent = np.isin(output_rows, implications[:, 0])
    return _TOrderTables(
        implications=typology.t_order or [],
        universal=list_mappings(output_rows[is_universal]),
        non_implying=list_mappings(output_rows[~is_antecedent]),
    )


def _format_t_order(tables: _TOrderTables) -> Iterator[str]:
    yield from ("These implications hold in every pattern of the typology.", "")
    if tables.universal:
        yield from (_UNIVERSAL_CAPTION, "")
        yield from (*align_columns([["Input", "Output"], *tables.universal]), "")
    rows = [("If this input", "has this output", "then this input", "has this output")]
    for if_input, if_output, then_input, then_output in tables.implications:
        rows.append((f"/{if_input}/", f"[{if_output}]", f"/{then_input}/", f"[{then_output}]"))
    yield from align_columns(rows)
    if tables.non_implying:
        yield from ("", _NON_IMPLYING_CAPTION, "")
        yield from align_columns([["Input", "Candidate"], *tables.non_implying])


def _iter_t_order_rows(tables: _TOrderTables) -> Iterator[Sequence[str]]:
    yield "If this input", "yields this output", "then this input", "yields this output"
    yield from tables.implications
    mappings_by_caption = {
        _UNIVERSAL_CAPTION: tables.universal,
        _NON_IMPLYING_CAPTION: tables.non_implying,
    }
    for caption, mappings in mappings_by_caption.items():
        if mappings:
            yield from ([], [caption], ["Input", "Candidate"], *mappings)


def _format_pattern_grammars(typology: Typology) -> Iterator[str]:
    """Yield each pattern's winners, and a ranking or weights that produce them."""
    tableaux, grammars = typology.tableaux, typology.grammars
    for index, winners in enumerate(typology.winners):
        report_progress("Finding each pattern's grammar", index, typology.n_patterns)
        if index > 0:
            yield from ("", "", "-" * LINE_WIDTH)
        yield from (f"OUTPUT SET #{index + 1}:", "")
        yield from ("Each input and its winner.", _MARKER_LEGEND, "")
        mappings = []
        for input_label, row in zip(tableaux.inputs, winners, strict=True):
            marker = ">" if typology.most_frequent[row] else " "
            mappings.append((f"/{input_label}/", "-->", marker + typology.labels[row]))
        yield from (*align_columns(mappings, "   "), "", "Grammar:", "")
        if typology.settings.framework == "hg":
            weights = [f"{weight:.10g}" for weight in grammars.weights(index)]
            yield from align_columns(
                list(zip(tableaux.constraints, weights, strict=True)), "      "
            )
        elif ranking := grammars.ranking(index):
            yield from format_strata(tableaux, ranking.to_column_strata(tableaux), "{:34}  [= {}]")
