"""The Excel writer: formats, size limits, and formulas as LibreOffice recalculates them."""

import io
import subprocess

import numpy as np
import openpyxl
import pytest
from scipy.special import logsumexp

import learners
import otio
from otio import InputError, Tableaux
from otio.documents import (
    Annotated,
    Comparative,
    Document,
    Scatter,
    Section,
    Style,
    Table,
    render,
    write,
)
from otio.documents.writers.excel import overflow
from support.external import find_program, get_shared_path
from support.factories import make_tableaux

CODA = make_tableaux(
    "NoCoda Max Dep",
    ("pat", [("pa", 3, 0, 1, 0), ("pat", 1, 1, 0, 0), ("pata", 0, 0, 0, 2)]),
    ("tap", [("ta", 2, 0, 1, 0), ("tapa", 0, 0, 0, 1)]),
    ("wug", [("wu", 0, 0, 1, 0), ("wug", 0, 1, 0, 0)]),
)


HIDDEN = make_tableaux(
    "A B C",
    ("aa", [("(á)a", 3, 1, 0, 2), ("a(á)", 1, 0, 0, 1), ("(áa)", 0, 0, 1, 1)]),
    ("wug", [("(wú)", 0, 1, 0, 0), ("wu", 0, 0, 1, 0)]),
    overt=["áa", "aá", "áa", "wú", "wu"],
    weights=[2.5, 1],
)


def render_blocks(*blocks, style=None, **options):
    sections = [Section(f"s{i}", [block]) for i, block in enumerate(blocks)]
    content = render(Document("", sections), ".xlsx", style or Style())[0]
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def find_cell(sheet, text):
    return next(cell for row in sheet.iter_rows() for cell in row if cell.value == text)


def read_column(sheet, title, n, skip=2):
    return [find_cell(sheet, title).offset(skip + 1 + i).value for i in range(n)]


def recalculate_workbook(book, directory):
    """openpyxl saves no formula's value, so LibreOffice has to compute each one."""
    book.save(directory / "live.xlsx")
    profile = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
    options = ["--headless", "--convert-to", "xlsx", "--outdir", directory / "done"]
    command = [find_program("soffice", "libreoffice"), profile, *options, directory / "live.xlsx"]
    subprocess.run(command, check=True, capture_output=True)
    recalculated = openpyxl.load_workbook(directory / "done" / "live.xlsx", data_only=True)
    cells = [cell for sheet in recalculated for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "e"]
    return recalculated


def compute_log_probabilities(tableaux, weights):
    scores = -tableaux.violations @ weights
    row_slices = map(tableaux.get_row_slice, range(tableaux.n_inputs))
    return np.concatenate(
        [scores[row_slice] - logsumexp(scores[row_slice]) for row_slice in row_slices]
    )


def compute_log_likelihood(tableaux, weights):
    log_probabilities = compute_log_probabilities(tableaux, weights)
    rows = np.flatnonzero(tableaux.counts)
    return sum(
        tableaux.counts[i] * logsumexp(log_probabilities[tableaux.outcome_index == i]) for i in rows
    )


def build_maxent_block(tableaux, weights):
    weights = np.array(weights, dtype=float)
    return Annotated(
        tableaux, np.exp(compute_log_probabilities(tableaux, weights)), weights=weights, maxent=True
    )


def test_formulas_reproduce_published_anttila_likelihood(tmp_path):
    tableaux = otio.read(get_shared_path("otsoft_golden/inputs/AnttilaFinnishGenitivePlurals.txt"))
    block = build_maxent_block(
        tableaux, learners.maxent(tableaux).grammar.order_values_by_column(tableaux)
    )
    stored = render_blocks(block, data_only=True)["s0"]
    for sheet in (stored, recalculate_workbook(render_blocks(block), tmp_path)["s0"]):
        for label in ("Log likelihood", "Fitted log likelihood"):
            assert find_cell(sheet, label).offset(0, 1).value == pytest.approx(-922.914, abs=5e-4)
        for title in ("Predicted", "Fitted prediction"):
            assert read_column(sheet, title, tableaux.n_candidates) == pytest.approx(
                block.predicted
            )
        markers = [cell.value or "" for cell in sheet["B"][6 : 6 + tableaux.n_candidates]]
        assert markers == [cell.value or "" for cell in stored["B"][6 : 6 + tableaux.n_candidates]]
        assert markers.count("☞") >= tableaux.n_inputs


