"""The workbook of a comparison: shared sheets, OTSoft's analyses and unbounded weights."""

import openpyxl
import pytest

import learners
import otio
import otsuite
from support.paths import SAMPLES

LEARNERS = ["rcd", "bcd", "lfcd", "maxent"]


def write_workbook(directory, file_name, **options):
    comparison = learners.compare(otio.read(SAMPLES / file_name), learners=LEARNERS)
    otsuite.write_report(comparison, directory / "report.xlsx", **options)
    return comparison, openpyxl.load_workbook(directory / "report.xlsx")


def list_cells(sheet):
    return [cell for row in sheet.iter_rows() for cell in row if cell.value is not None]


def test_workbook_merges_equal_rankings_and_has_otsoft_analyses(tmp_path):
    comparison, book = write_workbook(tmp_path, "nasals.txt")
    assert comparison["rcd"].strata != comparison["bcd"].strata == comparison["lfcd"].strata
    assert {"rcd", "bcd, lfcd"} <= set(book.sheetnames)
    assert "Mini-tableaux" in [cell.value for cell in list_cells(book["ERCs"])]
    assert len(book["Predictions"]._charts) == 1
    assert "Necessity" in [cell.value for cell in list_cells(book["Ranking arguments"])]
    links = [cell.value for cell in list_cells(book["Summary"]) if cell.hyperlink]
    assert links[1 - len(book.sheetnames) :] == book.sheetnames[1:]
    assert otio.read(tmp_path / "report.xlsx") == comparison.tableaux


def test_workbook_marks_unbounded_weights_as_numbers(tmp_path):
    comparison, book = write_workbook(tmp_path, "nasals.txt")
    result = comparison["maxent"]
    expected = sorted(result.grammar.values[name] for name in result.unbounded)
    assert expected
    for sheet_name in ("Summary", "maxent"):
        cells = [cell for cell in list_cells(book[sheet_name]) if "†" in cell.number_format]
        assert sorted(cell.value for cell in cells) == pytest.approx(expected)


def test_workbook_of_categorical_maxent_has_no_prior_warning(tmp_path):
    result = learners.maxent(otio.read(SAMPLES / "nasals.txt"))
    assert any("sigma" in note.message for note in result.notes)
    otsuite.write_report(result, tmp_path / "report.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "report.xlsx").worksheets[0]
    text = " ".join(str(cell.value) for cell in list_cells(sheet))
    assert "unbounded" in text and "sigma" not in text


def test_shared_failure_is_selected_by_any_learner(tmp_path):
    _, book = write_workbook(tmp_path, "gang_effect.txt", sections="bcd")
    assert book.sheetnames == ["rcd, bcd, lfcd", "Tableaux"]
