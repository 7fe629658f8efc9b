"""The ranking conditions of a language, against all total rankings and Magri's diagrams."""

from functools import cache

import pytest

import learners
import otio
from learners.erc.fred import RankingArgument
from learners.errors import OutOfSteps, SettingError
from support.paths import SAMPLES
from support.phonotactics import convert_pairs_to_names, generate_typology, map_orders_to_languages

UNMARKED = {"azba": "pa ap sa as apsa aspa", "voice_aspiration": "ta at"}
PAPER_NAMES = {
    "azba": ["F1", "F2", "F1pos", "F2pos", "M1", "M2", "M"],
    "voice_aspiration": ["F1", "F2", "F1pos", "F2pos", "M1", "M2", "M3", "M4"],
}


@cache
def run_survey(name):
    tableaux = otio.read(SAMPLES / f"{name}.txt")
    return learners.survey(tableaux, learners=["bcd", "bcd-nonspecific"], runs=1, seed=0)


def obeys_arguments(order, arguments):
    return all(
        min(map(order.index, any_of)) < min(map(order.index, dominated))
        for any_of, dominated in arguments
    )


def assert_conditions_are_exact(survey, apriori=()):
    """Compare with every total ranking, and return how many languages need alternatives."""
    languages = map_orders_to_languages(survey.tableaux, apriori)
    disjunctive_count = 0
    for number, language in enumerate(survey.languages, 1):
        necessary, alternatives = survey.find_conditions(number)
        expected = {order for order, forms in languages.items() if forms == set(language.forms)}
        assert expected == {
            order
            for order in languages
            if any(obeys_arguments(order, arguments) for arguments in alternatives)
        }
        assert all(obeys_arguments(order, necessary) for order in expected)
        disjunctive_count += len(alternatives) > 1
    return disjunctive_count


def test_conditions_match_brute_force():
    disjunctive_count = 0
    for seed in range(50):
        tableaux, apriori = generate_typology(seed), [(4, 0)] * (seed % 3 == 0)
        names = convert_pairs_to_names(tableaux, apriori)
        survey = learners.survey(tableaux, learners="cd", runs=1, seed=0, apriori=names)
        disjunctive_count += assert_conditions_are_exact(survey, apriori)
    assert disjunctive_count > 10


@pytest.mark.parametrize(
    ("name", "marked", "dominations"),
    [
        # The paper's text names these dominations of each diagram.
        ("azba", "ba ab za abza asba", [("F2pos", "F1")]),  # (14b)
        ("azba", "ba ab abza azba", [("F1", "F2pos")]),  # (15b)
        ("voice_aspiration", "tha ada atha", [("F2pos", "F1pos"), ("M1", "F1pos")]),  # (18b)
        ("voice_aspiration", "tha da ada atha", [("F2pos", "F1pos"), ("F1pos", "M1")]),  # (19b)
        ("voice_aspiration", "tha ath ada atha", [("M1", "F1pos")]),  # (20b)
    ],
)
def test_conditions_match_paper_diagrams(name, marked, dominations):
    survey, names = run_survey(name), PAPER_NAMES[name]
    forms = {*marked.split(), *UNMARKED[name].split()}
    number = [set(language.forms) for language in survey.languages].index(forms) + 1
    [arguments] = survey.find_conditions(number).alternatives
    named = [RankingArgument.from_columns(argument, names) for argument in arguments]
    closure = {(high[0], low) for high, lows in named if len(high) == 1 for low in lows}
    for _ in names:
        closure |= {(a, d) for a, b in closure for c, d in closure if b == c}
    assert set(dominations) <= closure
    disjunctions = [str(argument) for argument in named if len(argument.any_of) > 1]
    assert disjunctions == (["At least one of {F2, F2pos} >> M2"] if "ath" in forms else [])


@pytest.mark.parametrize(("name", "failure_count"), [("azba", 28), ("voice_aspiration", 27)])
def test_bcd_nonspecific_keeps_language_types(name, failure_count):
    languages = run_survey(name).languages
    assert sum(language.can_fail["bcd-nonspecific"] for language in languages) == failure_count
    type_two = [language for language in languages if language.type == 2]
    assert len(type_two) == {"azba": 9, "voice_aspiration": 17}[name]
    if name == "azba":  # footnote 3
        assert all(language.can_fail["bcd-nonspecific"] for language in type_two)
        assert not any(language.can_fail["bcd"] for language in type_two)


def test_show_languages_adds_conditions_to_json():
    survey = learners.survey(run_survey("azba").tableaux, learners="cd", show_languages=[18])
    *others, language = survey.to_dict()["languages"][:18]
    expected = {"any_of": ["Agree(voice)"], "dominates_all": ["*VoicedFric"]}
    assert expected in language["conditions"]["necessary"]
    assert not any("conditions" in other for other in others)


def test_find_conditions_rejects_unknown_language_and_obeys_step_limit():
    with pytest.raises(SettingError, match="no language 38"):
        run_survey("azba").find_conditions(38)
    survey = learners.survey(run_survey("azba").tableaux, learners="cd", runs=1, max_steps=5)
    with pytest.raises(OutOfSteps):
        survey.find_conditions(18)
