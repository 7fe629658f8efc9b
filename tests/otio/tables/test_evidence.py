"""Rows and columns that are no data, and data that resemble them."""

import re

import openpyxl
import pytest

import otio

HEADER = "|||NoCoda|Max|Dep\n" * 2
PAT = "pat|pa|1||1|\n|pat||1||\n|pata||||1\n"
TAKT = "takt|ta|1||2|\n|takt||2||\n|takata||||2\n"
CLEAN = HEADER + PAT + TAKT


@pytest.fixture
def read_table(read_content):
    """A function that reads a table whose cells are separated by bars."""
    return lambda text, **options: read_content(text.replace("|", "\t"), **options)


def append_column(heading, values):
    lines = zip(CLEAN.splitlines(), [heading, heading, *values], strict=True)
    return "".join(f"{line}|{value}\n" for line, value in lines)


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        (CLEAN + "|sum|2|3|3|3\n", ["row 9"]),
        (CLEAN + "Gesamt|alle|2|3|3|3\n", ["row 9"]),
        (HEADER + PAT + "|Sum|1|1|1|1\n" + TAKT + "|Sum|1|2|2|2\n", ["row 6", "row 10"]),
        (HEADER + PAT + "合計||1|1|1|1\n" + TAKT + "合計||1|2|2|2\n", ["row 6", "row 10"]),
        (HEADER + "|Gewicht||3|1|2\n" + PAT + TAKT, ["row 3"]),
        (HEADER + PAT + "/**|pati|||x|2\n" + TAKT + "[end of tableaux]\n", ["row 6"]),
    ],
)
def test_read_skips_and_reports_rows_shown_to_be_no_data(read_table, text, skipped):
    tableaux = read_table(text)
    assert tableaux == read_table(CLEAN)
    assert [cells.where.rpartition(", ")[2] for cells in tableaux.source.layout.skipped] == skipped
    assert len(tableaux.problems) == 1


@pytest.mark.parametrize(
    "text",
    [
        append_column("Total violations", [1, 1, 1, 2, 2, 2]),
        append_column("Summe", [1, 1, 1, 2, 2, 2]),
        append_column("Kosten", [2, 7, 3, 4, 14, 6]),
        append_column("Anteil", [0.7, 0.2, 0.1, 0.5, 0.4, 0.1]),
        append_column("Notes", ["", 1, "", "", 2, ""]),
        append_column("Nr.", range(1, 7)),
        CLEAN + "|weight||3|1|2\n",
        CLEAN + "|Gewicht||3|1|2\n",
        CLEAN + "|Mittel||0.5|0.5|0.5\n",
        CLEAN + "|Gesamt|2\n",
    ],
)
def test_read_ambiguous_edge_suggests_exact_range(read_table, text):
    with pytest.raises(otio.InputError) as raised:
        read_table(text)
    cell_range = re.search(r"range='(.+?)'", str(raised.value))[1]
    assert read_table(text, range=cell_range) == read_table(CLEAN)
    literal = read_table(text, format="otsoft")
    assert (literal.n_candidates, literal.n_constraints) in ((7, 3), (6, 4))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("\n|pat|", "\n(noun)|pat|").replace("\n|takt|", "\n(verb)|takt|"), "A4"),
        (CLEAN.replace("\n|pat|", "\ndog|pat|"), "cell A4: 'dog' opens"),
        (CLEAN.replace("|pata|", "dog|pata|"), "cell A5: 'dog' opens"),
        (HEADER + PAT + "|Forms with final clusters:\n" + TAKT, "row 6: .* heading"),
        (HEADER + PAT + "|verbs\n" + TAKT, "row 6: .* heading"),
        (HEADER + PAT + "|Summe||1|1|1\n", "row 6: .* sum"),
        (HEADER + PAT + PAT.replace("pat|pa|1||1", "|pa|1||2"), "cell A6: .* start again"),
        (CLEAN.replace("pata", "#NAME?"), "cell B5: #NAME"),
        (CLEAN.replace("|pat|", "/**|pat|"), "cell A4: .*ot-help"),
        (HEADER + "pat|pa|75%||1\n|pat|25|1\n", "cell C4: .* %"),
        (HEADER + "pat|pa|0.75||1\n|pat|25|1\n", "cell C3: .* percentages"),
        (CLEAN.replace("|pata|", "|☞ pata|"), "cell B5: .* marked as a winner"),
        ("||Weight|Max\n" * 2 + "pat|pa||1\n|pat|1\n", "cell C1: .* 'Weight'"),
        ("Input|Output|Weight|Max\npat|pa|0|1\npat|pat|1|0\n", "cell C1: .* 'Weight'"),
        ("who|input|output|n|A\np1|a|b|9|0\np1|a|c|1|1\np2|a|b|9|0\np2|a|c|1|1\n", "by='who'"),
        ("input|output|n|A|who\na|b|9|0|1\na|c|1|1|1\na|b|9|0|2\na|c|1|1|2\n", "by='who'"),
        ("User name:  x\nConstraint:  A\nAbbreviation:  A\nInput:  pat\n", r"\.in file"),
    ],
)
def test_read_ambiguous_table_names_cell(read_table, text, cause):
    with pytest.raises(otio.InputError, match=cause):
        read_table(text)


