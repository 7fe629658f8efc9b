"""Workbooks with very large extents, or formulas without cached values."""

import zipfile

import openpyxl
import pytest

import otio
from otio.grids.cells import format_column_letters
from otio.grids.workbook_inspection import has_uncached_formula, is_sparse_sheet


def test_read_rejects_ods_with_distant_cell(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            f'<table:table table:name="A"><table:table-row>{cell}</table:table-row>'
            '<table:table-row table:number-rows-repeated="999998"/><table:table-row>'
            f'<table:table-cell table:number-columns-repeated="79"/>{cell}</table:table-row>',
        )
    with pytest.raises(otio.InputError, match="row 1,000,000 and column CB"):
        otio.read(tmp_path / "a.ods")


def test_read_streams_xlsx_with_distant_cell(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["", "", "", "A"])
    workbook.active.append(["a", "b", 1, 2])
    workbook.active["BZ1048576"] = "stray"
    workbook.save(tmp_path / "a.xlsx")
    tableaux = otio.read(tmp_path / "a.xlsx")
    assert tableaux.compact_violations.tolist() == [[2]]
    assert [problem.where[-9:] for problem in tableaux.problems] == ["BZ1048576"]


def test_read_ignores_declared_sheet_dimensions(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["", "", "", "A"])
    workbook.active.append(["a", "b", 1, 2])
    workbook.active["XFD1048576"].number_format = "0.00"
    workbook.save(tmp_path / "a.xlsx")
    tableaux = otio.read(tmp_path / "a.xlsx")
    assert (tableaux.compact_violations.tolist(), tableaux.problems) == ([[2]], ())


def test_inspection_flags_only_uncached_formulas():
    assert has_uncached_formula(b'<c r="A1"><f>1+1</f><v></v></c>')
    assert not has_uncached_formula(b'<c r="A1" t="str"><f>""</f><v></v></c>')
    assert not is_sparse_sheet(b'<c r="C1"><v>1</v></c><c r="A1048576"><v>1</v></c>')


@pytest.mark.parametrize("height", [1001, 1300, 28_490, 28_500, 400_000, 769_000, 1_048_576])
def test_is_sparse_sheet_compares_bounding_rectangle_with_limit(height):
    for column in [*range(0, 16_384, 97), *range(15, 60), *range(698, 706)]:
        xml = f'<c r="{format_column_letters(column)}1"></c><c r="A{height}"></c>'.encode()
        assert is_sparse_sheet(xml) == (height * (column + 1) > 20_000_000)
