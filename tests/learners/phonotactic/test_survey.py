"""Surveys against exhaustive search, and their limits."""

import itertools
from functools import cache

import numpy as np
import pytest

import learners
import otio
from learners.demotion import choice_rules
from learners.demotion.forms import FaithfulForms
from learners.demotion.specificity import build_strict_specificity_graph
from learners.erc.matrix import DemotionState
from learners.progress import Budget
from otsuite.reports.survey import build_survey_document
from support.brute_force import find_optima
from support.paths import SAMPLES
from support.phonotactics import (
    convert_pairs_to_names,
    generate_typology,
    map_orders_to_languages,
)

AZBA = SAMPLES / "azba.txt"


def iter_reachable_orders(erc_matrix, active_mask, unranked, rule):
    """Yield each total order that `rule` can build, by following every choice."""
    if not unranked:
        yield ()
        return
    free = [column for column in unranked if not erc_matrix.l_masks[column] & active_mask]
    for choice in rule(DemotionState(erc_matrix, active_mask, unranked, free)):
        remaining = [column for column in unranked if column not in choice]
        suffixes = list(
            iter_reachable_orders(
                erc_matrix, active_mask & ~erc_matrix.find_pairs_with_w(choice), remaining, rule
            )
        )
        yield from (
            prefix + suffix for prefix in itertools.permutations(choice) for suffix in suffixes
        )


@cache
def enumerate_partial_orders(constraint_count):
    """Map every partial order, as an intersection of total orders, to its refinements."""
    total_orders = {
        order: set(itertools.combinations(order, 2))
        for order in itertools.permutations(range(constraint_count))
    }
    orders = {frozenset(pairs) for pairs in total_orders.values()}
    frontier = set(orders)
    while (
        frontier := {
            partial.intersection(total) for partial in frontier for total in total_orders.values()
        }
        - orders
    ):
        orders |= frontier
    return {
        partial: [order for order, pairs in total_orders.items() if partial <= pairs]
        for partial in orders
    }


def classify_partial_order(pairs, specificity):
    types = [1]
    for higher, lower in pairs:
        if higher in specificity and lower in specificity:
            classes = [
                "positional" if specificity[column] else "general" for column in (higher, lower)
            ]
            if lower in specificity[higher]:
                types.append(2)
            elif classes == ["general", "positional"] or higher in specificity[lower]:
                types.append(5)
            else:
                types.append(4 if classes[0] == classes[1] else 3)
    return max(types)


def test_survey_matches_exhaustive_search():
    assert len(enumerate_partial_orders(5)) == 4231  # the number of labelled posets on five points
    cases_seen = set()
    for seed in range(120):
        tableaux = generate_typology(seed)
        orders, forms, specificity = (
            map_orders_to_languages(tableaux),
            FaithfulForms(tableaux),
            build_strict_specificity_graph(tableaux),
        )
        survey = learners.survey(tableaux, runs=3, seed=seed)
        assert survey.n_grammars == len(
            {find_optima(tableaux, order).tobytes() for order in orders}
        )
        lowest_types = {}
        for pairs, refinements in enumerate_partial_orders(5).items():
            first = orders[refinements[0]]
            if all(orders[order] == first for order in refinements):
                lowest_types[first] = min(
                    lowest_types.get(first, 5), classify_partial_order(pairs, specificity)
                )
        assert {
            frozenset(language.forms): language.type for language in survey.languages
        } == lowest_types
        cases_seen |= set(lowest_types.values())
        rules = {
            "cd": choice_rules.list_free_choices,
            "bcd": choice_rules.make_bcd_rule(
                tableaux.faithfulness, specificity, Budget("", 10**9)
            ),
            "lfcd": choice_rules.make_lfcd_rule(tableaux.faithfulness, specificity),
        }
        for language, (name, rule) in itertools.product(survey.languages, rules.items()):
            erc_mask = forms.build_pair_mask(
                np.flatnonzero(np.isin(tableaux.inputs, language.forms))
            )
            reachable_orders = iter_reachable_orders(
                forms.erc_matrix, erc_mask, list(range(5)), rule
            )
            ever_licit = frozenset.union(*(orders[order] for order in reachable_orders)) - set(
                language.forms
            )
            assert set(language.can_let_in[name]) == ever_licit
            assert {form for form, _ in language.let_in[name]} <= ever_licit
            assert language.restrictive["restrictive"] == 1
    assert cases_seen == {1, 2, 3, 4, 5}


def test_survey_respects_apriori_rankings():
    for seed in range(20):
        tableaux, apriori = generate_typology(seed), [(1, 4), (4, 0)]
        survey = learners.survey(
            tableaux, runs=2, seed=0, apriori=convert_pairs_to_names(tableaux, apriori)
        )
        possible = set(map_orders_to_languages(tableaux, apriori).values())
        assert {frozenset(language.forms) for language in survey.languages} == possible
        assert all(language.restrictive["restrictive"] == 1 for language in survey.languages)


def test_survey_results_are_independent_of_other_learners():
    together = learners.survey(otio.read(AZBA), seed=2, runs=3, learners=["cd", "LFCD"])
    alone = learners.survey(otio.read(AZBA), seed=2, runs=3, learners="lfcd")
    proportions = [{"lfcd": language.restrictive["lfcd"]} for language in together.languages]
    assert [language.restrictive for language in alone.languages] == proportions


def test_survey_omits_analyses_past_step_limit():
    survey = learners.survey(otio.read(AZBA), runs=1, max_steps=1, max_trials=10)
    assert {"type", "cedra", "restrictive", "bcd", "tie-breaks of cd"} <= set(survey.omitted)
    truncated = next(
        language for language in survey.to_dict()["languages"] if "cedra" in language["omitted"]
    )
    assert "cedra" not in truncated["restrictive"] and "type" not in truncated
    text = otio.documents.to_text(build_survey_document(survey))
    assert "unknown" in text and "Raise max_trials=" in text
    with pytest.raises(learners.OutOfSteps, match="37 languages"):
        learners.survey(otio.read(AZBA), max_languages=36)
    with pytest.raises(learners.OutOfSteps, match=r"41 patterns.*max_patterns="):
        learners.survey(otio.read(AZBA), max_patterns=40)
