"""Reading and writing delimited text (TSV and CSV).

Small files are split line by line. Large files are split into chunks, and each chunk that has
only regular rows goes to the bulk parser in `arrow_parser`.

A double quote is also X-SAMPA's stress mark, so it counts as quoting only if it is well formed.
In tab-delimited text, quotes never enclose a tab or a line break.
"""

import csv
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
lazy import resource
lazy from concurrent.futures import ThreadPoolExecutor

from otio.grids.cells import (
    Cell,
    CellRange,
    InvalidCell,
    format_cell,
    is_violation_count,
    unquote_cell,
)
from otio.grids.grid import HEAD_ROW_COUNT, ColumnMap, Grid, ParsedRows, Row
from otio.limits import MAX_CANDIDATES, MAX_CELLS, check_size
lazy from otio.grids.arrow_parser import parse_with_arrow

type Rows = Iterable[Sequence[str | int | float]]

ARROW_MIN_CHARACTERS = 300_000  # below this, importing Arrow costs more time than it saves
CHUNK_CHARACTERS = 1_000_000
_MAX_THREADS = 4  # more would wait for the GIL
_DELIMITER_SAMPLE_CHARACTERS = 200_000
_MAX_RECORD_LINES = 20
_MIN_TABLE_COLUMNS = 4  # input, candidate, frequency and one constraint
_DELIMITERS = "\t;,|"

_LINE = re.compile(r"[^\n]+\n?|\n")
_LINE_OR_EMPTY_LINES = re.compile(r"[^\n]+\n?|\n+")
_UNCLOSED_QUOTE = re.compile(r'(?:^|\t)"[^"\t]*\n')
_QUOTE_CONTINUATION = re.compile(r'[^"\t]{0,500}"(?:[\t\n]|\Z)')
_SPACE_DELIMITED_CELL = re.compile(r'"[^"\n]*"(?!\S)|\S+')
# By delimiter: a cell that is quoted from start to end, with no quote or line break inside.
_SIMPLE_QUOTED_CELL = {
    delimiter: re.compile(rf'"(?<![^{delimiter}\n]")[^"\n]*"(?![^{delimiter}\n])')
    for delimiter in _DELIMITERS
}
_MULTILINE_CELL_ERROR = (
    "This quoted cell continues in the next line. Remove its line break, or save as .xlsx."
)


