"""Tables as users save and type them: read like a clean file, or rejected with the cell."""

import pytest

import otio
from support.table_files import (
    BODY,
    CLEAN_TABLEAUX,
    CLEAN_TEXT,
    HARMONY_ROWS,
    HEADER,
    list_error_locations,
)

ROWS = [line.split("\t") for line in CLEAN_TEXT.splitlines()]
EQUIVALENT_FILES = {
    "crlf": CLEAN_TEXT.replace("\n", "\r\n"),
    "cr": CLEAN_TEXT.replace("\n", "\r"),
    "doubled line ends": CLEAN_TEXT.replace("\n", "\r\r\n"),
    "bom": CLEAN_TEXT.encode("utf-8-sig"),
    "utf-16": CLEAN_TEXT.encode("utf-16"),
    "cp1252": CLEAN_TEXT.encode("cp1252"),
    "commas": CLEAN_TEXT.replace("\t", ","),
    "semicolons": CLEAN_TEXT.replace("\t", ";").replace(".", ","),
    "decimal comma": CLEAN_TEXT.replace(".", ","),
    "quoted": "\n".join(",".join(f'"{cell}"' for cell in row) for row in ROWS),
    "quoted tabs": "\n".join("\t".join(f'"{cell}"' for cell in row) for row in ROWS),
    "padded": CLEAN_TEXT.replace("\t", " \t\xa0"),
    "short rows": CLEAN_TEXT.replace("\t\n", "\n"),
    "extra tabs": CLEAN_TEXT.replace("\n", "\t\t\n"),
    "blank rows": "\n" + CLEAN_TEXT.replace("\n", "\n \n\t\t\n"),
    "title": "Codas\n\nDate:\t2020\n" + CLEAN_TEXT,
    "title with commas": "Codas, from A, B, C, D, E\n" + CLEAN_TEXT.replace("\t", ","),
    "group headings": "\t\t\tM\tF\n"[:-3] + "\n" + CLEAN_TEXT,
    "corner": CLEAN_TEXT.replace("\t\t\tNo Coda", "Input\tCandidate\tFreq.\tNo Coda"),
    "margin": "".join(f"\t{line}\n" for line in CLEAN_TEXT.splitlines()),
    "asterisks": CLEAN_TEXT.replace("\t\t2", "\t\t*!*").replace("\t\t1\n", "\t\t*\n"),
    "fatal number": CLEAN_TEXT.replace("\t\t2", "\t\t2!"),
    "winner word": CLEAN_TEXT.replace("ta\t1", "ta\tYes"),
    "weights": HEADER + "\t\t\t2.5\t1\n" + BODY,
    "named weights": HEADER + "Weights:\t\t\t2.5\t1\n" + BODY,
    "weights above": "\t\t\t2.5\t1\n" + CLEAN_TEXT,
    "input on every row": CLEAN_TEXT.replace("\n\tpát", "\npa\u0301t\tpát").replace(
        "\n\ttak", "\ntak\ttak"
    ),
    "input on its own row": CLEAN_TEXT.replace("k\tta", "k\n\tta").replace("t\tpá", "t\n\tpá"),
    "wide title": "Codas\tby me\t2020\tsecond\tdraft\n" + CLEAN_TEXT,
    "comment": CLEAN_TEXT.replace("\ttak", "/** less likely\n\ttak"),
    "header again": CLEAN_TEXT.replace("tak\tta", HEADER + "tak\tta"),
    "totals": CLEAN_TEXT + "Total\t\t3.5\t3\t2\n",
    "totals as candidate": CLEAN_TEXT + "\tTotal\t3.5\t3\t2\n",
    "remark below": CLEAN_TEXT + "\nFrom my notes\n",
    "remark beside": CLEAN_TEXT.replace("\t\t1\n", "\t\t1\tcheck\n"),
    "remarks column": CLEAN_TEXT.replace("Max\n", "Max\tNotes\n").replace(
        "\t\t1\n", "\t\t1\tcheck\n"
    ),
    "computed past a gap": CLEAN_TEXT.replace("Max\n", "Max\t\tH\n").replace(
        "\t1\n", "\t1\t\t0.5\n"
    ),
    "labelled names": CLEAN_TEXT.replace("\t\t\tNo Coda", "\t\tName\tNo Coda"),
    "headings below": HEADER + "Input\tCandidate\tFreq\n" + BODY,
    "ticks": CLEAN_TEXT.replace("ta\t1\t\t1", "ta\t→\t✓\tTRUE"),
    "invisible input": CLEAN_TEXT.replace("\n\ttak", "\n\u200b\ttak"),
    "remark in two cells": CLEAN_TEXT + "Note:\tfrom my own notes\n",
    "remark under candidates": CLEAN_TEXT + "\n\tfrom my own notes\n",
    "unlabelled total": CLEAN_TEXT + "\t\t3.5\n",
    "weights under any word": HEADER + "Gewichte\t\t\t2\t1\n" + BODY,
    "weights beside headings": HEADER + "UR\tSR\t\t2.5\t1\n" + BODY,
    "blank row in a tableau": CLEAN_TEXT.replace("\n\ttak", "\n\n\ttak"),
    "footer": CLEAN_TEXT + "[End of Tableaux]\n[minimal weight]\t1\n[bias]\t\t\tx\n",
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_read_equivalent_file_equals_clean_file(read_content, name):
    assert read_content(EQUIVALENT_FILES[name]) == CLEAN_TABLEAUX


@pytest.mark.parametrize(
    "name",
    ["title", "weights", "header again", "totals", "remark below", "remark beside", "footer"],
)
def test_read_reports_skipped_rows(read_content, name):
    assert read_content(EQUIVALENT_FILES[name]).problems
    assert not read_content(CLEAN_TEXT).problems


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize(
    "label", ["007", "NA", "1-2", '"pa.ta', 'pa"ta', "'pa", "1e5", "TRUE", "#x", "[a]", "sum", "w"]
)
def test_read_keeps_labels_as_text(read_content, label, delimiter):
    rows = f"{label}\t{label}\t1\t1\t\n\t{label}2\t\t\t1\n\t{label}\t\t1\t1\n"
    tableaux = read_content((HEADER + rows).replace("\t", delimiter))
    assert (tableaux.inputs, tableaux.candidates) == ((label,), (label, label + "2", label))


def test_read_unpaired_quotes_do_not_join_rows(read_content):
    text = HEADER + 'a\t"pa\t1\t\t1\n\tpu"\t\t1\t\n'
    for delimiter in "\t,":
        assert read_content(text.replace("\t", delimiter)).candidates == ('"pa', 'pu"')


def test_read_line_break_in_quoted_cell(read_content):
    text = CLEAN_TEXT.replace("\tta\t", '\t"t\na"\t')
    assert read_content(text.replace("\t", ",")).candidates[2] == "t\na"
    assert list_error_locations(read_content, text)[0] == "cell B5"


def test_read_reports_all_invalid_cells(read_content):
    rows = "a\tb\tNA\t1\t?\n\tc\t-1\tinf\t1/2\n\t\t1\t1\t\n\td\t*\t1\t1\t1\n"
    cells = ["C3", "E3", "D4", "E4", "C4", "B5", "F6", "C6"]
    assert sorted(list_error_locations(read_content, HEADER + rows)) == sorted(
        f"cell {cell}" for cell in cells
    )


@pytest.mark.parametrize(
    ("delimiter", "first", "second", "value"),
    [
        ("\t", "1.234", "1", 1.234),
        ("\t", "1,234", "0,5", 1.234),
        (";", "1,234", "1", 1.234),
        (";", "1.234", "0.5", 1.234),
        ("\t", "1,234,567", "1", 1234567),
        ("\t", "1,234.5", "1", 1234.5),
        (";", "1.234,5", "1", 1234.5),
        ("\t", "1\u202f234", "1", 1234),
        ("\t", "45%", "55%", 0.45),
        ("\t", "1,234", "1", None),
        ("\t", "1,234", "0.5", None),
        ("\t", "1.234", "0,5", None),
        (";", "1.234", "1", None),
        ("\t", "10²", "1", None),
    ],
)
def test_read_decimal_and_thousands_separators(read_content, delimiter, first, second, value):
    text = f"{HEADER}a\tb\t{first}\t1\t\n\tc\t{second}\t\t1\n".replace("\t", delimiter)
    if value is None:
        assert list_error_locations(read_content, text) == ["cell C3"]
    else:
        assert read_content(text).frequencies[0] == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (HEADER, "no candidates"),
        ("Max\t0\t100\nDep\t0\t100\n", "such as priors"),
        ("input,candidate,A,B,tab.prob\na,b,0,1,5\n", "should hold the frequencies"),
        (BODY, "No row of constraint names"),
        (CLEAN_TEXT.replace("\t", " "), "four columns"),
        (HEADER + "\tpa\t1\t1\t\n", "no input"),
        ("\t\tA\tB\n\t\tA\tB\na\tb\t1\t0\n", "should hold the frequencies"),
        ("Input,Output,*Obs,Max\na,b,1,0\n", "should hold the frequencies"),
        ("\t\t\tA\t\tB\na\tb\t1\t1\t\t1\n", "range='A:D'"),
        ("\t\t\tA\tHarmony\tP\na\tb\t1\t1\t2\t0.25\n", "computed"),
        (
            "In,Out,N,A\na,b,1,1\n,c,0,0\nx,y,1,0\na,d,1,1\n",
            "format='otsoft' or format='maxent.ot'",
        ),
        ("input,output,hidden,probability,A\na,b,(b),1,1\na,b,b,0.5,0\n", "Make them agree"),
        ("UR,SR,p,HR,A\na\n,b,1\n,c,0\n,,,(c),1\n", "no parse"),
        (CLEAN_TEXT.replace("\ttak", "less likely\n\ttak"), "could be a remark"),
        (HEADER + "a\tb\t1\t0\t1\nc\t0\t1\t0\n", "number in place of its candidate"),
        ("Input,Output,Winner,Frequency,A\na,b,1,30,1\n", "would be read as a constraint"),
        ("Codas\tby me\tnew\tsecond\tdraft\n\t\t\tA\tB\n" + BODY, "headed 'new'"),
        ("Input,Output,Count,Percent,A\na,b,3,75,1\n", "would be read as a constraint"),
        ("\t\t\tA\tB\tH\n" + HARMONY_ROWS, "'H' looks like a computed column"),
        (
            CLEAN_TEXT.replace("tak\tta", "\tTotal\t2.5\ntak\tta"),
            "row 5: This row is the sum",
        ),
        (CLEAN_TEXT + "\tweights\t\t2\t1\n", "row 7: This row looks like a summary"),
        (CLEAN_TEXT + "\n\tLog likelihood\t12.5\n", "row 8: This row looks like a summary"),
        (CLEAN_TEXT + "\nMax\t3\nNoCoda\t1\n", "row 8: This row looks like a summary"),
        (CLEAN_TEXT + "\tmy guess\t\t2.5\t1\n", "row 7: This row looks like a summary"),
        (HEADER + "initial\tvalues\t\t100\t100\n" + BODY, "row 3: This row looks like a summary"),
        (
            CLEAN_TEXT.replace("tak\tta", "\n\tVerbs\ntak\tta"),
            "row 6: This row looks like a heading",
        ),
        (
            CLEAN_TEXT.replace("tak\tta", "\n\tta").replace("2.5", "1"),
            "cell A6: This row follows a blank one",
        ),
        (
            CLEAN_TEXT.replace("\n\tpát", "\nNA\tpát").replace("\n\ttak", "\nNA\ttak"),
            "stands for a blank",
        ),
        (
            CLEAN_TEXT.replace("\t\t\tNoCoda", "\t\tNoCoda"),
            "cell C2: This row of names starts too far",
        ),
        ("Input,Output,Ident-Obs,Max\na,b,1,0\n", "should hold the frequencies"),
        ("Input,Output,Freq,Align(Ft,R),Max\na,b,1,0,1\na,c,0,1,0\n", "one number short"),
        ("Input,Output,Freq1,Freq2,A\na,b,3,75,1\n", "'Freq2' looks like"),
        ("\t\t\tA\tB\tP(x)\na\tb\t1\t1\t2\t0.25\n", "looks like a computed column"),
        (CLEAN_TEXT + "[minimal weight]\t-1\n", "cell B7: A minimal weight"),
        (b"\x00\x01\x02\xff" * 20, "encoding="),
        (b"PK\x03\x04 cut short", "cannot be read"),
    ],
)
def test_read_invalid_table_names_cause(read_content, text, cause):
    with pytest.raises(otio.InputError, match=cause):
        read_content(text)