def test_read_structural_descriptions_get_one_error(read_table):
    text = "|||NoCoda|Ident\n" * 2 + "pat|pad|1|t]|Input\n|pat||d]|t\n|pak|||Output\n|pag|||d\n"
    with pytest.raises(otio.InputError, match="structural descriptions") as raised:
        read_table(text)
    assert len(raised.value.problems) == 1


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "kitak|kitak|1|1\n|ki ta ka\n",
        HEADER + PAT + "|pai||1|1|1\n" + TAKT,
        HEADER + "summa|suma|1||1\n|summa||1\n|sum||1|1\n",
        "|||Max-C|Max-V|NoCoda|Max\npat|pa|1|1|||1\n|pat||||1\n|p||1|1||2\n|pt|||1|1|1\n",
        "|||Weight|Total|Sum|Harmony\npat|pa|1|1|||1\n|sum||||1|\n|total||1|1||\n",
    ],
)
def test_read_coincidences_are_data(read_table, text):
    tableaux = read_table(text)
    assert tableaux == read_table(text, format="otsoft")
    assert not tableaux.problems


@pytest.mark.parametrize("marker", ["☞ ", "☞", "→ ", "-> "])
def test_read_marker_before_winner(read_table, marker):
    text = CLEAN.replace("|pa|1|", f"|{marker}pa||").replace("|ta|1|", f"|{marker}ta||")
    assert read_table(text) == read_table(CLEAN)
    assert read_table(text, format="otsoft").candidates[0] == f"{marker}pa"


def test_read_dash_is_no_violation(read_table):
    assert read_table(CLEAN.replace("1||1|", "1|-|1|–")) == read_table(CLEAN)


@pytest.mark.parametrize(
    ("row", "cause"),
    [("z|x|1|0xFF|1\n", "0xFF"), ("z|x|5%|0|1\n", "% sign"), ("z|#REF!|1|0|1\n", "#REF!")],
)
def test_read_large_file_follows_same_rules(read_table, row, cause):
    rows = "".join(f"i{index}|x|1|0|1\n|y|0|1|0\n" for index in range(15_000))
    with pytest.raises(otio.InputError, match=cause):
        read_table("|||A|B\n" * 2 + rows + row + "|y|0|1|0\n")


def test_read_overt_forms_in_two_normal_forms_are_one(read_table):
    text = "input|output|hidden|probability|A\na|á|(á)|1|0\na|a\u0301|á|1|1\n"
    assert read_table(text).overt == ("á", "á")


SMALL = "|||Onset|Max|Dep\n/apa/|ʔapa|1|||1\n|apa||1||\n|pa|||1|\n"
VARIABLE = (
    "|||*CT|Max|Max-PreV\nwest end|west end|62|1|0|0\n|wes end|38|0|1|1\n"
    "west side|west side|24|1|0|0\n|wes side|76|0|1|0\n"
)
ONE_INPUT = VARIABLE.partition("west side")[0]


