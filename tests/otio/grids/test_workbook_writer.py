"""A large table, which is streamed, has the same cells as one that is written in memory."""

import errno
from io import BytesIO

import pytest
from openpyxl import load_workbook
from xlsxwriter import Workbook

from otio import InputError
from otio.grids import workbook_inspection, workbook_writer
from otio.grids.workbook_reader import read_sheets
from otio.grids.workbook_writer import render_xlsx

LABELS = ["=1+1", "007", "_x0041_", "a<b&c>", "<r>x</r>", "ʔa\nb", '"q"', "https://a.example", "𝔞"]
NUMBERS = [1, -3, 0, 0.25, 1e-20, 10**15, 300, 1 / 8, 2]
ROWS = [
    ["", "", "", "Max", "Dep"],
    ["", "", "", "M", "D"],
    *([label, label, 1.0, "", number] for label, number in zip(LABELS, NUMBERS, strict=True)),
]


@pytest.fixture
def streaming(monkeypatch):
    monkeypatch.setattr(workbook_writer, "_MIN_STREAMED_ROWS", 3)


def list_formatted_cells(content):
    sheet = load_workbook(BytesIO(content)).active
    cells = [cell for row in sheet.iter_rows() for cell in row]
    return sheet.freeze_panes, [(c.value, c.data_type, c.number_format, c.font.b) for c in cells]


@pytest.mark.parametrize("uses_openpyxl", [False, True])
def test_render_xlsx_streamed_keeps_exact_values(streaming, monkeypatch, uses_openpyxl):
    monkeypatch.setattr(workbook_inspection, "is_sparse_sheet", lambda xml: uses_openpyxl)
    (sheet,) = read_sheets(render_xlsx(ROWS), "file", None)
    assert [cells for _, cells in sheet.iter_rows()] == ROWS


def test_render_xlsx_streamed_keeps_formats(request):
    rows = [row for row in ROWS if "_x" not in row[0]]  # openpyxl does not unescape inline text
    expected = list_formatted_cells(render_xlsx(rows))
    request.getfixturevalue("streaming")
    assert list_formatted_cells(render_xlsx(rows)) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [(["a\udcff"], "no character"), (["a" * 40_000], "32,767"), ([1] * 16_385, "16,384 columns")],
)
def test_render_xlsx_streamed_rejects_invalid_row(streaming, row, message):
    with pytest.raises(InputError, match=message):
        render_xlsx([*ROWS * 50, row, ROWS[-1]])


def test_render_xlsx_full_disk_raises_os_error(streaming, monkeypatch):
    def raise_disk_full(book):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Workbook, "_store_workbook", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        render_xlsx(ROWS)
