"""The parser that all side files share: a small table whose labels are constraint names."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from otio.errors import InputError, Problem
from otio.grids.cells import (
    UNREADABLE,
    InvalidCell,
    NumberParser,
    find_ambiguous_numbers,
    is_number,
)
from otio.grids.grid import MAX_CELL_ERRORS, Grid
from otio.grids.input_file import InputFile
from otio.limits import MAX_CONSTRAINTS
from otio.spreadsheet_labels import unescape_formula
from otio.tableaux import Tableaux
from otio.tables.headings import NumberedRow, get_cell

MAX_SEARCHED_ROWS = 100
"""A table must start within this many non-blank rows."""


class NameResolver:
    """Resolves labels to the full constraint names of `tableaux`.

    As a fallback, all whitespace in a name, including line breaks, matches a single space, and the
    apostrophe that `escape_formula` adds is ignored.
    """

    def __init__(self, tableaux: Tableaux) -> None:
        self.tableaux = tableaux
        self._name_by_collapsed = {" ".join(name.split()): name for name in tableaux.constraints}
        self._cache: dict[str, str | InputError] = {}

    def _look_up_label(self, label: str) -> str | InputError:
        if label not in self._cache:
            try:
                self._cache[label] = self.tableaux.constraints[self.tableaux.find_column(label)]
            except InputError as error:
                self._cache[label] = self._name_by_collapsed.get(" ".join(label.split()), error)
                if self._cache[label] is error and (unescaped := unescape_formula(label)) != label:
                    self._cache[label] = self._look_up_label(unescaped)
        return self._cache[label]

    def find_name(self, label: str) -> str | None:
        """Return the full name, or None unless `label` matches exactly one constraint."""
        name = self._look_up_label(label) if label else None
        return name if isinstance(name, str) else None

    def resolve_labels(
        self, labels: Iterable[tuple[str, str]], problems: list[Problem]
    ) -> list[str]:
        """Return the full name for each (label, location), or the label itself if it is unknown.

        An error is appended to `problems` for each blank, unknown or repeated label.
        """
        first_location: dict[str, str] = {}
        names = []
        for label, location in labels:
            result = self._look_up_label(label) if len(problems) < MAX_CELL_ERRORS else label
            if not label:
                problems.append(Problem("error", location, "A constraint's name belongs here."))
            elif isinstance(result, InputError):
                problems.append(Problem("error", location, result.reason))
            elif result in first_location:
                message = f"{result} is listed twice, also in {first_location[result]}. Remove one."
                problems.append(Problem("error", location, message))
            name = label if isinstance(result, InputError) else result
            names.append(name)
            first_location.setdefault(name, location)
        return names

    def resolve_all(self, labels: Iterable[str], location: str) -> list[str]:
        """Return the full names, or raise `InputError` for all unknown and repeated labels."""
        problems: list[Problem] = []
        names = self.resolve_labels(((label, location) for label in labels), problems)
        if problems:
            raise InputError(problems)
        return names


class ConstraintRows(NamedTuple):
    """A table with one row per constraint. `headings` is empty if it has no header."""

    name_column: int
    headings: list[str]
    row_by_name: dict[str, NumberedRow]

    @property
    def width(self) -> int:
        """The number of cells in the longest row."""
        return max(len(cells) for _, cells in self.row_by_name.values())


class SideTable:
    """The rows of a side file as text, and the problems collected while they are parsed.

    Args:
        file: The side file.
        sheet: A sheet's title or 1-based number.
        resolver: If `sheet` is None, select the sheet whose first column names a constraint.
    """

    def __init__(
        self, file: InputFile, sheet: str | int | None, resolver: NameResolver | None = None
    ) -> None:
        def has_constraint_names(grid: Grid) -> bool:
            return resolver is None or any(resolver.find_name(cells[0]) for _, cells in grid.head)

        # The command line's sheet option applies to the tableaux, so it cannot be suggested.
        hint = "Save the one that you mean as a file of its own."
        self.grid = grid = file.select_grid(sheet, predicate=has_constraint_names, hint=hint)
        self.rows: list[NumberedRow] = list(islice(grid.iter_text_rows(), 2 * MAX_CONSTRAINTS + 1))
        self.problems = list(file.notes)
        if not self.rows:
            raise InputError("The file is empty.", grid.format_location())
        first_pass = NumberParser("number")
        self._invalid_cells = {}
        for row_number, cells in islice(grid.iter_rows(), len(self.rows)):
            for column, cell in enumerate(cells):
                if isinstance(cell, InvalidCell):
                    self._invalid_cells[row_number, column] = cell
                else:
                    first_pass[cell]  # records the cell's decimal mark
        ambiguous = find_ambiguous_numbers(
            first_pass, default_decimal_mark=grid.default_decimal_mark
        )
        self._parser = NumberParser("number", ambiguous)

    def add_error(self, row_number: int, column: int | None, message: str) -> None:
        location = self.grid.format_location(row_number, column)
        self.problems.append(Problem("error", location, message))

    def warn_of_skipped_row(self, row_number: int, reason: str = "names no constraint") -> None:
        location = self.grid.format_location(row_number)
        self.problems.append(Problem("warning", location, f"This row {reason}, and is skipped."))

    def raise_for_errors(self) -> None:
        """Raise `InputError` with all problems if any of them is an error."""
        if any(problem.severity == "error" for problem in self.problems):
            raise InputError(self.problems)

    def parse_number(self, row: NumberedRow, column: int) -> float:
        """Return a cell's number. If it has none, record an error and return the placeholder 1."""
        row_number, cells = row
        cell = self._invalid_cells.get((row_number, column), get_cell(cells, column))
        if cell and self._parser[cell] != UNREADABLE:
            return self._parser[cell]
        message = self._parser.format_error(cell) if cell else "A number is missing."
        self.add_error(row_number, column, message)
        return 1.0

    def find_constraint_rows(self, resolver: NameResolver) -> ConstraintRows | None:
        """Find a table with constraint names in one of the first three columns, then numbers."""
        for _, cells in self.rows[:MAX_SEARCHED_ROWS]:
            for column, cell in enumerate(cells[:3]):
                if resolver.find_name(cell) and any(map(is_number, cells[column + 1 :])):
                    return self._collect_constraint_rows(resolver, column)
        return None

    def _collect_constraint_rows(self, resolver: NameResolver, name_column: int) -> ConstraintRows:
        headings: list[str] = []
        body: list[NumberedRow] = []
        for row_number, cells in self.rows:
            value_cells = cells[name_column + 1 :]
            if resolver.find_name(get_cell(cells, name_column)) or any(map(is_number, value_cells)):
                body.append((row_number, cells))
            elif body:
                self.warn_of_skipped_row(row_number)
            elif value_cells:
                headings = cells
        labels = [
            (get_cell(cells, name_column), self.grid.format_location(row_number, name_column))
            for row_number, cells in body
        ]
        names = resolver.resolve_labels(labels, self.problems)
        return ConstraintRows(name_column, headings, dict(zip(names, body, strict=True)))
