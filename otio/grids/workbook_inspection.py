"""Fast scans of a workbook's raw XML, for content that calamine cannot read correctly.

calamine returns a blank for a formula without a cached value, and allocates the bounding
rectangle of all cells, however few they are.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
lazy from zipfile import ZipFile

from otio.errors import InputError
from otio.grids.cells import format_column_letters, parse_column_letters
from otio.grids.grid import SheetFormatting
from otio.grids.workbook_formatting import (
    find_sheet_title,
    scan_ods_formatting,
    scan_xlsx_formatting,
)
from otio.limits import check_byte_count

_MAX_DENSE_CELLS = 20_000_000
_MAX_SHEET_COLUMNS = 16_384

# In .xlsx, a cell is <c r="A1" t="type"><f>formula</f><v>cached value</v></c>.
_FORMULA_WITHOUT_VALUE = re.compile(
    rb"<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)(?!\s*<(?:\w+:)?v>[^<])"
)
_ROW_NUMBER = re.compile(rb' r="[A-Z]*(\d{1,9})')

# In .ods, rows and cells are run-length encoded.
_ODS_TABLE_TAG = b"<table:table "
_ODS_ROW_TAG = b"<table:table-row"
_ODS_CELL_TAG = b"<table:table-cell"
_ODS_ROW_REPEATS = re.compile(rb'rows-repeated="(\d{1,9})"')
_ODS_CELL_REPEATS = re.compile(rb'columns-repeated="(\d{1,9})"')


def inspect_workbook(data: bytes, name: str) -> tuple[bool, dict[str, SheetFormatting]]:
    """Scan the zipped workbook `data`.

    Returns:
        Whether it must be streamed instead of read by calamine, and the formatting of the sheets
        that have any, by title.

    Raises:
        InputError: If the content is too large, or an .ods sheet would need streaming.
    """
    needs_streaming, formatting_by_title = False, {}
    with ZipFile(BytesIO(data)) as archive:
        check_byte_count(sum(member.file_size for member in archive.infolist()), name)
        for member_name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", member_name):
                xml = archive.read(member_name)
                needs_streaming = (
                    needs_streaming or is_sparse_sheet(xml) or has_uncached_formula(xml)
                )
                if any(formatting := scan_xlsx_formatting(xml)):
                    formatting_by_title[find_sheet_title(archive, member_name)] = formatting
            elif member_name == "content.xml":
                xml = archive.read(member_name)
                _check_ods_extent(xml, name)
                formatting_by_title = scan_ods_formatting(xml)
    return needs_streaming, formatting_by_title


def has_uncached_formula(xml: bytes) -> bool:
    """Return whether an .xlsx sheet has a formula without a cached value."""
    if b"<f" not in xml and b":f" not in xml:
        return False
    for formula in _FORMULA_WITHOUT_VALUE.finditer(xml):
        cell_tag = xml[xml.rfind(b"<", 0, formula.start()) : formula.start()]
        if b't="str"' not in cell_tag:  # with this type, the cached value is the empty string
            return True
    return False


def is_sparse_sheet(xml: bytes) -> bool:
    """Return whether the bounding rectangle of an .xlsx sheet's cells is too large to allocate.

    The cell addresses are scanned, because the dimensions that a sheet declares are unreliable.
    """
    last_cell_address = xml.rfind(b' r="', 0, xml.rfind(b"c>"))
    match = _ROW_NUMBER.match(xml, last_cell_address)
    height = int(match[1]) if match else 0
    if height <= 1000:  # within the limit at any width
        return False
    max_width = _compute_max_dense_cells(xml) // height
    # The pattern skips the columns whose letters are fewer than the limit's, or start earlier.
    limit = format_column_letters(max_width)
    same_length, longer = f"[{limit[0]}-Z][A-Z]{{{len(limit) - 1}}}", f"[A-Z]{{{len(limit) + 1},9}}"
    matches = re.findall(rf' r="({same_length}|{longer})\d'.encode(), xml)
    return any(parse_column_letters(letters.decode()) >= max_width for letters in set(matches))


def _compute_max_dense_cells(xml: bytes) -> int:
    """Return the cell limit, which grows with the XML so that large, full sheets pass."""
    return max(_MAX_DENSE_CELLS, len(xml) // 4)


def _check_ods_extent(xml: bytes, name: str) -> None:
    """Reject an .ods sheet with too large a bounding rectangle: no reader here streams .ods."""
    max_cells = _compute_max_dense_cells(xml)
    for table_span in _iter_element_spans(xml, _ODS_TABLE_TAG, 0, len(xml)):
        height = _count_ods_elements(xml, _ODS_ROW_TAG, _ODS_ROW_REPEATS, *table_span)
        if height * _MAX_SHEET_COLUMNS <= max_cells:
            continue
        width = max(
            _count_ods_elements(xml, _ODS_CELL_TAG, _ODS_CELL_REPEATS, *row_span)
            for row_span in _iter_element_spans(xml, _ODS_ROW_TAG, *table_span)
        )
        if height * width > max_cells:
            raise InputError(
                f"A sheet has cells as far as row {height:,} and column "
                f"{format_column_letters(width - 1)}. "
                "Delete the cells outside the table, or save the workbook as .xlsx.",
                name,
            )


def _iter_element_spans(xml: bytes, tag: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the byte range from each occurrence of `tag` to the next one, or to `end`."""
    return pairwise([*(match.start() for match in re.compile(tag).finditer(xml, start, end)), end])


def _count_ods_elements(
    xml: bytes, tag: bytes, repeats: re.Pattern[bytes], start: int, end: int
) -> int:
    """Count the rows or cells in `xml[start:end]` up to the last value, expanding repeats."""
    end = max(xml.rfind(b"office:value-type", start, end), start)
    extra_count = sum(int(count) - 1 for count in repeats.findall(xml, start, end))
    return xml.count(tag, start, end) + extra_count