class TextGrid(Grid):
    """A grid over delimited text with LF line endings. The delimiter is detected."""

    def __init__(self, text: str, name: str, cell_range: CellRange | None = None) -> None:
        super().__init__(name, "", cell_range)
        self.text = text
        self.delimiter = detect_delimiter(text)
        first_rows = islice(self.iter_all_rows(), HEAD_ROW_COUNT)
        is_too_narrow = all(len(cells) < _MIN_TABLE_COLUMNS for _, cells in first_rows)
        if is_too_narrow and (tab_delimited := _convert_spaces_to_tabs(text)):
            self.text, self.delimiter = tab_delimited, "\t"
        self.default_decimal_mark = "," if self.delimiter == ";" else "."

    def iter_all_rows(self) -> Iterator[Row]:
        return _iter_rows(self.text, self.delimiter)

    def find_rows_containing(self, text: str) -> list[int]:
        return super().find_rows_containing(text) if text in self.text else []

    def iter_body_chunks(self, column_map: ColumnMap) -> Iterator[ParsedRows | Iterable[Row]]:
        text, delimiter = self.text, self.delimiter
        row_number = column_map.last_header_row  # of the last row that was consumed
        if len(text) < ARROW_MIN_CHARACTERS or self.cell_range != CellRange():
            yield self.iter_rows(row_number)
            return
        start = max((line.end() for line in islice(_LINE.finditer(text), row_number)), default=0)
        self._check_line_count(start, len(column_map.violation_columns))
        parse_chunk = partial(self._parse_chunk, column_map=column_map)
        for span, parsed in _map_in_threads(parse_chunk, _list_chunk_spans(text, start)):
            if parsed is not None:
                yield parsed.shift_row_numbers(row_number)
                row_number += len(parsed.row_numbers)
                continue
            chunk = text[span]
            if _may_have_multiline_cells(chunk, delimiter):
                yield self.iter_rows(row_number)  # a cell may continue into the next chunk
                return
            rows = _iter_rows(chunk, delimiter, row_number)
            yield ((number, cells) for number, cells in rows if any(cells))
            row_number += chunk.count("\n")

    def _parse_chunk(self, span: slice, column_map: ColumnMap) -> tuple[slice, ParsedRows | None]:
        """Return `span` and its rows, numbered from 1; None if the bulk parser cannot read them."""
        chunk, delimiter = self.text[span], self.delimiter
        if _may_have_multiline_cells(chunk, delimiter):
            return span, None
        quoted = delimiter != "\t" and '"' in chunk
        width = _count_first_line_cells(chunk, delimiter)
        decimal_mark = self.default_decimal_mark
        return span, parse_with_arrow(chunk, delimiter, quoted, decimal_mark, width, column_map)

    def _check_line_count(self, body_start: int, constraint_count: int) -> None:
        """Reject a file with too many non-blank lines before any time is spent parsing it."""
        text = self.text
        max_rows = min(MAX_CANDIDATES, MAX_CELLS // constraint_count)
        if len(text) <= 3 * max_rows or 2 * _estimate_max_line_count(text) < max_rows:
            return  # counting exactly would slow down ordinary files
        if text.count("\n", body_start) >= max_rows:
            non_blank_lines = re.compile(rf"[^\s{self.delimiter}][^\n]*").finditer(text, body_start)
            row_count = sum(1 for _ in islice(non_blank_lines, max_rows + 1))
            check_size(row_count, constraint_count, self.name)


def _list_chunk_spans(text: str, start: int) -> list[slice]:
    """Divide `text[start:]` into runs of whole lines, of about `CHUNK_CHARACTERS` each."""
    spans = []
    while start < len(text):
        end = text.find("\n", start + CHUNK_CHARACTERS) + 1 or len(text)
        spans.append(slice(start, end))
        start = end
    return spans


def _map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Yield the results in order, computing a few ahead. Arrow releases the GIL while it parses."""
    thread_count = min(os.process_cpu_count() or 1, len(items) // 2, _MAX_THREADS)
    yield from map(function, items[:1])  # imports Arrow before any thread starts
    result_count = 1
    if thread_count > 1 and not _is_address_space_limited():
        # If a thread cannot start, which raises RuntimeError, the rest runs in this thread.
        with suppress(RuntimeError), ThreadPoolExecutor(thread_count) as executor:
            for result in executor.map(function, items[1:], buffersize=2 * thread_count):
                yield result
                result_count += 1
    yield from map(function, items[result_count:])


def _is_address_space_limited() -> bool:
    """Whether `ulimit -v` applies. Each thread reserves 72 MB, and Arrow aborts if none is left."""
    if sys.platform != "linux":
        return False
    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY


def detect_delimiter(text: str) -> str:
    """Return the delimiter that yields the most numeric or blank cells, then the most rows."""
    sample = text[:_DELIMITER_SAMPLE_CHARACTERS].lstrip("\n")

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        if delimiter not in sample:
            return 0, 0
        first_rows = islice(_iter_rows(sample, delimiter), HEAD_ROW_COUNT)
        rows = [cells for _, cells in first_rows if len(cells) > 1]
        is_numeric = cache(is_violation_count)
        return sum(is_numeric(str(cell)) for row in rows for cell in row), len(rows)

    return max(_DELIMITERS, key=score_delimiter)


def _iter_rows(text: str, delimiter: str, row_number: int = 0) -> Iterator[Row]:
    """Split `text` into rows, numbered by line from `row_number + 1`. Skip empty lines."""
    lines = _LINE_OR_EMPTY_LINES.finditer(text)
    for match in lines:
        line = match[0]
        if line[0] == "\n":
            row_number += len(line)
            continue
        row_number += 1
        has_quote = '"' in line
        if has_quote and delimiter != "\t":
            record = _parse_csv_record(text, match.start(), delimiter)
            if record is not None:
                record_cells, line_count = record
                yield row_number, record_cells
                last_line_number = row_number + line_count - 1
                while row_number < last_line_number:  # skip the record's other lines
                    row_number += next(lines)[0].count("\n") or 1
                continue
        texts = line.rstrip("\n").split(delimiter)
        if not has_quote:
            yield row_number, texts
            continue
        cells: list[Cell] = [unquote_cell(cell) for cell in texts]
        if _UNCLOSED_QUOTE.search(line) and _QUOTE_CONTINUATION.match(text, match.end()):
            cells[-1] = InvalidCell(str(cells[-1]), _MULTILINE_CELL_ERROR)
        yield row_number, cells


def _parse_csv_record(text: str, start: int, delimiter: str) -> tuple[list[str], int] | None:
    """Return the cells and line count of the record at `start`; None if its quoting is invalid."""
    lines = (match[0] for match in islice(_LINE.finditer(text, start), _MAX_RECORD_LINES))
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    if reader.line_num > 1 and any("\n" in cell and cell.count(delimiter) > 1 for cell in cells):
        return None  # these "quotes" are X-SAMPA stress marks in two different rows
    return cells, reader.line_num


def _convert_spaces_to_tabs(text: str) -> str | None:
    """Convert a whitespace-separated table, as R's `read.table` accepts, to tab-delimited text.

    Returns None unless all body rows have as many cells as the header, or all have one more (R's
    row names). Otherwise a cell may be blank, and its column cannot be determined.
    """
    rows = [_SPACE_DELIMITED_CELL.findall(line) for line in text.split("\n")]
    header, *body = [row for row in rows if row] or [[]]
    extra_cell_counts = {len(row) - len(header) for row in body}
    if len(header) < _MIN_TABLE_COLUMNS or extra_cell_counts not in ({0}, {1}):
        return None
    if not all(is_violation_count(cell) for cell in {row[-2] for row in body}):
        return None
    return "\n".join(map("\t".join, rows))


def _may_have_multiline_cells(text: str, delimiter: str) -> bool:
    """Return whether CSV text has a quote other than those around a simple quoted cell."""
    if delimiter == "\t" or '"' not in text:
        return False
    return text.count('"') != 2 * len(_SIMPLE_QUOTED_CELL[delimiter].findall(text))


def _count_first_line_cells(text: str, delimiter: str) -> int:
    first_line = text[: text.find("\n") + 1 or len(text)]
    _, cells = next(_iter_rows(first_line, delimiter), (0, ()))
    return len(cells)


def _estimate_max_line_count(text: str) -> float:
    """Extrapolate the line count from the densest of about 64 evenly spaced samples."""
    sample_size = 1000
    starts = range(0, len(text), max(len(text) // 64, sample_size))
    max_newlines = max(text.count("\n", start, start + sample_size) for start in starts)
    return (max_newlines + 1) * len(text) / sample_size


def format_delimited(rows: Rows, delimiter: str) -> str:
    """Format rows with CRLF line endings. Labels must contain no tab or line break."""
    if delimiter != "\t":
        format_value = _FormatCache(format_cell).__getitem__
        stream = io.StringIO(newline="")
        csv.writer(stream, delimiter=delimiter).writerows(map(format_value, row) for row in rows)
        return stream.getvalue()
    format_value = _FormatCache(_format_tsv_cell).__getitem__
    lines = []
    for row in rows:
        line = "\t".join(map(format_value, row))
        # Without a trailing tab, a quote in the last cell would be read as an unclosed quote.
        lines.append(f"{line}\t\r\n" if '"' in line[line.rfind("\t") :] else f"{line}\r\n")
    return "".join(lines)


def _format_tsv_cell(cell: Cell) -> str:
    """Quote only text that reading would unquote, because OTSoft keeps all quotes literally."""
    text = format_cell(cell)
    if unquote_cell(text) == text:
        return text
    return '"' + text.replace('"', '""') + '"'


class _FormatCache(dict[Cell, str]):
    """Formats each distinct cell once. A lookup is faster than a call through `functools.cache`."""

    def __init__(self, format_value: Callable[[Cell], str]) -> None:
        self._format_value = format_value

    def __missing__(self, cell: Cell) -> str:
        text = self[cell] = self._format_value(cell)
        return text
