"""Gaussian priors on weights, converted from three programs' conventions to a single one."""

import math

from otio.errors import InputError, Problem, emit_file_warnings
from otio.files import PathLike
from otio.format_names import resolve_format_name
from otio.grids.input_file import InputFile
from otio.side_files.table import ConstraintRows, NameResolver, SideTable
from otio.tableaux import Tableaux
from otio.tables.headings import get_cell, match_heading
from otio.text import format_list

_GRAMMAR_TOOL = "maxent-grammar-tool"
PRIOR_KINDS = ("otsoft", _GRAMMAR_TOOL, "maxent.ot")

_MU_HEADING = r"mu|μ|µ|mean"
_SIGMA_HEADING = r"sigma|σ|sd"
_VARIANCE_HEADING = r"(sigma|σ)_?(\^?2|²|sq.*)|variance"
_COLUMNS_BY_KIND = {
    "otsoft": ("name", "initial value", "mu", "sigma"),
    _GRAMMAR_TOOL: ("name", "mu", "sigma²"),
    "maxent.ot": ("name", "mu", "sigma"),
}


def read_priors(
    path: PathLike,
    tableaux: Tableaux,
    kind: str | None = None,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> dict[str, tuple[float, float]]:
    """Read a Gaussian prior for each listed constraint.

    Args:
        path: The file, with one row per constraint.
        tableaux: Provides the names and abbreviations that the labels are matched to.
        kind: The program whose convention the file follows, one of `PRIOR_KINDS`. It is required
            unless the headings name mu and sigma. The MaxEnt Grammar Tool has negative weights,
            lists sigma², and omits the factor 1/2 from its penalty.
        sheet: A workbook's sheet, by title or 1-based number.
        encoding: The text encoding. By default, it is detected.

    Returns:
        (mu, sigma) by full name, for positive weights w and the penalty (w - mu)² / (2 sigma²).

    Example:
        >>> import otio, pathlib, tempfile
        >>> tableaux = otio.build(["pat"], lambda form: [form], {"NoCoda": "t$"})
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "priors.csv")
        ...     _ = path.write_text("NoCoda,-3,8")
        ...     otio.read_priors(path, tableaux, "maxent-grammar-tool")
        {'NoCoda': (3.0, 2.0)}
    """
    kind = resolve_format_name(kind, PRIOR_KINDS, "read priors from") if kind else None
    resolver = NameResolver(tableaux)
    table = SideTable(InputFile(path, encoding), sheet, resolver)
    location = table.grid.format_location()
    constraint_rows = table.find_constraint_rows(resolver)
    if constraint_rows is None:
        names = format_list(tableaux.constraints)
        message = f"No row has a constraint's name, mu and sigma. The constraints are {names}."
        raise InputError(message, location)
    mu_column, scale_column = _find_prior_columns(constraint_rows, kind, location)

    priors = {}
    for name, row in constraint_rows.row_by_name.items():
        mu, scale = table.parse_number(row, mu_column), table.parse_number(row, scale_column)
        if scale <= 0:
            row_number, cells = row
            message = f"Sigma must be above 0, and is {get_cell(cells, scale_column)}."
            table.add_error(row_number, scale_column, f"{message} For no prior, remove the row.")
        if kind == _GRAMMAR_TOOL:
            mu, scale = 0.0 - mu, math.sqrt(abs(scale) / 2)  # subtraction avoids -0.0
        priors[name] = mu, scale
    negative_names = [name for name, (mu, _) in priors.items() if mu < 0]
    if kind == _GRAMMAR_TOOL and negative_names:
        message = (
            "In the MaxEnt Grammar Tool a positive mu pulls a weight below 0, and so it does here "
            f"for {format_list(negative_names)}. For a positive weight, give a negative mu."
        )
        table.problems.append(Problem("warning", location, message))
    table.raise_for_errors()
    emit_file_warnings(table.problems)
    return priors


def _find_prior_columns(rows: ConstraintRows, kind: str | None, location: str) -> tuple[int, int]:
    """Return the columns of mu and of sigma (or sigma²): by heading, or else by position."""

    def find_columns(pattern: str) -> list[int]:
        return [column for column, text in enumerate(rows.headings) if match_heading(pattern, text)]

    mu_columns = find_columns(_MU_HEADING)
    sigma_columns = find_columns(_SIGMA_HEADING)
    variance_columns = find_columns(_VARIANCE_HEADING)
    if kind is None and not (mu_columns and sigma_columns):
        raise InputError(
            "A MaxEnt Grammar Tool constraint file (negative mu, sigma squared) and a maxent.ot "
            "bias file (positive mu, sigma) look alike. Say which kind of priors these are: "
            f"{', '.join(PRIOR_KINDS)}.",
            location,
        )
    if variance_columns and kind != _GRAMMAR_TOOL:
        heading = rows.headings[variance_columns[0]]
        expecting_program = kind or "a file with a sigma column"
        message = f"The heading '{heading}' is not sigma, which {expecting_program} takes."
        raise InputError(message, location)
    scale_columns = sigma_columns + variance_columns
    if mu_columns and scale_columns:
        return mu_columns[0], scale_columns[0]
    assert kind is not None
    expected, column_count = _COLUMNS_BY_KIND[kind], rows.width - rows.name_column
    if column_count != len(expected):
        raise InputError(
            f"Priors for {kind} have the columns {', '.join(expected)}; here are {column_count}.",
            location,
        )
    return rows.width - 2, rows.width - 1
