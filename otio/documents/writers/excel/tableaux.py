"""Writing a `TableauGroup` to a worksheet, as one table with a single header."""

from collections.abc import Sequence
from typing import Any

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from otio.documents.annotation import TableauGroup
from otio.documents.styled_table import Column, StyledCell, StyledTable
from otio.documents.writers.excel.formulas import FormulaBuilder, supports_formulas
from otio.documents.writers.excel.sheet import (
    DOUBLE_BORDER,
    HEADER_PROPERTIES,
    NO_BORDER,
    UNPRINTED_ROLES,
    ColumnSpan,
    SheetWriter,
    build_side_properties,
    choose_number_format,
    compute_column_widths,
    estimate_line_count,
)
from otio.grids.workbook_writer import write_cell
from otio.text import measure_width

_INPUT_COLUMN, _MARKER_COLUMN, _CANDIDATE_COLUMN = range(3)
KEY_COLUMN_COUNT = 3

_FITTED_COPY_TITLES = {"harmony": "Fitted harmony", "predicted": "Fitted prediction"}
_MIN_FORMULA_WIDTHS = {"log_likelihood": 14, "harmony": 11}  # edited weights give longer numbers
_MIN_TOTAL_LABEL_WIDTH = 16
_MIN_CANDIDATE_WIDTH = 13
_NOTE_COLUMN = Column("Note", rule="solid")
_NOTE_WIDTH = 30
_EDITABLE_COLOR = "#FFF2CC"


def compute_group_widths(group: TableauGroup) -> list[float]:
    """Compute the preferred width of each sheet column for `group`."""
    table = _concatenate_tables(group)
    widths = [
        max(width, _MIN_FORMULA_WIDTHS.get(column.role, 0))
        for width, column in zip(compute_column_widths(table), table.columns, strict=True)
    ]
    if group.block.maxent:  # the "Log likelihood" label extends into the input column
        widths[_INPUT_COLUMN] = max(widths[_INPUT_COLUMN], _MIN_TOTAL_LABEL_WIDTH)
    if _NOTE_COLUMN in table.columns:
        caption_width = max(measure_width(source.caption) for source in group.tables)
        widths[table.columns.index(_NOTE_COLUMN)] = min(caption_width + 4, _NOTE_WIDTH)
    widths[_CANDIDATE_COLUMN] = max(widths[_CANDIDATE_COLUMN], _MIN_CANDIDATE_WIDTH)
    return widths


def write_tableau_group(sheet: SheetWriter, group: TableauGroup) -> range:
    """Append `group` and its legend to `sheet`, and return the sheet rows of its header."""
    table = _concatenate_tables(group)
    roles = [column.role for column in table.columns]
    totals_row = sheet.row
    if "log_likelihood" in roles:
        sheet.row += 2  # filled in last, when the range of the terms is known
    header_start = sheet.row
    spans = [ColumnSpan(index, index, sheet.widths[index]) for index in range(len(roles))]
    printed_count = sum(role not in UNPRINTED_ROLES for role in roles)
    sheet.last_column = max(sheet.last_column, printed_count - 1)
    sheet.write_titles(table, spans, NO_BORDER if table.weights else DOUBLE_BORDER)
    builder = FormulaBuilder(group, table.columns, sheet.row) if supports_formulas(group) else None
    if table.weights:
        fitted_weights = list(table.weights)
        if builder:
            _write_weight_row(sheet, table, table.weights, is_editable=True)
            fitted_weights[_CANDIDATE_COLUMN] = StyledCell("fitted weight")
        _write_weight_row(sheet, table, fitted_weights, is_editable=False)

    body_start = sheet.row
    sheet.keep_together(totals_row, body_start)
    _write_body(sheet, group, table, builder)
    if builder and "log_likelihood" in roles:
        column = roles.index("log_likelihood")
        terms_range = xl_range(body_start, column, sheet.row - 1, column)
        _write_log_likelihood(sheet, group, builder, terms_range, totals_row)
    sheet.row += 1
    if group.legend:
        sheet.write_paragraph(group.legend, "note")
    if builder:
        dependents = (
            "harmonies, predictions and marks" if builder.recomputes_predictions else "harmonies"
        )
        sheet.write_paragraph(
            f"Change a yellow weight, and {dependents} follow. "
            "What is called fitted stays as it is.",
            "note",
        )
    return range(header_start, body_start)


