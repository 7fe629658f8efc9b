"""Typologies compared with OTSoft's output and with published results."""

import csv

import openpyxl
import pytest

import learners
import otio
from support.external import get_shared_path, load_golden_cases


def read_golden_tableaux(name):
    return otio.read(get_shared_path(f"otsoft_golden/inputs/{name}.txt"))


def test_typology_matches_otsoft_golden_files():
    cases = load_golden_cases("factorial_typology")
    assert (len(cases), sum("pattern_strata" in case for case in cases)) == (5, 2)
    for case in cases:
        expected = case | ({} if case["trust"] == "right" else case["trust"]["right"])
        tableaux = otio.read(get_shared_path(f"otsoft_golden/{case['input_file']}"))
        side_file = case["apriori_file"] and get_shared_path(
            f"otsoft_golden/{case['apriori_file']}"
        )
        apriori = otio.read_apriori(side_file, tableaux) if side_file else ()
        actual = learners.typology(tableaux, apriori=apriori).to_dict(grammars=True)
        for key in "inputs", "patterns", "t_order":
            assert actual[key] == expected[key]
        (attested,) = actual["attested"]
        assert actual["patterns"][attested - 1] == list(expected["marked_as_winner"].values())
        assert actual["viable"] == [
            [name for name, wins in outputs.items() if wins]
            for outputs in expected["derivable"].values()
        ]
        if "pattern_strata" in expected:
            abbreviations = dict(zip(tableaux.constraints, tableaux.abbreviations, strict=True))
            assert expected["pattern_strata"] == [
                [[abbreviations[name] for name in stratum] for stratum in grammar["strata"]]
                for grammar in actual["grammars"]
            ]


def test_typology_matches_otsoft_ilokano():
    typology = learners.typology(read_golden_tableaux("IlokanoHiatusResolution"))
    assert (typology.n_patterns, typology.attested) == (12, [6])
    assert (len(typology.grammars.arguments(6)), typology.volumes[6]) == (5, 34_560)


def test_typology_matches_anttila_with_merged_and_split_ties():
    tableaux = read_golden_tableaux("AnttilaFinnishGenitivePlurals")
    merged, separate = (learners.typology(tableaux, split_ties=split) for split in (False, True))
    assert (merged.n_patterns, separate.n_patterns, len(separate.t_order)) == (146, 216, 153)
    assert sum(" & " in output for pattern in merged.patterns for output in pattern) == 70
    assert [merged.volumes[pattern] for pattern in merged.attested] == [42_240]


def test_typology_matches_spot_kinyambo():
    book = openpyxl.load_workbook(
        get_shared_path("corpus/spot/AMP 2018 Kinyambo.xlsx"), data_only=True
    )
    rows = [[cell for cell in row if cell] for row in book["FacTyp-Kinyambo"].values]
    published = [[x.replace("\n", " & ") for x in row[2::2]] for row in rows[3:] if row]
    typology = learners.typology(
        otio.read(get_shared_path("corpus/spot/AMP2018_kinyambo_tableau.txt"))
    )
    assert len(published) == 8
    assert typology.patterns == published
    assert typology.attested is None


@pytest.mark.parametrize(("framework", "n"), [("ot", 50), ("hg", 52)])
def test_typology_matches_milenkovic(framework, n):
    directory = get_shared_path("corpus/milenkovic-phonology")
    header, *rows = csv.reader((directory / "baseline model result.csv").read_text().splitlines())
    typology = learners.typology(otio.read(directory / "baseline model.txt"), framework=framework)
    assert list(typology.tableaux.inputs) == header[1:-1]
    assert typology.n_patterns == n
    assert sorted(typology.patterns) == sorted(row[1:-1] for row in rows if framework in row[-1])
    if framework == "hg":
        hg_only_patterns = [typology.patterns[pattern] for pattern in typology.hg_only]
        assert hg_only_patterns == [row[1:-1] for row in rows if row[-1] == "hg"]
