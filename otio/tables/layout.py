"""Describing how a table was read: its header rows, its columns' roles and what was skipped."""

from collections.abc import Sequence

from otio.constraints import infer_classes, parse_class
from otio.errors import Problem, SkippedCells
from otio.grids.grid import Grid
from otio.source import Layout
from otio.tables.headings import Header, get_cell
from otio.tables.printed import PrintedGrid
from otio.text import format_list

_PUBLIC_ROLES = {"weight": "tableau weight", "lexeme": "skipped"}


def read_classes(header: Header) -> list[bool] | None:
    """Return each constraint's faithfulness, if a row declares it. Names decide under blanks."""
    if header.class_row is None:
        return None
    cells = [get_cell(header.class_row[1], column) for column in header.constraint_columns]
    return [
        bool(parse_class(cell)) if cell else inferred
        for inferred, cell in zip(infer_classes(header.names), cells, strict=True)
    ]


def build_layout(grid: Grid, header: Header, problems: Sequence[Problem]) -> Layout:
    """Describe `header`, and the `problems` that report skipped cells."""
    roles = {column: "skipped" for column, cell in enumerate(header.name_rows[0][1]) if cell}
    roles |= dict.fromkeys(header.constraint_columns, "constraint")
    roles |= {column: _PUBLIC_ROLES.get(role, role) for role, column in header.roles.items()}
    if "hidden" in header.roles:
        roles |= {header.roles["candidate"]: "overt", header.roles["hidden"]: "candidate"}
    header_rows = {row[0] for row in (*header.name_rows, header.class_row) if row}
    if isinstance(grid, PrintedGrid):
        header_rows.update(grid.header_rows)
        if not grid.has_frequency_column:
            del roles[header.roles["frequency"]]
    return Layout(
        tuple(sorted(header_rows)),
        tuple((grid.get_column_letter(column), roles[column]) for column in sorted(roles)),
        tuple(problem for problem in problems if isinstance(problem, SkippedCells)),
    )


def summarize_skipped_cells(problems: Sequence[Problem]) -> list[Problem]:
    """Merge the reports of cells that are skipped for the same reason into the first of them."""
    groups: dict[object, list[Problem]] = {}
    for problem in problems:
        key = problem.message if isinstance(problem, SkippedCells) else problem
        groups.setdefault(key, []).append(problem)
    summaries = []
    for first, *others in groups.values():
        locations = [other.where.rpartition(", ")[2] for other in others if other != first]
        suffix = f" Likewise {format_list(locations)}." if locations else ""
        summaries.append(first._replace(message=first.message + suffix))
    return summaries