def _concatenate_tables(group: TableauGroup) -> StyledTable:
    """Stack the tables of `group` into one, with an input column in front.

    A column for the captions follows and, with formulas, a log-likelihood column (in MaxEnt) and
    constant copies of the recomputed columns.
    """
    first_table = group.tables[0]
    marker, candidate, *other_columns = first_table.columns
    columns = [
        Column("Input"),
        marker._replace(rule="solid"),
        candidate._replace(title="Candidate"),
    ]
    columns += other_columns
    has_notes = any(table.caption for table in group.tables)
    if has_notes:
        columns.append(_NOTE_COLUMN)
    formula_only_cells = []
    copied_indices = []
    if supports_formulas(group):
        if group.block.maxent and any(column.role == "count" for column in other_columns):
            columns.append(Column("Count × ln p", "log_likelihood", "solid", ".3f"))
            formula_only_cells.append(StyledCell())
        for index, column in enumerate(first_table.columns):
            if title := _FITTED_COPY_TITLES.get(column.role):
                columns.append(column._replace(title=title, role="fitted_copy"))
                copied_indices.append(index)

    rows = []
    for table in group.tables:
        for row_index, cells in enumerate(table.rows):
            row = [StyledCell("" if row_index else table.inputs[0]), *cells]
            row += [StyledCell()] * has_notes + formula_only_cells  # `_write_note` fills the note
            rows.append(row + [cells[index] for index in copied_indices])
    weights = None
    if first_table.weights:
        weights = [StyledCell(), *first_table.weights]
        weights += [StyledCell()] * (len(columns) - len(weights))
    return StyledTable(columns, rows, KEY_COLUMN_COUNT, weights=weights, is_tableau=True)


def _write_weight_row(
    sheet: SheetWriter, table: StyledTable, cells: Sequence[StyledCell], is_editable: bool
) -> None:
    for index, (column, cell) in enumerate(zip(table.columns, cells, strict=True)):
        properties = HEADER_PROPERTIES | build_side_properties(table, column)
        properties |= {"top": NO_BORDER, "bottom": NO_BORDER if is_editable else DOUBLE_BORDER}
        if is_editable and cell.number is not None:
            properties["bg_color"] = _EDITABLE_COLOR
        fitted_format = choose_number_format(column._replace(format_spec=".3f"), cell)
        properties["num_format"] = "0.000" if is_editable else fitted_format
        properties["align"] = column.alignment
        cell_format = sheet.get_format("plain" if is_editable else "note", **properties)
        write_cell(sheet.worksheet, sheet.row, index, cell.value, cell_format)
    sheet.finish_row()


def _write_body(
    sheet: SheetWriter, group: TableauGroup, table: StyledTable, builder: FormulaBuilder | None
) -> None:
    """Write the candidate rows of `table`, with formulas in place of values where they exist."""
    format_cache: dict[object, Any] = {}
    table_rows = iter(table.rows)
    for rows, source in zip(group.candidate_rows, group.tables, strict=True):
        formulas = builder.build_tableau(rows, sheet.row) if builder else {}
        sheet.keep_together(sheet.row, sheet.row + len(rows) - 1)
        for candidate in range(len(rows)):
            is_last_row = candidate == len(rows) - 1
            has_marker_formula = (candidate, _MARKER_COLUMN) in formulas
            for index, cell in enumerate(next(table_rows)):
                column = table.columns[index]
                formula = formulas.get((candidate, index))
                if has_marker_formula and column.role in ("marker", "candidate"):
                    cell = cell._replace(emphasis="plain")  # a font cannot be recalculated
                content_kind = cell.number is None, not cell.text, formula is None
                key = index, is_last_row, cell.emphasis, cell.shaded, content_kind
                if key not in format_cache:
                    overrides = _build_overrides(table, column, is_last_row, formula is not None)
                    format_cache[key] = sheet.get_body_format(table, column, cell, **overrides)
                if formula:
                    cached_value = cell.text if column.role == "marker" else formula.cached_value
                    sheet.worksheet.write_formula(
                        sheet.row, index, formula.text, format_cache[key], cached_value
                    )
                else:
                    write_cell(sheet.worksheet, sheet.row, index, cell.value, format_cache[key])
            sheet.finish_row()
        if source.caption:
            _write_note(sheet, table, source.caption, len(rows))


