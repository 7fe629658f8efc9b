"""OTSoft's custom learning schedules for online learners."""

from typing import NamedTuple

from otio.errors import InputError, emit_file_warnings
from otio.files import PathLike
from otio.grids.cells import is_number
from otio.grids.input_file import InputFile
from otio.side_files.table import SideTable
from otio.tables.headings import NumberedRow

# The keywords in the heading of each field of `Stage`.
_FIELD_KEYWORDS = (
    {"trial"},
    {"plast", "mark"},
    {"plast", "faith"},
    {"noise", "mark"},
    {"noise", "faith"},
)
_ALL_KEYWORDS = {"stage"}.union(*_FIELD_KEYWORDS)
_REQUIRED_FIELD_COUNT = 3


class Stage(NamedTuple):
    """One stage of online learning. The noise is None if it is unspecified or does not apply."""

    trials: int
    markedness_plasticity: float
    faithfulness_plasticity: float
    markedness_noise: float | None = None
    faithfulness_noise: float | None = None


def read_schedule(
    path: PathLike, *, sheet: str | int | None = None, encoding: str | None = None
) -> tuple[Stage, ...]:
    """Read a learning schedule with one row per stage.

    Args:
        path: The file. Its columns are Trials, PlastMark, PlastFaith and, optionally, NoiseMark
            and NoiseFaith: in this order, or in any order under these headings.
        sheet: A workbook's sheet, by title or 1-based number.
        encoding: The text encoding. By default, it is detected.

    Example:
        >>> import otio, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "schedule.csv")
        ...     _ = path.write_text("Trials,PlastMark,PlastFaith\\n500,2,1\\n")
        ...     (stage,) = otio.read_schedule(path)
        >>> stage.trials, stage.markedness_plasticity
        (500, 2.0)
    """
    table = SideTable(InputFile(path, encoding), sheet)
    # The second cell is ignored, so that a title such as "Schedule | 1" is not read as a stage.
    numeric_rows = {
        row_number: cells
        for row_number, cells in table.rows
        if any(map(is_number, cells[:1] + cells[2:]))
    }
    last_loaded_row, _ = table.rows[-1]
    if not numeric_rows or next(table.grid.iter_rows(after=last_loaded_row), None):
        message = "A schedule has 1 to 10,000 rows of trials, two plasticities and two noises."
        raise InputError(message, table.grid.format_location())
    first_stage_row = min(numeric_rows)
    header_rows = [cells for row_number, cells in table.rows if row_number < first_stage_row]
    headings = header_rows[-1] if header_rows else []
    columns = _find_stage_columns(headings, max(map(len, numeric_rows.values())))
    if columns is None:
        message = "Head the columns Trials, PlastMark, PlastFaith, NoiseMark and NoiseFaith."
        raise InputError(message, table.grid.format_location(first_stage_row))
    stages = []
    for row_number, cells in table.rows[len(header_rows) :]:
        if len(cells) == 1 and row_number not in numeric_rows:
            table.warn_of_skipped_row(row_number, "holds no stage")
        else:
            stages.append(_parse_stage(table, (row_number, cells), columns))
    table.raise_for_errors()
    emit_file_warnings(table.problems)
    return tuple(stages)


def _parse_stage(table: SideTable, row: NumberedRow, columns: list[int]) -> Stage:
    row_number, _ = row
    trials, *parameters = [table.parse_number(row, column) for column in columns]
    if trials < 1 or trials % 1:
        message = "The number of trials must be a whole number above 0."
        table.add_error(row_number, columns[0], message)
    for column, value in zip(columns[1:], parameters, strict=True):
        if value < 0:
            table.add_error(row_number, column, "Plasticity and noise cannot be negative.")
    return Stage(int(trials), *parameters)


def _find_stage_columns(headings: list[str], width: int) -> list[int] | None:
    """Return the column of each field of `Stage`, or None if the layout is not recognized.

    Columns are found by heading. Failing that, they are taken by position, as in OTSoft, provided
    that no heading contradicts its position.
    """
    keyword_sets = [
        {keyword for keyword in _ALL_KEYWORDS if keyword in heading.lower()} for heading in headings
    ]
    has_noise = any("noise" in keywords for keywords in keyword_sets)
    fields = _FIELD_KEYWORDS if has_noise else _FIELD_KEYWORDS[:_REQUIRED_FIELD_COUNT]
    if all(field in keyword_sets for field in fields):
        return [keyword_sets.index(field) for field in fields]
    headings_fit_positions = all(
        keywords <= field for keywords, field in zip(keyword_sets, _FIELD_KEYWORDS, strict=False)
    )
    if headings_fit_positions and width in (_REQUIRED_FIELD_COUNT, len(_FIELD_KEYWORDS)):
        return list(range(width))
    return None
