"""Overgeneration is reported only if the data can test it."""

import itertools

import pytest

import learners
from otio.documents import to_text
from otsuite.reports.dispatch import summarize_finding
from otsuite.reports.result import build_result_document
from otsuite.reports.runs import build_runs_document
from otsuite.reports.survey import build_survey_document
from support.brute_force import find_optima
from support.factories import make_tableaux
from support.phonotactics import (
    generate_typology,
    sample_forms,
)

GENERAL_LEARNERS = ["rcd", "bcd", "lfcd"]
PHONOTACTIC_LEARNERS = ["cd", "cedra", "restrictive"]
ALL_LEARNERS = GENERAL_LEARNERS + PHONOTACTIC_LEARNERS
OBSERVED = ("ta", [("ta", 1, 0, 0), ("a", 0, 1, 0)])
DELETING = ("pat", [("pat", 0, 0, 1), ("pa", 1, 1, 0)])
TEST_FORM = ("ka", [("ka", 0, 0, 0), ("a", 0, 1, 0)])


def render_report(result):
    return " ".join(to_text(build_result_document(result)).split())


@pytest.mark.parametrize("name", ["rcd", "bcd", "lfcd", "cd", "cedra"])
def test_report_deletion_under_unrecognized_constraint_is_not_faithful(name):
    tableaux = make_tableaux(
        "NoCoda Parse Dep", ("/tak/", [("ta", 1, 0, 1, 0), ("ta.ki", 0, 0, 0, 1)])
    )
    result = getattr(learners, name)(tableaux)
    assert "licit" not in result.to_dict()
    assert "Licit" not in render_report(result)


@pytest.mark.parametrize("name", ALL_LEARNERS)
def test_report_without_test_forms_states_not_tested(name):
    tableaux = make_tableaux("Max *Coda", OBSERVED)
    result = getattr(learners, name)(tableaux)
    repeated = learners.repeat(name, tableaux, 2)
    for data in (result.to_dict(), repeated.to_dict()):
        assert data["overgeneration_tested"] is False
        assert not {"let_in", "left_open", "share_letting_in_nothing"} & data.keys()
    for text in (render_report(result), to_text(build_runs_document(repeated))):
        assert "Overgeneration was not tested" in text
        assert "none of" not in text and "search finished" not in text


@pytest.mark.parametrize("name", ALL_LEARNERS)
def test_licit_keys_with_alternations_need_phonotactic_learner_and_test_form(name):
    learn = getattr(learners, name)
    assert "licit" not in learn(make_tableaux("Max *Coda", OBSERVED, DELETING)).to_dict()
    data = learn(make_tableaux("Max *Coda", DELETING, TEST_FORM)).to_dict()
    assert data.get("let_in") == (["ka"] if name in PHONOTACTIC_LEARNERS else None)


def test_let_in_excludes_output_of_another_input():
    output_form = ("pa", [("pa", 0, 0, 0), ("a", 0, 1, 0)])
    result = learners.cd(make_tableaux("Max *Coda", DELETING, output_form, TEST_FORM))
    assert result.to_dict()["let_in"] == ["ka"]


def test_summary_distinguishes_none_from_undecided():
    tableaux = make_tableaux("Max *Coda", OBSERVED, ("pat", [("pat", 0, 0, 1), ("pa", 0, 1, 0)]))
    assert "Overgenerated: none of the file's 1 " in render_report(learners.bcd(tableaux))
    assert "Overgenerated: undecided." in render_report(learners.rcd(tableaux))


def test_overgeneration_tested_matches_brute_force():
    outcomes = set()
    for seed in range(60):
        tableaux = generate_typology(seed)
        observed = sample_forms(tableaux, seed)
        possible = set()
        for order in itertools.permutations(range(5)):
            is_licit = find_optima(tableaux, order)[tableaux.offsets[:-1]]
            possible.update(itertools.compress(tableaux.inputs, is_licit))
        result = learners.rcd(tableaux, licit=observed)
        if result.consistent:
            expected = bool(possible - set(observed))
            assert result.to_dict()["overgeneration_tested"] == expected
            outcomes.add(expected)
        for language in learners.survey(tableaux, runs=1, learners="cd").languages:
            assert language.tested == bool(possible - set(language.forms))
    assert outcomes == {True, False}


def test_survey_with_one_language_reports_no_share():
    result = learners.survey(make_tableaux("Max *Coda", OBSERVED), runs=1)
    text = to_text(build_survey_document(result))
    assert "Overgeneration was not tested" in text and "100.0%" not in text
    assert result.to_frame()["restrictive"].isna().all()


def test_summary_with_alternations_omits_licit_forms():
    faithful = ("ta", [("ta", 1, 0, 0), ("a", 0, 1, 0)])
    unfaithful = ("pat", [("at", 0, 1, 1), ("pa", 1, 1, 0)])
    for tableaux, has_summary in ([faithful], True), ([faithful, unfaithful], False):
        result = learners.rcd(make_tableaux("Max *Coda", *tableaux))
        assert bool(summarize_finding(result.findings[0], result)) == has_summary