def test_read_explicit_options_resolve_ambiguity(read_content):
    assert read_content("a,b,Lukum.,A\nx,y,3,1\n", format="otsoft").frequencies.tolist() == [3]
    assert read_content(CLEAN_TEXT.encode("mac_roman"), encoding="mac_roman") == CLEAN_TABLEAUX
    assert (
        read_content("x\ty\tz\tw\tv\n" + CLEAN_TEXT + "a\tb\tc\n", range="A2:E7") == CLEAN_TABLEAUX
    )
    assert read_content("\t\t\tA\tHarmony\na\tb\t1\t1\t2\n").constraints == ("A", "Harmony")


def test_read_merges_repeated_inputs_only_in_data_frames(read_content):
    text = "Input,Output,Frequency,HR\na,b,1,1\nx,y,1,0\na,c,2,0\n"
    merged, separate = read_content(text), read_content(text, format="otsoft")
    assert (merged.inputs, merged.candidates) == (("a", "x"), ("b", "c", "y"))
    assert (merged.source.rows.tolist(), merged.constraints) == ([2, 4, 3], ("HR",))
    assert separate.inputs == ("a", "x", "a")


def test_read_tableau_number_is_forward_filled(read_content):
    text = "Tableau,Input,Output,Freq,A\n1,a,b,1,1\n,a,c,0,0\n2,a,b,0,1\n,a,c,1,0\n"
    assert read_content(text).sizes.tolist() == [2, 2]


