"""Parsing a pandas data frame into the fields of `Tableaux`."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from otio.arrays import Floats, compute_offsets, downcast_array, find_first_occurrences
from otio.covariates import CovariateValues, normalize_values
from otio.grids.cells import Cell, InvalidCell, format_cell
from otio.grids.grid import ColumnMap, Grid, ParsedRows, Row
from otio.tables.fields import TableauxFields

_OPTIONAL_COLUMNS = ("tableau", "overt", "tableau_weight")
_FIRST_DATA_ROW = 2
"""Rows are numbered as in a spreadsheet whose row 1 holds the column headings."""


def is_native_frame(frame: pd.DataFrame) -> bool:
    """Whether `frame` has the `attrs`, headings and column types of `Tableaux.to_frame`."""
    headings = list(frame.columns)
    if "abbreviations" not in frame.attrs or "frequency" not in headings or frame.empty:
        return False
    frequency_column = headings.index("frequency")
    optional = *_OPTIONAL_COLUMNS, *frame.attrs.get("covariates", ())
    required = [name for name in headings[:frequency_column] if name not in optional]
    if required != ["input", "candidate"]:
        return False
    if not frame.attrs["abbreviations"].keys() >= set(headings[frequency_column + 1 :]):
        return False
    numbers = _to_float_array(frame.iloc[:, frequency_column:])
    return numbers is not None and not np.isnan(numbers).any()


def parse_native_frame(
    frame: pd.DataFrame,
) -> tuple[TableauxFields, dict[str, CovariateValues]] | None:
    """Invert `Tableaux.to_frame`, keeping blank labels.

    Returns:
        The fields and the covariates; None if `frame` has any other layout.
    """
    if not is_native_frame(frame):
        return None
    headings = list(frame.columns)
    first_constraint = headings.index("frequency") + 1
    leading_columns = frame.iloc[:, :first_constraint]
    labels = {
        name: leading_columns[name].tolist()
        for name in ("input", "candidate", "overt")
        if name in leading_columns
    }
    if any(set(map(type, texts)) != {str} for texts in (headings, *labels.values())):
        return None

    covariates = {
        name: normalize_values(leading_columns[heading].tolist())
        for heading, name in frame.attrs.get("covariates", {}).items()
        if heading in leading_columns
    }
    key_columns = [labels["input"], *covariates.values()]
    if "tableau" in leading_columns:
        key_columns.append(leading_columns["tableau"].tolist())
    first_row_by_row = find_first_occurrences(zip(*key_columns, strict=True))
    if (np.diff(first_row_by_row) < 0).any():  # some tableau's rows are not contiguous
        return None
    first_rows, sizes = np.unique(first_row_by_row, return_counts=True)

    weights = None
    if "tableau_weight" in leading_columns:
        row_weights = leading_columns["tableau_weight"].to_numpy()
        if (row_weights != row_weights[first_row_by_row]).any():
            return None
        weights = row_weights[first_rows]
    fields = TableauxFields(
        constraints=headings[first_constraint:],
        inputs=[labels["input"][row] for row in first_rows.tolist()],
        candidates=labels["candidate"],
        offsets=compute_offsets(sizes),
        frequencies=leading_columns["frequency"].to_numpy(np.float64),
        violations=frame.iloc[:, first_constraint:].to_numpy(np.float64),
        overt=labels.get("overt"),
        weights=weights,
    )
    return fields, {
        name: normalize_values(values[row] for row in first_rows.tolist())
        for name, values in covariates.items()
    }


def _to_float_array(columns: pd.DataFrame) -> Floats | None:
    """Convert to float64, with NaN for missing values; None if non-numeric or infinite."""
    if any(dtype.kind not in "biuf" for dtype in columns.dtypes):
        return None
    values = columns.to_numpy(np.float64, na_value=np.nan)
    return None if np.isinf(values).any() else values


def _to_cell(value: Any) -> Cell:
    value = value.item() if isinstance(value, np.generic) else value
    match value:
        case str():
            return value
        case _ if pd.isna(value) is True:  # for a list, isna returns an array
            return ""
        case int() | float():
            return value
        case _:
            return InvalidCell(str(value), f"{value!r} is neither text nor a number.")


class FrameGrid(Grid):
    """A data frame as a `Grid`. Named index levels become its first columns."""

    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__("data frame")
        levels = [name for name in frame.index.names if name is not None]
        self._frame = frame.reset_index(levels, allow_duplicates=True) if levels else frame

    def iter_all_rows(self) -> Iterator[Row]:
        headings = [str(heading) for heading in self._frame.columns]
        default_headings = [str(column) for column in range(len(headings))]
        if headings != default_headings:
            # pandas.read_csv calls a column with a blank heading "Unnamed: N".
            yield 1, ["" if heading.startswith("Unnamed: ") else heading for heading in headings]
        rows = self._frame.itertuples(index=False, name=None)
        for row_number, values in enumerate(rows, _FIRST_DATA_ROW):
            yield row_number, list(map(_to_cell, values))

    def iter_body_chunks(self, column_map: ColumnMap) -> Iterator[ParsedRows | Iterable[Row]]:
        """Yield the body as arrays if its numeric columns allow it, or else cell by cell."""
        frame, counts, violations = self._frame, None, None
        if len(frame) and column_map.last_header_row == 1 and column_map.width == frame.shape[1]:
            counts = _to_float_array(frame.iloc[:, list(column_map.count_columns)])
            violations = _to_float_array(frame.iloc[:, list(column_map.violation_columns)])
        if counts is None or violations is None:
            yield self.iter_rows(column_map.last_header_row)
            return
        labels = {
            column: [format_cell(_to_cell(value)) for value in frame.iloc[:, column].tolist()]
            for column in column_map.label_columns
        }
        yield ParsedRows(
            np.arange(len(frame)) + _FIRST_DATA_ROW,
            labels,
            dict(zip(column_map.count_columns, counts.T, strict=True)),
            downcast_array(np.nan_to_num(violations)),
            ~np.isnan(violations).all(axis=1),
        )
