"""OTSoft's files for the learners that return a ranking."""

import pytest

import otio
from support.factories import make_tableaux
from support.otsoft_files import DELETION
from support.paths import SAMPLES


def test_sorted_file_preserves_rows(output):
    strata = output.run_command("learn", "rcd", DELETION)["strata"]
    before, after = otio.read(DELETION), otio.read(output.directory / "deletionSorted.txt")
    stratum_by_name = {name: index for index, stratum in enumerate(strata) for name in stratum}
    stratum_indices = [stratum_by_name[name] for name in after.constraints]
    assert stratum_indices == sorted(stratum_indices)

    def list_sorted_rows(tableaux):
        columns = [tableaux.find_column(name) for name in before.constraints]
        violations = tableaux.compact_violations[:, columns].tolist()
        fields = tableaux.tableau_index, tableaux.candidates, tableaux.frequencies, violations
        return sorted(zip(*fields, strict=True))

    assert list_sorted_rows(after) == list_sorted_rows(before)
    assert (after.ercs().winner_by_input == after.offsets[:-1])[after.attested].all()
    assert after.candidates != before.candidates


def test_hasse_file_marks_disjunctions_and_escapes_labels(output, tmp_path):
    names = ['A "x"', "B\\", "C", "*D…é&"]
    pairs = (
        ("i", [("w", 1, 0, 0, 1, 0), ("l", 0, 1, 1, 0, 0)]),
        ("j", [("w", 1, 0, 0, 0, 1), ("l", 0, 0, 0, 1, 0)]),
    )
    otio.write(make_tableaux(names, *pairs), tmp_path / "t.txt")
    output.run_command("learn", "rcd", tmp_path / "t.txt")
    assert '      At least one of { A "x", B\\ } >> C' in output.read_lines(
        "DraftOutput.txt", "cp1252"
    )
    assert output.read_lines("Hasse.txt") == [
        "digraph G {",
        r'   1 [label="A \"x\"",fontsize = 14]',
        r'   2 [label="B\\",fontsize = 14]',
        '   3 [label="C",fontsize = 14]',
        '   4 [label="*D&#8230;&#233;&amp;",fontsize = 14]',
        '   1 -> 3 [fontsize=11,style=dotted,label="or"]',
        '   2 -> 3 [fontsize=11,style=dotted,label="or"]',
        "   3 -> 4 [fontsize=11]",
        "}",
    ]


@pytest.mark.parametrize("name", ["bcd", "lfcd", "edcd", "cd", "cedra", "restrictive"])
def test_ranking_report_lists_strata(output, name):
    licit = [] if name == "edcd" else ["--licit", "sa,za,as"]
    strata = output.run_command("learn", name, SAMPLES / "azba.txt" if licit else DELETION, *licit)[
        "strata"
    ]
    result = output.read_report(encoding="latin-1")["1. Result"]
    listed = [line.strip().split("  ")[0] for line in result[1:]]
    assert listed == [
        line
        for number, stratum in enumerate(strata, 1)
        for line in (f"Stratum #{number}", *stratum)
    ]