def test_read_ot_help_minimal_weights_round_trip(read_content, tmp_path):
    text = CLEAN_TEXT.replace("2.5", "1") + "[end of tableaux]\n[minimal weight]\t2\t\t\t0\n"
    tableaux, expected = read_content(text), (("No Coda", 2), ("Max", 0))
    assert tableaux.source.minimal_weights == expected
    for format in ("json", "ot-help"):
        assert otio.write(tableaux, tmp_path / format, format=format) == ()
        assert otio.read(tmp_path / format).source.minimal_weights == expected
    assert "minimal weights are dropped" in otio.write(tableaux, tmp_path / "a.txt")[0].message


def test_read_tableau_weights_and_overt_forms(read_content):
    weighted = read_content(
        "input\tcandidate\tobs.prob\ttab.prob\tA\na\tb\t.5\t8\t1\na\tc\t.5\t8\t0\n"
    )
    assert (weighted.constraints, weighted.counts.tolist()) == (("A",), [4, 4])
    hgr = read_content("input,output,hidden,probability,A\na,b,(b),3,1\na,c,(c),1,0\na,b,b,3,2\n")
    assert (hgr.overt, hgr.frequencies.tolist()) == (("b", "c", "b"), [3, 1, 0])
    prickett = read_content("UR,SR,p,HR,A\na\n,b,3\n,,,(b),1\n,,,b,2\n,c,1\n,,,(c),0\n")
    assert (
        read_content("Input,Output,p,Hidden,A\na\n,b,3\n,,,(b),1\n,,,b,2\n,c,1\n,,,(c),0\n")
        == prickett
    )
    assert (prickett.overt, prickett.frequencies.tolist()) == (("b", "b", "c"), [3, 0, 1])