def extend_rows(text, *cells, template="{line}|{cell}\n"):
    pairs = zip(text.splitlines(), cells, strict=True)
    return "".join(template.format(line=line, cell=cell) for line, cell in pairs)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        (SMALL + "|Toplam||1|1|1\n", SMALL),
        (SMALL + "|w||3|2|1\n", SMALL),
        (ONE_INPUT + "|N|100|||\n", ONE_INPUT),
        (VARIABLE + "|Mittelwert|50|0.5|0.5|0.25\n", VARIABLE),
        (VARIABLE + "|average|50|||\n", VARIABLE),
        (VARIABLE + "|Total|190|||\n", VARIABLE),
        (VARIABLE + "|LL|121.5\n", VARIABLE),
        (VARIABLE + "|vikt||2|1|0\n", VARIABLE),
        (extend_rows(SMALL, "Summe", 1, 1, 1), SMALL),
        (extend_rows(SMALL, "Armonía", -1, -3, -2), SMALL),
        (extend_rows(SMALL, "Score", 1, 3, 2), SMALL),
        (extend_rows(VARIABLE, "Yhteensä", 1, 2, 1, 1), VARIABLE),
        (extend_rows(VARIABLE, "Strafe", 2.1, 1.7, 2.1, 1.3), VARIABLE),
        (extend_rows(VARIABLE, "Fußnote", 1, 2, "", 3), VARIABLE),
        (extend_rows(VARIABLE, "Seite", 112, "", 114, ""), VARIABLE),
        (extend_rows(ONE_INPUT, "Anteil", 0.62, 0.38), ONE_INPUT),
        (extend_rows(SMALL, "", "(1)", "", "", template="{cell}|{line}\n"), SMALL),
        ("Notes on the data\n" * 300 + SMALL, SMALL),
    ],
    ids=range(18),
)
def test_read_small_table_with_extra_cells_suggests_exact_range(read_table, text, clean):
    with pytest.raises(otio.InputError) as raised:
        read_table(text)
    (cell_range,) = re.findall(r"range='(.+?)'", str(raised.value))
    assert read_table(text, range=cell_range) == read_table(clean)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ONE_INPUT + "|west end|24|1|0|0\n|wes end|76|0|1|1\n", "cell A4: .* start again"),
        (SMALL.replace("|pa|", "snake|pa|"), "cell A4: 'snake' opens"),
        ("|||Onset|Max|Dep\napa|ʔapa|||1\n|apa|1||\n|pa||1|\n", "cell F1: .* one number short"),
        ("||UseFreq|Max\npat|pa||1\n|pat|1|\n", "cell C1: .* insert a column"),
        ("|||Frauen|A|B\npat|pa|62|51|1|0\n|pat|38|17|0|1\n", "cell D1: .* frequencies"),
        ("||||A|B\npat|a.|pa|1||1\n|b.|pat||1|\n", "cell D1: .* Delete any column"),
        (ONE_INPUT + "|razem|100\ntak|ta|30|1\n|tak|70||1\n|razem|100\n", "row 7: .* sum"),
    ],
)
def test_read_error_has_no_range_if_none_gives_clean_table(read_table, text, cause):
    with pytest.raises(otio.InputError, match=cause) as raised:
        read_table(text)
    assert "range=" not in str(raised.value)


def test_read_grouped_workbook_reports_original_columns(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "stacked.xlsx"
    book.active.append(["who", "input", "output", "n", "A", "B", "style"])
    for who, style in (("p1", "slow"), ("p2", "fast")):
        book.active.append([who, "a", "b", 9, 0, 1, style])
        book.active.append([who, "a", "c", 1, 1, 0, style])
    book.active.merge_cells("A2:A3")
    book.save(path)
    columns = dict(otio.read(path, by="who").source.layout.columns)
    assert [columns[letter] for letter in "ABFG"] == ["group", "input", "constraint", "covariate"]
    book.active.merge_cells("F4:F5")
    book.save(path)
    with pytest.raises(otio.InputError, match="cell F4: This cell is merged"):
        otio.read(path, by="who")
