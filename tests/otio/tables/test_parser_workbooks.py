"""Tables in workbooks: sheet selection, cell addresses and invalid cells."""

import datetime
import subprocess

import openpyxl
import pytest

import otio
from support.cli_runner import run_in_process
from support.external import find_program
from support.table_files import (
    CLEAN_TABLEAUX,
    CLEAN_TEXT,
    list_error_locations,
)

ROWS = [line.split("\t") for line in CLEAN_TEXT.splitlines()]


@pytest.fixture
def write_workbook(tmp_path):
    def write_workbook(cells=None, **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in (sheets or {"Data": ROWS}).items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append([cell or None for cell in row])
        for address, value in (cells or {}).items():
            sheet[address] = value
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write_workbook


def test_read_selects_sheet(write_workbook):
    notes = [["My notes"], ["Collected", "2020"]]
    assert otio.read(write_workbook(Empty=[], Notes=notes, Data=ROWS)) == CLEAN_TABLEAUX
    with pytest.raises(otio.InputError, match="Pick one with sheet="):
        otio.read(write_workbook(Other=ROWS[:4], Tableaux=ROWS))
    two_sheets = write_workbook(One=ROWS[:4], Two=ROWS)
    with pytest.raises(otio.InputError, match=r"One, Two\. Pick one with sheet="):
        otio.read(two_sheets)
    assert otio.read(two_sheets, sheet="two") == otio.read(two_sheets, sheet=2) == CLEAN_TABLEAUX
    with pytest.raises(otio.InputError, match="no sheet 'Three'"):
        otio.read(two_sheets, sheet="Three")


def test_read_own_workbook_uses_tableaux_sheet(tmp_path):
    otio.write(CLEAN_TABLEAUX, tmp_path / "a.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "a.xlsx")
    workbook.copy_worksheet(workbook.active)["C3"] = 9
    workbook.save(tmp_path / "a.xlsx")
    assert otio.read(tmp_path / "a.xlsx") == CLEAN_TABLEAUX


def test_read_offset_table_keeps_cell_addresses(write_workbook):
    rows = [[], [], *(["", "", *row] for row in ROWS)]
    assert (
        otio.read(write_workbook(Data=rows))
        == otio.read(write_workbook(Data=rows), range="C3")
        == CLEAN_TABLEAUX
    )
    assert list_error_locations(
        otio.read, write_workbook({"F5": "?"}, Data=rows), range="C3:G8"
    ) == ["cell F5"]


@pytest.mark.parametrize("value", ["#N/A", "=1+1", datetime.date(2020, 1, 2)])
@pytest.mark.parametrize("address", ["D1", "A3", "B4", "C3", "E4"])
def test_read_invalid_cell_names_address(write_workbook, value, address):
    assert list_error_locations(otio.read, write_workbook({address: value})) == [f"cell {address}"]


def test_read_numeric_labels(write_workbook):
    assert otio.read(write_workbook({"A3": 7, "B3": 1.5})).candidates[0] == "1.5"
    assert otio.read(write_workbook({"A3": 7})).inputs[0] == "7"


def change_formatting(path, merged_range):
    workbook = openpyxl.load_workbook(path)
    sheet = workbook["Data"]
    sheet.merge_cells(merged_range)
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["E"].hidden = True
    workbook.save(path)
    return path


def test_read_merged_violation_cell_is_rejected(write_workbook):
    path = change_formatting(write_workbook(Empty=[], Data=ROWS), "D4:D5")
    assert list_error_locations(otio.read, path) == ["cell D4"]


def test_read_hidden_cells_are_read_and_named(write_workbook):
    tableaux = otio.read(change_formatting(write_workbook(), "A3:A4"))
    assert tableaux == CLEAN_TABLEAUX
    assert [problem.message for problem in tableaux.problems] == [
        "These rows are hidden, and are read too: 4.",
        "These columns are hidden, and are read too: E.",
    ]


def test_read_edited_report_names_both_sheets(tmp_path):
    otio.write(CLEAN_TABLEAUX, tmp_path / "a.txt")
    run_in_process("learn", "maxent", "a.txt", "-o", "report.xlsx", cwd=tmp_path)
    path = tmp_path / "report.xlsx"
    assert otio.read(path) == CLEAN_TABLEAUX
    workbook = openpyxl.load_workbook(path)
    cell = next(cell for row in workbook["Annotated tableaux"] for cell in row if cell.value == 2.5)
    cell.value = 5
    workbook.save(path)
    message = f"Annotated tableaux, cell {cell.coordinate}: .* sheet Tableaux"
    with pytest.raises(otio.InputError, match=message):
        otio.read(path)
    assert otio.read(path, sheet="Tableaux") == CLEAN_TABLEAUX


def test_read_libreoffice_workbooks(write_workbook, tmp_path):
    office = find_program("soffice", "libreoffice")
    good = write_workbook({"D4": "=1+1", "E4": '=""'}).rename(tmp_path / "good.xlsx")
    merged = change_formatting(write_workbook(), "D4:D5").rename(tmp_path / "merged.xlsx")
    bad = write_workbook({"D4": "=1/0"})
    for suffix in ("xlsx", "xls", "ods"):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [office, profile, "--headless", "--convert-to", suffix, "--outdir", "saved"]
        subprocess.run([*command, good, merged, bad], cwd=tmp_path, check=True, capture_output=True)
        assert otio.read(tmp_path / f"saved/good.{suffix}") == CLEAN_TABLEAUX
        assert list_error_locations(otio.read, tmp_path / f"saved/book.{suffix}") == ["cell D4"]
        with pytest.raises(otio.InputError, match="cell D4: This cell is merged") as raised:
            otio.read(tmp_path / f"saved/merged.{suffix}")
        notes = [problem.message[-2:] for problem in raised.value.problems[:-1]]
        assert notes == ([] if suffix == "xls" else ["4.", "E."])
