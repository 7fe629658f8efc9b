"""Scans of a workbook's XML for merged cells and hidden rows and columns."""

import re
lazy from xml.etree import ElementTree
lazy from zipfile import ZipFile

from otio.grids.cells import parse_column_letters
from otio.grids.grid import SheetFormatting

_MERGED_RANGE = re.compile(rb'mergeCell [^>]*?ref="([A-Z]{1,3})(\d{1,7}):')
_HIDDEN_ELEMENT = re.compile(rb'<(?:\w+:)?(row|col) [^>]*?hidden="(?:1|true)"[^>]*')
_NUMERIC_ATTRIBUTE = re.compile(rb' (r|min|max)="(\d{1,7})"')
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MAX_REPEATS = 16_384  # the blank rows after a table are one element with a large repeat count


def scan_xlsx_formatting(xml: bytes) -> SheetFormatting:
    """Return the formatting in the XML of one .xlsx sheet."""
    merged_cells = [
        (int(row), parse_column_letters(letters.decode()))
        for letters, row in _MERGED_RANGE.findall(xml, max(xml.rfind(b"sheetData>"), 0))
    ]
    hidden_rows: list[int] = []
    hidden_columns: list[int] = []
    if re.search(rb'hidden="[1t]', xml):
        for element in _HIDDEN_ELEMENT.finditer(xml):
            numbers = {key: int(value) for key, value in _NUMERIC_ATTRIBUTE.findall(element[0])}
            if element[1] == b"col":
                hidden_columns += range(numbers[b"min"] - 1, min(numbers[b"max"], _MAX_REPEATS))
            elif b"r" in numbers:
                hidden_rows.append(numbers[b"r"])
    return SheetFormatting(merged_cells, hidden_rows, hidden_columns)


def find_sheet_title(archive: ZipFile, member_name: str) -> str:
    """Return the title of the .xlsx sheet that is stored as `member_name`; "" if it has none."""
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    identifiers = {
        relationship.get("Id")
        for relationship in relationships
        if member_name.endswith(relationship.attrib["Target"].lstrip("/"))
    }
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        if any(key.endswith("}id") and value in identifiers for key, value in sheet.items()):
            return sheet.attrib["name"]
    return ""


def scan_ods_formatting(xml: bytes) -> dict[str, SheetFormatting]:
    """Return the formatting of the sheets in the content of an .ods file, by title."""
    if b"covered-table-cell" not in xml and b"table:visibility=" not in xml:
        return {}
    formatting_by_title = {}
    for table in ElementTree.fromstring(xml).iter(f"{_ODS_TABLE}table"):
        rows = _number_elements(list(table.iter(f"{_ODS_TABLE}table-row")), "rows", 1)
        columns = _number_elements(list(table.iter(f"{_ODS_TABLE}table-column")), "columns", 0)
        merged_cells = [
            (row_numbers[0], indices[0])
            for row_numbers, row in rows
            for indices, cell in _number_elements(list(row), "columns", 0)
            if any(key.endswith("-spanned") and value != "1" for key, value in cell.items())
        ]
        title = table.get(f"{_ODS_TABLE}name", "")
        formatting_by_title[title] = SheetFormatting(
            merged_cells, _list_hidden(rows), _list_hidden(columns)
        )
    return formatting_by_title


def _number_elements(
    elements: list[ElementTree.Element], axis: str, start: int
) -> list[tuple[range, ElementTree.Element]]:
    """Pair each run-length encoded element with the positions that it covers along `axis`."""
    numbered = []
    for element in elements:
        end = start + int(element.get(f"{_ODS_TABLE}number-{axis}-repeated", 1))
        numbered.append((range(start, end), element))
        start = end
    return numbered


def _list_hidden(elements: list[tuple[range, ElementTree.Element]]) -> list[int]:
    return [
        position
        for positions, element in elements
        if element.get(f"{_ODS_TABLE}visibility") in ("collapse", "filter")
        for position in positions[:_MAX_REPEATS]
    ]
