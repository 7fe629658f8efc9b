"""The experiment of Magri's "David defeats Goliath", on its two typologies."""

import itertools
import json
from collections import Counter
from functools import cache

import numpy as np
import pytest

import learners
import otio
from support.brute_force import find_optima
from support.external import get_shared_path
from support.paths import SAMPLES

UNMARKED = {"azba": "pa ap sa as apsa aspa", "voice_aspiration": "ta at"}
TYPOLOGIES = list(UNMARKED)


@cache
def read_sample(name):
    return otio.read(SAMPLES / f"{name}.txt")


@cache
def run_survey(name):
    return learners.survey(read_sample(name), seed=1)


def count_types(languages):
    counts = Counter(language.type for language in languages)
    return [counts[language_type] for language_type in range(1, 6)]


def remove_mirror_languages(languages):
    """Keep the paper's 19: one of each stop/fricative pair, without the smallest and largest."""
    mirror = str.maketrans("pbsz", "szpb")
    kept = {}
    for language in languages[1:-1]:
        if frozenset(form.translate(mirror) for form in language.forms) not in kept:
            kept[frozenset(language.forms)] = language
    return list(kept.values())


def find_language(name, marked):
    forms = {*marked.split(), *UNMARKED[name].split()}
    return next(language for language in run_survey(name).languages if set(language.forms) == forms)


@pytest.mark.parametrize(
    ("name", "grammars", "languages", "by_type"),
    [("azba", 41, 37, [7, 9, 7, 12, 2]), ("voice_aspiration", 56, 40, [11, 17, 2, 10, 0])],
)
def test_survey_counts_grammars_languages_and_types(name, grammars, languages, by_type):
    survey = run_survey(name)
    assert (survey.n_grammars, len(survey.languages)) == (grammars, languages)
    assert count_types(survey.languages) == by_type
    assert not survey.omitted


def test_survey_matches_nineteen_azba_languages_of_paper():
    languages = remove_mirror_languages(run_survey("azba").languages)
    assert count_types(languages) == [3, 5, 4, 6, 1]
    assert [sum(language.can_fail[name] for language in languages) for name in ("bcd", "lfcd")] == [
        3,
        8,
    ]


@pytest.mark.parametrize("name", TYPOLOGIES)
def test_survey_languages_match_exhaustive_reference(name):
    reference = json.loads(
        get_shared_path("papers/magri_languages.json").read_text(encoding="utf-8")
    )
    actual = [sorted(language.forms) for language in run_survey(name).languages]
    assert sorted(actual) == sorted(reference[name]["languages"])


@pytest.mark.parametrize(
    ("name", "marked", "language_type", "outcomes"),
    [
        ("azba", "ba ab za abza asba", 3, {"lfcd": "can fail", "bcd": "succeeds"}),
        ("azba", "ba ab abza azba", 5, {"lfcd": "succeeds", "bcd": "fails"}),
        ("voice_aspiration", "tha ada atha", 4, {"lfcd": "succeeds"}),
        ("voice_aspiration", "tha da ada atha", 4, {"lfcd": "can fail"}),
        ("voice_aspiration", "tha ath ada atha", 4, {"bcd": "fails"}),
    ],
    ids=["14", "15", "18", "19", "20"],
)
def test_learners_match_worked_examples(name, marked, language_type, outcomes):
    target = find_language(name, marked)
    assert target.type == language_type
    for learner, outcome in {**outcomes, "cedra": "succeeds"}.items():
        form = {} if learner == "cedra" else {"form": "paper"}
        runs = learners.repeat(learner, read_sample(name), 20, licit=target.forms, seed=0, **form)
        is_restrictive = {result.findings[0].licit == target.forms for result in runs.results}
        assert (
            is_restrictive
            == {"succeeds": {True}, "can fail": {True, False}, "fails": {False}}[outcome]
        )
        if learner != "cedra":
            assert target.can_fail[learner] == (outcome != "succeeds")
            assert (target.restrictive[learner] == 0) == (outcome == "fails")


def test_lfcd_with_stricter_specificity_solves_example_14_and_fails_15():
    """Section 4: every positional constraint is ranked before any general one."""
    names = read_sample("azba").constraints
    pairs = [f"{positional}={general}" for positional in names[2:4] for general in names[:2]]
    survey = learners.survey(read_sample("azba"), learners="lfcd", pairs=pairs, runs=1)
    can_fail = {tuple(language.forms): language.can_fail["lfcd"] for language in survey.languages}
    assert not can_fail[tuple(find_language("azba", "ba ab za abza asba").forms)]
    assert can_fail[tuple(find_language("azba", "ba ab abza azba").forms)]


def test_cedra_and_restrictive_learn_all_77_languages():
    languages = [language for name in TYPOLOGIES for language in run_survey(name).languages]
    assert len(languages) == 77
    assert np.mean([language.restrictive["cedra"] for language in languages]) >= 0.995
    assert all(language.restrictive["restrictive"] == 1 for language in languages)


@pytest.mark.parametrize(
    ("name", "failures"), [("azba", [36, 6, 15]), ("voice_aspiration", [39, 5, 8])]
)
def test_bcd_and_lfcd_fail_only_on_types_3_to_5(name, failures):
    languages = run_survey(name).languages
    assert [
        sum(language.can_fail[learner] for language in languages)
        for learner in ("cd", "bcd", "lfcd")
    ] == failures
    assert not any(
        language.can_fail[learner]
        for language in languages
        for learner in ("bcd", "lfcd")
        if language.type < 3
    )


@pytest.mark.parametrize(("name", "failures"), [("azba", 14), ("voice_aspiration", 10)])
def test_cedra_without_promotion_overgenerates(name, failures):
    survey = learners.survey(read_sample(name), learners="cedra", promotion="none", seed=1)
    assert sum(language.restrictive["cedra"] < 1 for language in survey.languages) == failures


def test_bcd_without_specificity_fails_on_type_2():
    survey = learners.survey(read_sample("azba"), learners="bcd", pairs="none", runs=1, seed=1)
    type_2_languages = [
        language.forms for language in run_survey("azba").languages if language.type == 2
    ]
    assert [
        language.can_fail["bcd"]
        for language in survey.languages
        if language.forms in type_2_languages
    ] == [True] * 9


@pytest.mark.parametrize("name", TYPOLOGIES)
def test_restrictive_generates_each_language_in_either_stratum_order(name):
    tableaux = read_sample(name)
    faithful = np.array(tableaux.inputs)[tableaux.tableau_index] == np.array(tableaux.candidates)
    for target in run_survey(name).languages:
        result = learners.restrictive(tableaux, licit=target.forms)
        strata = result.grammar.to_column_strata(tableaux)
        for step in (1, -1):
            order = itertools.chain.from_iterable(stratum[::step] for stratum in strata)
            is_licit = find_optima(tableaux, order)[faithful]
            assert list(itertools.compress(tableaux.inputs, is_licit)) == target.forms
        assert result.findings[0].undetermined == []
