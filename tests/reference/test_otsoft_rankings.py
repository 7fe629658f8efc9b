"""Strata and analyses, compared with OTSoft's reports; with corrected values where OTSoft errs."""

import pytest

import learners
import otio
from support.external import get_shared_path, load_golden_cases

OTSOFT_NECESSITY = {
    "necessary": "necessary",
    "unnecessary": "unnecessary",
    "violated_faithfulness": "unnecessary_but_faithfulness_violated_by_winner",
}


def run_case(case):
    """Run a golden case's learner. Return the result, and the case with its corrected values."""
    directory = get_shared_path("otsoft_golden")
    expected = case if case["trust"] == "right" else case | case["trust"]["right"]
    tableaux = otio.read(directory / case["input_file"])
    options = {"basis": "mib" if case["options"]["use_mib"] else "skeletal"}
    if case["options"].get("specific"):
        options["specific"] = True
    if case["apriori_file"]:
        options["apriori"] = otio.read_apriori(directory / case["apriori_file"], tableaux)
    return getattr(learners, case["algorithm"])(tableaux, **options), expected


def abbreviate_names(names, tableaux):
    return [tableaux.abbreviations[tableaux.constraints.index(name)] for name in names]


def test_strata_match_otsoft():
    cases = load_golden_cases("rcd", "bcd", "lfcd")
    assert len(cases) == 17
    for result, expected in map(run_case, cases):
        assert result.consistent, expected["id"]
        if expected["strata"]:
            strata = [abbreviate_names(stratum, result.tableaux) for stratum in result.strata]
            assert strata == expected["strata"], expected["id"]


@pytest.mark.parametrize(("learner", "case_count"), [("rcd", 8), ("bcd", 4), ("lfcd", 5)])
def test_analyses_match_otsoft(learner, case_count):
    cases = load_golden_cases(learner)
    assert len(cases) == case_count
    compared_keys = set()
    for result, expected in map(run_case, cases):
        details, tableaux = result.details(), result.tableaux
        statuses = [OTSOFT_NECESSITY[details["necessity"][name]] for name in tableaux.constraints]
        actual = {
            "ranking_arguments": [
                {side: abbreviate_names(names, tableaux) for side, names in argument.items()}
                for argument in details["arguments"]
            ],
            "necessity": dict(zip(tableaux.abbreviations, statuses, strict=True)),
            "unnecessary_removable_together": details["removable_together"],
            "mini_tableaux": [
                {key: pair[key] for key in ("input", "winner", "loser")}
                for pair in details["mini_tableaux"]
            ],
        }
        assert details["n_rankings"] == expected["total_rankings_consistent"], expected["id"]
        for key in actual.keys() & expected.keys():
            assert actual[key] == expected[key], (expected["id"], key)
            compared_keys.add(key)
    assert compared_keys == actual.keys()