def _write_note(sheet: SheetWriter, table: StyledTable, note: str, row_count: int) -> None:
    """Write `note` across the last `row_count` rows, and heighten the last one if necessary."""
    index = table.columns.index(_NOTE_COLUMN)
    first_row, last_row = sheet.row - row_count, sheet.row - 1
    overrides = {"text_wrap": True, "valign": "top", "bottom_color": "#000000"}
    cell_format = sheet.get_body_format(table, _NOTE_COLUMN, StyledCell(note), **overrides)
    if row_count > 1:
        sheet.worksheet.merge_range(first_row, index, last_row, index, "", cell_format)
    write_cell(sheet.worksheet, first_row, index, note, cell_format)
    sheet.row = last_row
    sheet.finish_row(estimate_line_count(note, sheet.widths[index]) - row_count + 1)


def _build_overrides(
    table: StyledTable, column: Column, is_last_row: bool, has_formula: bool
) -> dict[str, Any]:
    """Return the format properties in which a tableau cell differs from an ordinary body cell."""
    overrides: dict[str, Any] = {}
    if is_last_row:
        overrides["bottom_color"] = "#000000"
    elif column.role == "text":  # the input and the note apply to the whole tableau
        overrides["bottom"] = NO_BORDER
    if has_formula:
        overrides["num_format"] = "General" if column.role == "marker" else "0.000"
    return overrides


def _write_log_likelihood(
    sheet: SheetWriter, group: TableauGroup, builder: FormulaBuilder, terms_range: str, row: int
) -> None:
    """Write the sum of `terms_range` in `row`, and its fitted value in the row below."""
    tableaux, worksheet = group.block.tableaux, sheet.worksheet
    shown_inputs = tableaux.tableau_index[[rows[0] for rows in group.candidate_rows]]
    if tableaux.attested[shown_inputs].sum() == tableaux.attested.sum():
        label, fitted_label = "Log likelihood", "Fitted log likelihood"
        objective = xl_rowcol_to_cell(row, _CANDIDATE_COLUMN)
        weights = builder.weights_range.replace("$", "")
        hint = f"For Solver: maximize {objective} by changing {weights}."
    else:
        label, fitted_label = "Log likelihood (part)", "Fitted (part)"
        hint = "This sums over the inputs shown only, so it is not the model’s log likelihood."
    total_format = sheet.get_format("strong", num_format="0.000", align="right")
    write_cell(worksheet, row, _MARKER_COLUMN, label, sheet.get_format("strong", align="right"))
    fitted_label_format = sheet.get_format("note", align="right")
    write_cell(worksheet, row + 1, _MARKER_COLUMN, fitted_label, fitted_label_format)
    # Solver does not accept a merged cell as its objective.
    total = builder.log_likelihood
    worksheet.write_formula(row, _CANDIDATE_COLUMN, f"SUM({terms_range})", total_format, total)
    fitted_format = sheet.get_format("note", num_format="0.000")
    write_cell(worksheet, row + 1, _CANDIDATE_COLUMN, total, fitted_format)
    hint_format = sheet.get_format("note", align="left", indent=1)
    write_cell(worksheet, row, _CANDIDATE_COLUMN + 1, hint, hint_format)