def test_formulas_recalculate_with_extreme_weights(tmp_path):
    changes = [[0.5, 2, 1], [90_000, 5_000, 2_000], [-4_000, 3_000, 0]]
    cases = [
        (tableaux, np.array(new_weights)) for tableaux in (CODA, HIDDEN) for new_weights in changes
    ]
    harmonic = Annotated(CODA, np.array([1, 0, 0, 1, 0, 1, 0.0]), weights=np.array([3.0, 1, 2]))
    book = render_blocks(
        *(build_maxent_block(tableaux, [1, 1, 1]) for tableaux, _ in cases), harmonic
    )
    book_weights = [new_weights for _, new_weights in cases] + [[2, 2, 1]]
    for sheet, new_weights in zip(book, book_weights, strict=True):
        cells = [cell for cell in sheet[find_cell(sheet, "weight").row] if cell.data_type == "n"]
        for cell, weight in zip([c for c in cells if c.value], new_weights, strict=True):
            cell.value = float(weight)
    *sheets, last = recalculate_workbook(book, tmp_path)
    for sheet, (tableaux, new_weights) in zip(sheets, cases, strict=True):
        total = find_cell(sheet, "Log likelihood").offset(0, 1).value
        assert total == pytest.approx(compute_log_likelihood(tableaux, new_weights))
        fitted = find_cell(sheet, "Fitted log likelihood").offset(0, 1).value
        assert fitted == pytest.approx(compute_log_likelihood(tableaux, np.ones(3)))
        probabilities = np.exp(compute_log_probabilities(tableaux, new_weights))[
            np.argsort(tableaux.outcome_index, kind="stable")
        ]
        assert read_column(sheet, "Predicted", len(probabilities)) == pytest.approx(probabilities)
    assert read_column(last, "Predicted", 7) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0, 1, 0.5, 0.5])
    markers = [find_cell(last, "Input").offset(3 + i, 1).value or "" for i in range(7)]
    assert markers == ["☞", "☞", "☞", "✗", "☞", "☞", "☞"]


def test_formulas_account_for_hidden_columns_and_inputs():
    block, style = build_maxent_block(CODA, [2, 1, 0.5]), Style(inputs=["pat"], constraints=["Max"])
    sheet = render_blocks(block, style=style)["s0"]
    assert read_column(sheet, "Others", 3) == [0, 2, 1]
    assert read_column(sheet, "Harmony", 1) == ["=SUMPRODUCT($D$5:$D$5,D7:D7)+E7"]
    assert find_cell(sheet, "Log likelihood (part)")


def test_solver_hint_names_unmerged_cells():
    sheet = render_blocks(build_maxent_block(CODA, [2, 1, 0.5]))["s0"]
    objective = find_cell(sheet, "Log likelihood").offset(0, 1)
    assert objective.value.startswith("=SUM(") and objective.coordinate not in sheet.merged_cells
    hint = f"For Solver: maximize {objective.coordinate} by changing D5:F5."
    assert objective.offset(0, 1).value == hint
    assert [cell.value for cell in sheet["D5:F5"][0]] == [2, 1, 0.5]


def test_ranked_tableau_has_rules_and_shading():
    sheet = render_blocks(Annotated(CODA, strata=[[0, 2], [1]]))["s0"]
    fatal = find_cell(sheet, "*!")
    assert find_cell(sheet, "☞").offset(0, 1).value == "pa"
    assert (fatal.offset(0, -1).value, fatal.fill.fill_type) == ("pat", None)
    assert fatal.offset(0, 1).fill.fill_type == "solid"
    assert [fatal.offset(0, i).border.left.style for i in range(3)] == ["thin", "dashed", "thin"]
    assert sheet.freeze_panes is None  # it fits the screen
    assert sheet.sheet_properties.pageSetUpPr.fitToPage


def test_page_breaks_fall_between_tableaux():
    candidates = [(f"c{i}", int(not i), i) for i in range(7)]
    tableaux = make_tableaux("A", *((f"input {i}", candidates) for i in range(30)))
    sheet = render_blocks(Annotated(tableaux, strata=[[0]]))["s0"]
    page_start_labels = [sheet.cell(page.id + 1, 1).value for page in sheet.row_breaks.brk]
    assert len(page_start_labels) >= 3 and all(
        label.startswith("input") for label in page_start_labels
    )


def test_long_sheet_has_only_automatic_page_breaks():
    candidates = [(f"c{i}", int(not i), i) for i in range(7)]
    tableaux = make_tableaux("A", *((f"input {i}", candidates) for i in range(60)))
    sheet = render_blocks(Annotated(tableaux, strata=[[0]]))["s0"]
    assert sheet.print_title_rows and not sheet.row_breaks.brk


def test_rotated_long_title_limits_header_height():
    names = ["Align(Foot, Right, Word, Right) " * 4, "Max"]
    sheet = render_blocks(
        Annotated(make_tableaux(names, ("a", [("b", 1, 0, 1)])), strata=[[0], [1]])
    )["s0"]
    title = find_cell(sheet, "Max").offset(0, -1)
    assert (title.value.strip(), title.alignment.textRotation) == (names[0].strip(), 90)
    assert sheet.row_dimensions[title.row].height < 220
    assert sheet.column_dimensions[title.column_letter].width > 12


def test_input_sheet_has_widths_formats_and_frozen_header():
    long_label = "a candidate with a rather long label"
    tableaux = make_tableaux(
        ["*Complex coda", "Max"], ("-ta", [(long_label, 1, 0, 1), ("ta", 0, 1, 0)])
    )
    content = render(Document("", [], tableaux), ".xlsx")[0]
    sheet = openpyxl.load_workbook(io.BytesIO(content))["Tableaux"]
    columns = sheet.column_dimensions
    assert columns["B"].width > len(long_label) and columns["D"].width > len("*Complex coda")
    assert [columns[name].number_format for name in "ABC"] == ["@", "@", "General"]
    assert (sheet.freeze_panes, sheet.print_title_rows) == ("C3", "$1:$2")


