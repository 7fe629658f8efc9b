"""Reading and writing tables of a priori rankings."""

import openpyxl
import pytest

import otio
from support.factories import make_tableaux
from support.side_files import TABLEAUX


@pytest.mark.parametrize(
    "text",
    [
        "\t*C\tMax\tDep\n*C\t\t1\nMax\nDep\n",
        "x\tdep\tMax-IO\nNo Coda\t\t>>\n",
        "\t*C\tMax\n*C\t0\t1\nMax\t0\t0\n",
        "\t*C\tMax\n*C\t-\t1\nMax\t\t-\n",
    ],
)
def test_read_apriori_accepts_layout_variants(write_side_file, text):
    assert list(otio.read_apriori(write_side_file(text), TABLEAUX)) == [("No Coda", "Max-IO")]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (
            "\t*C\tMax\tDep\n*C\t\t1\nMax\t\t\t1\nDep\t1\n",
            r"cell \w\d.*cell \w\d.*cell \w\d.*cycle",
        ),
        ("\t*C\tMax\n*C\t1\n", "cycle"),
        ("\t*C\tMax\n*C\t\t0\n", "OTSoft takes '0'"),
        ("\t*C\tMax\nOnset\t\t1\n", "No constraint is called 'Onset'"),
        ("*C\tMax\tDep\n*C\t\t1\n", "second column"),
        ("\tA\tB\nA\t\t1\n", "across the top"),
    ],
)
def test_read_apriori_rejects_invalid_table(write_side_file, text, expected_message):
    with pytest.raises(otio.InputError, match=expected_message):
        otio.read_apriori(write_side_file(text), TABLEAUX)


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.xlsx"])
@pytest.mark.parametrize("pairs", [[], [("Dep-IO", "No Coda"), ("No Coda", "Max-IO")]])
def test_write_apriori_round_trips(tmp_path, name, pairs):
    otio.write_apriori(pairs, TABLEAUX, tmp_path / name)
    assert otio.read_apriori(tmp_path / name, TABLEAUX) == otio.APriori(pairs)


def test_read_apriori_accepts_two_header_rows(write_side_file):
    table = "\tNo Coda\tMax-IO\n\t*C\tMax\n*C\t\t1\nMax\t\t\n"
    assert list(otio.read_apriori(write_side_file(table), TABLEAUX)) == [("No Coda", "Max-IO")]


@pytest.mark.parametrize("entry", ["-1", "<<", "?"])
def test_read_apriori_rejects_unclear_entry(write_side_file, entry):
    with pytest.raises(otio.InputError, match="does not say that the row dominates"):
        otio.read_apriori(write_side_file(f"\t*C\tMax\n*C\t\t{entry}\n"), TABLEAUX)


def test_read_apriori_selects_sheet_in_tableaux_workbook(tmp_path):
    otio.write(TABLEAUX, tmp_path / "a.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "a.xlsx")
    sheet = workbook.create_sheet("Rankings")
    sheet.append([None, "*C", "Max"])
    sheet.append(["Max", 1])
    workbook.save(tmp_path / "a.xlsx")
    assert list(otio.read_apriori(tmp_path / "a.xlsx", TABLEAUX)) == [("Max-IO", "No Coda")]
    assert otio.read(tmp_path / "a.xlsx") == TABLEAUX


def test_read_apriori_ignores_remark_column(tmp_path):
    tableaux = make_tableaux(["A", "B"], ("a", [("b", 1, 0, 1), ("c", 0, 1, 0)]))
    (tmp_path / "a").write_text("\tA\tB\tNotes\nA\t\t1\tP-map\nB\t\t\tlow\n")
    assert list(otio.read_apriori(tmp_path / "a", tableaux)) == [("A", "B")]
