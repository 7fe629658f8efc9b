"""The unstyled sheets that hold all rows of a truncated block."""

from itertools import chain, islice

from otio.documents.layout import OverflowTable, TruncationNotice
from otio.documents.writers.excel.sheet import SheetWriter
from otio.grids.workbook_reader import TABLEAUX_SHEET_NAME
from otio.grids.workbook_writer import MAX_ROWS, add_sheet, write_table


def write_truncation_notice(sheet: SheetWriter, notice: TruncationNotice) -> None:
    """Write the message of `notice`, and add the sheets for its overflow table."""
    message = notice.message
    if notice.overflow:
        sheet_names = _write_overflow_sheets(sheet, notice.overflow)
        noun = "sheets" if len(sheet_names) > 1 else "sheet"
        quoted_names = ", ".join(f"‘{name}’" for name in sheet_names)
        message += f" All {notice.overflow.noun} are in the {noun} {quoted_names}."
    sheet.write_paragraph(message, "warning")


def _write_overflow_sheets(sheet: SheetWriter, overflow: OverflowTable) -> list[str]:
    """Write all rows of `overflow` on as many new sheets as needed, and return their names."""
    base_name = f"{sheet.worksheet.name[:15]} {overflow.noun}"
    sheet_names = []
    rows = iter(overflow.iter_rows())
    for first_row in rows:  # each iteration consumes one sheet's worth of `rows`
        worksheet = add_sheet(sheet.workbook, base_name, [TABLEAUX_SHEET_NAME])
        sheet_rows = chain([overflow.header, first_row], islice(rows, MAX_ROWS - 2))
        write_table(sheet.workbook, worksheet, sheet_rows)
        sheet_names.append(worksheet.name)
    return sheet_names
