"""Header detection: name rows, column roles and constraint columns."""

import pytest

import otio
from support.factories import make_tableaux
from support.table_files import BODY, CLEAN_TABLEAUX, CLEAN_TEXT, HARMONY_ROWS, list_error_locations


def test_header_single_row_keeps_first_candidate(read_content):
    assert read_content(CLEAN_TEXT.partition("\n")[2]).candidates == CLEAN_TABLEAUX.candidates
    assert list_error_locations(read_content, "\t\t\tA\tB\npat\tpa\t\tx\t\n\tpat\t1\t1\t\n") == [
        "cell D2"
    ]


def test_header_numeric_constraint_names(read_content):
    assert read_content("\t\t\t1\t2\n\t\t\t1\t2\n" + BODY).constraints == ("1", "2")


FRAME = [["Input", "Output", "Frequency", "A", "B"], ["a", "b", 5, 1, 0], ["a", "c", 3, 0, 2]]


def join_rows(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        join_rows(FRAME, " "),
        join_rows([FRAME[0], ['"1"', *FRAME[1]], ['"2"', *FRAME[2]]], " "),
        join_rows([FRAME[0], ['"1"', *FRAME[1]], ['"2"', *FRAME[2]]], "\t"),
        join_rows([i, *row] for i, row in zip(["index", 0, 1], FRAME, strict=True)),
        join_rows(
            [row[0], gloss, *row[1:]] for gloss, row in zip(["Gloss", "x", "y"], FRAME, strict=True)
        ),
        join_rows([*row[3:], *row[2::-1]] for row in FRAME),
        join_rows([row[3], *row[:3], row[4]] for row in FRAME),
        join_rows([["Word", "Variant", "Number", "A", "B"], *FRAME[1:]]),
    ],
)
def test_header_data_frames_from_r_and_pandas(read_content, text):
    assert read_content(text) == make_tableaux(["A", "B"], ("a", [("b", 5, 1, 0), ("c", 3, 0, 2)]))


def test_header_three_unknown_headings_imply_data_frame(read_content):
    assert read_content("Word,Variant,Freq,A\na,b,1,1\nx,y,1,0\na,c,2,0\n").sizes.tolist() == [2, 1]


@pytest.mark.parametrize("classes", ["M\tF\tF", "Markedness\tFaithfulness\tFaithfulness"])
def test_header_skips_class_row(read_content, classes):
    rows = [f"\t\t\t{classes}\n", "\t\t\tOnset\tMax\tDep\n"]
    for header in (rows, rows[::-1]):
        tableaux = read_content("".join(header) + BODY)
        assert tableaux.constraints == tableaux.abbreviations == ("Onset", "Max", "Dep")


def test_header_skips_row_of_repeated_abbreviations(read_content):
    assert read_content("\t\t\tA\tB\tC\tD\n\t\t\t-\t-\tV\t-\n" + BODY).abbreviations == tuple(
        "ABCD"
    )


def test_header_accepts_constraint_named_harmony(read_content):
    text = "\t\t\tA\tB\tHarmony\n" + HARMONY_ROWS.replace("\t8", "\t1")
    assert read_content(text).constraints == ("A", "B", "Harmony")


def test_header_detects_glapl_columns(read_content):
    text = "input,candidate,obs.prob,HighFreq,lexeme,B,tab.prob\na,b,1,1,x,0,5\na,c,0,0,x,1,5\n"
    assert (read_content(text).constraints, read_content(text).weights.tolist()) == (
        ("HighFreq", "B"),
        [5],
    )


def test_header_keeps_left_constraint_with_invalid_cell(read_content):
    text = "A,Input,Output,Frequency,B\n0,a,b,1,1\nl,a,c,0,0\n1,a,d,0,0\n"
    assert list_error_locations(read_content, text) == ["cell A3"]


def test_header_repeated_name_issues_file_warning(read_content):
    with pytest.warns(otio.FileWarning, match="cell E1: The name 'A' is repeated"):
        assert read_content("\t\t\tA\tA\n" + BODY).constraints == ("A", "A (2)")
