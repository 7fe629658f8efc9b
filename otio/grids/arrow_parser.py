"""The bulk parser for large delimited files, based on Apache Arrow's CSV reader."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from otio.arrays import Bools, Floats, Violations, downcast_array
from otio.grids.cells import UNREADABLE, NumberParser, format_cell, is_percentage, unquote_cell
from otio.grids.grid import ColumnMap, ParsedRows

_MEMORY_POOL = pa.system_memory_pool()  # the default pool reserves a gigabyte of address space
_VALIDITY_BUFFER, _VALUE_BUFFER, _STRING_BUFFER = 0, 1, 2  # indices into `pyarrow.Array.buffers()`


def parse_with_arrow(
    text: str,
    delimiter: str,
    quoted: bool,
    decimal_mark: str,
    width: int,
    column_map: ColumnMap,
    first_row: int = 1,
) -> ParsedRows | None:
    """Parse complete lines of delimited text in bulk.

    Args:
        text: The lines.
        delimiter: The character between cells.
        quoted: Whether double quotes enclose delimiters, as in CSV.
        decimal_mark: "." or ",".
        width: The number of cells that every line must have.
        column_map: How each column is parsed. Cells past the last mapped column must be blank.
        first_row: The row number of the first line.

    Returns:
        The rows, or None if they must be parsed cell by cell: because a line has another width,
        a violation cell is not a plain number, or a count is unreadable.
    """
    if width < column_map.width or text.startswith("\ufeff"):  # Arrow would drop the BOM
        return None
    data = text.encode(errors="surrogatepass")
    parse_options = csv.ParseOptions(
        delimiter=delimiter, quote_char='"' if quoted else False, ignore_empty_lines=False
    )
    # Arrow's integer parser accepts hexadecimal; its float parser does not.
    may_be_hexadecimal = any(letter in data and b"0" + letter in data for letter in (b"x", b"X"))
    for dtype in (np.float64,) if may_be_hexadecimal else (np.int8, np.float64):
        column_types = _build_column_types(column_map, width, dtype)
        if (columns := _read_columns(data, column_types, parse_options, decimal_mark)) is not None:
            break
    else:
        return None

    counts = _convert_counts({c: columns[c] for c in column_map.count_columns}, decimal_mark)
    if counts is None:
        return None
    violation_arrays = [columns[column] for column in column_map.violation_columns]
    violations, filled = _convert_violations(violation_arrays, dtype)
    if dtype is np.float64:
        if not np.isfinite(violations).all():
            return None
        violations = downcast_array(violations)
    has_literal_quotes = '"' in text and not quoted
    labels = {
        column: _convert_labels(columns[column], has_literal_quotes)
        for column in column_map.label_columns
    }
    row_numbers = np.arange(len(violations)) + first_row
    percentage_rows = {
        column: row_numbers[_find_percentages(columns[column])]
        for column in column_map.count_columns
        if "%" in text
    }
    return ParsedRows(row_numbers, labels, counts, violations, filled, percentage_rows)


def _convert_labels(array: Any, has_literal_quotes: bool) -> list[str]:
    """Return the stripped text of each cell. With `has_literal_quotes`, also unquote it."""
    labels: list[str] = array.to_pylist()
    if has_literal_quotes:
        return list(map(_unquote_and_strip, labels))
    # As int8, every byte of a whitespace character, in ASCII or not, is at most that of a space.
    content = np.frombuffer(array.buffers()[_STRING_BUFFER] or b"", np.int8)
    return labels if (content > ord(" ")).all() else list(map(str.strip, labels))


def _find_percentages(array: Any) -> Bools:
    """Mask the cells of a dictionary-encoded text column that hold a percentage."""
    is_match = np.fromiter(map(is_percentage, array.dictionary.to_pylist()), bool)
    return np.asarray(is_match[_view_buffer(array.indices, _VALUE_BUFFER, np.int32, len(array))])


def _build_column_types(
    column_map: ColumnMap, width: int, violation_dtype: type[np.generic]
) -> dict[str, Any]:
    """Return the Arrow type of each column. A column's name is its index."""
    types = [pa.string()] * column_map.width + [pa.null()] * (width - column_map.width)
    for column in column_map.count_columns:
        types[column] = pa.dictionary(pa.int32(), pa.string())
    for column in column_map.violation_columns:
        types[column] = pa.from_numpy_dtype(violation_dtype)
    return {str(column): arrow_type for column, arrow_type in enumerate(types)}


def _read_columns(
    data: bytes, column_types: dict[str, Any], parse_options: Any, decimal_mark: str
) -> list[Any] | None:
    """Return one contiguous Arrow array per column, or None if `data` does not fit the types."""
    block_size = max(2_000_000, 2000 * len(column_types))  # bytes; a chunk is one block
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(
                column_names=list(column_types), use_threads=False, block_size=block_size
            ),
            parse_options,
            csv.ConvertOptions(
                column_types=column_types, null_values=[""], decimal_point=decimal_mark
            ),
            _MEMORY_POOL,
        )
    except pa.ArrowInvalid:
        return None
    return list(table.combine_chunks(_MEMORY_POOL).to_batches()[0].columns)


def _convert_counts(arrays: dict[int, Any], decimal_mark: str) -> dict[int, Floats] | None:
    """Parse dictionary-encoded text columns. Return None for an unreadable or ambiguous cell."""
    parser = NumberParser("frequency")
    counts = {}
    for column, array in arrays.items():
        distinct_values = np.array([parser[cell] for cell in array.dictionary.to_pylist()], float)
        if UNREADABLE in distinct_values or parser.possible_decimal_marks - {decimal_mark}:
            return None
        indices = _view_buffer(array.indices, _VALUE_BUFFER, np.int32, len(array))
        counts[column] = distinct_values[indices]
    return counts


def _convert_violations(arrays: list[Any], dtype: type[np.generic]) -> tuple[Violations, Bools]:
    """Return rows x columns with 0 for null cells, and a mask of the rows with a non-null cell."""
    row_count = len(arrays[0])
    values = np.array([_view_buffer(array, _VALUE_BUFFER, dtype, row_count) for array in arrays])
    # A validity bitmap has a 0 bit for each null. Arrow omits it for a column without nulls.
    bitmap_size = (row_count + 7) // 8
    bitmaps = np.full((len(arrays), bitmap_size), 0xFF, np.uint8)
    for index, array in enumerate(arrays):
        if array.null_count:
            bitmaps[index] = _view_buffer(array, _VALIDITY_BUFFER, np.uint8, bitmap_size)
    values *= np.unpackbits(bitmaps, axis=1, count=row_count, bitorder="little").view(np.int8)
    filled = np.unpackbits(np.bitwise_or.reduce(bitmaps), count=row_count, bitorder="little")
    return np.ascontiguousarray(values.T), filled.view(bool)


def _view_buffer(array: Any, index: int, dtype: type[np.generic], count: int) -> NDArray[Any]:
    """View a buffer of an Arrow array without copying. `to_numpy` would import pandas."""
    return np.frombuffer(array.buffers()[index], dtype, count)


def _unquote_and_strip(cell: str) -> str:
    return format_cell(unquote_cell(cell))