def test_workbook_stores_numbers_and_native_chart():
    table = Table(["a", "b", "c"], [[0.12345, 1234, 1e-9]], [".1%", ",d", ".3g"])
    book = render_blocks(table, Scatter("Fit", [("x", CODA.observed, CODA.observed)]))
    cells = [(cell.value, cell.number_format) for cell in book["s0"][4][:3]]
    assert cells == [(0.12345, "0.0%"), (1234, "#,##0"), (1e-9, "0E+00")]
    assert len(book["s1"]._charts) == 1


def test_sheet_names_are_valid_and_input_round_trips(tmp_path):
    titles = ["a/b:c*[?]\\", "'x'", "X", "x" * 40, "x" * 41, "tableaux", "History", "", "𝐱" * 20]
    write(Document("", [Section(title, []) for title in titles], CODA), tmp_path / "a.xlsx")
    names = openpyxl.load_workbook(tmp_path / "a.xlsx").sheetnames
    assert names[:3] == ["a b c", "x", "X (2)"] and names[-1] == "Tableaux"
    assert len({name.lower() for name in names}) == len(titles) + 1
    assert all(len(name.encode("utf-16-le")) <= 62 for name in names)
    assert otio.read(tmp_path / "a.xlsx") == CODA


def test_overflow_sheets_hold_all_rows(monkeypatch):
    monkeypatch.setattr(overflow, "MAX_ROWS", 1_501)
    n = 2_002
    tableaux = Tableaux(
        constraints=["A"],
        inputs=map(str, range(n // 2)),
        candidates=map(str, range(n)),
        offsets=range(0, n + 1, 2),
        violations=np.arange(n)[:, None] % 2,
    )
    book = render_blocks(Annotated(tableaux, strata=[[0]]), Table(["n"], [[i] for i in range(n)]))
    assert book.sheetnames[:3] == ["s0", "s0 predictions", "s0 predictions (2)"]
    rows = [row for sheet in book.worksheets[1:3] for row in list(sheet.values)[1:]]
    assert rows == [(str(i // 2), str(i), None, 1 - i % 2) for i in range(n)]
    assert "All predictions are in the sheets" in book["s0"]["A3"].value
    assert [x for sheet in book.worksheets[4:] for (x,) in list(sheet.values)[1:]] == [*range(n)]


def test_overflow_pairs_are_written_once_on_request():
    tableaux = make_tableaux("A", ("a", [(f"c{i}", int(not i), i) for i in range(2_002)]))
    blocks = (
        Annotated(tableaux, strata=[[0]], has_prediction_table=True),
        Comparative(tableaux.ercs()),
    )
    book = render_blocks(blocks[1])
    assert book.sheetnames == ["s0"] and "With comparative=True" in book["s0"]["A2"].value
    book = render_blocks(*blocks, style=Style(comparative=True))
    assert book.sheetnames == ["s0", "s1", "s1 pairs"]
    assert list(book["s1 pairs"].values)[1:] == [("a", "c0", f"c{i}", "W") for i in range(1, 2_002)]


def test_workbook_splits_long_text_and_rejects_too_many_columns():
    words = [f"w{i}" for i in range(9_000)]
    sheet = render_blocks(Table(["a"], [[" ".join(words)]]))["s0"]
    assert " ".join(cell.value for cell in sheet["A"][2:]).split() == words
    with pytest.raises(InputError, match="16,384 columns"):
        render_blocks(Table(["a"] * 16_385, [[1]]))


def test_input_sheet_keeps_overt_forms_and_tableau_weights(tmp_path):
    assert write(Document("", [], HIDDEN), tmp_path / "a.xlsx") == ()
    assert otio.read(tmp_path / "a.xlsx") == HIDDEN


def test_input_sheet_warns_on_lossy_conversion(tmp_path):
    repeated_input = make_tableaux(
        "A", ("a", [("b", 1, 0)]), ("a", [("c", 1, 1)]), overt=["b", "c"]
    )
    (problem,) = write(Document("", [], repeated_input), tmp_path / "a.xlsx")
    assert "differs from the input" in problem.message
    assert otio.read(tmp_path / "a.xlsx").n_inputs == 2


def test_header_is_not_frozen_with_several_tableau_groups():
    blocks = [
        Annotated(CODA.select_constraints(pair), strata=[[0], [1]]) for pair in ([0, 1], [2, 1])
    ]
    content = render(Document("", [Section("s", blocks)]), ".xlsx")[0]
    assert openpyxl.load_workbook(io.BytesIO(content))["s"].freeze_panes is None


def test_overflow_sheet_rejects_lone_surrogate():
    with pytest.raises(InputError, match="no character"):
        render_blocks(Table(["a"], [["\ud800"]] * 2_001))
