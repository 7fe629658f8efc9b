"""Licit forms on small random typologies, against every total order."""

import itertools
import random

import numpy as np
import pytest

import learners
from learners.demotion.forms import FaithfulForms
from support.brute_force import find_optima, iter_total_orders
from support.factories import make_tableaux
from support.phonotactics import (
    compute_language,
    convert_pairs_to_names,
    generate_typology,
    map_orders_to_languages,
    sample_forms,
)


def generate_irregular_tableaux(seed):
    """Generate shuffled, duplicate and tied rows, unusual violations, and missing faithful rows.

    The winners are those of one ranking. Returns the tableaux, and each form's faithful row.
    """
    rng = random.Random(seed)
    inputs, faithful, start = [], {}, 0
    for index in range(rng.randint(2, 6)):
        rows = [
            (
                f"o{position}",
                0,
                rng.choice([0, 1]),
                1,
                *rng.choices([0, 0, 1, -1, 0.5, 300], k=3),
            )
            for position in range(rng.randint(1, 3))
        ]
        label = rng.choice([f"[f{index}]", f"f.{index}", None]) if index else "f0"
        if label:
            rows.append((label, 0, 0, 0, *rng.choices([0, 1, 2], k=3)))
        rows += rng.choices(rows, k=rng.randint(0, 2))
        rng.shuffle(rows)
        if label:
            faithful[f"/f{index}/"] = start + [row[0] for row in rows].index(label)
        inputs.append((f"/f{index}/", rows))
        start += len(rows)
    tableaux = make_tableaux("Max Dep *A *B *C", *inputs)
    trained = np.array([True] + [rng.random() < 0.4 for _ in inputs[1:]])[tableaux.tableau_index]
    return tableaux.replace(
        frequencies=find_optima(tableaux, rng.sample(range(5), 5)) & trained
    ), faithful


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("rcd", {}),
        ("bcd", {}),
        ("lfcd", {}),
        ("bcd", {"form": "paper", "seed": 0}),
        ("lfcd", {"form": "paper", "seed": 0}),
        ("cd", {"seed": 0}),
        ("cedra", {"seed": 0}),
        ("cedra", {"seed": 0, "promotion": "none"}),
    ],
)
def test_learners_fit_data_and_report_licit_forms(name, options):
    for seed in range(60):
        tableaux, apriori = generate_typology(seed), [(1, 4)] if seed % 4 == 0 else []
        observed = set(sample_forms(tableaux, seed))
        learn = getattr(learners, name)
        result = learn(
            tableaux, licit=observed, apriori=convert_pairs_to_names(tableaux, apriori), **options
        )
        orders = map_orders_to_languages(tableaux, apriori)
        assert result.consistent == any(language >= observed for language in orders.values())
        if result.consistent:
            strata = result.grammar.to_column_strata(tableaux)
            possible = [orders[tuple(order)] for order in iter_total_orders(strata)]
            always_licit, ever_licit = frozenset.intersection(*possible), frozenset.union(*possible)
            finding = result.findings[0]
            assert observed <= set(finding.licit) == always_licit
            assert (set(finding.let_in), set(finding.undetermined)) == (
                always_licit - observed,
                ever_licit - always_licit,
            )


def test_form_classification_matches_total_orders():
    has_undetermined = False
    for seed in range(200):
        tableaux, rng = generate_typology(seed), random.Random(seed)
        levels = [rng.randrange(3) for _ in range(5)]
        strata = [
            [column for column in range(5) if levels[column] == level]
            for level in sorted(set(levels))
        ]
        possible = [compute_language(tableaux, order) for order in iter_total_orders(strata)]
        always_licit, ever_licit = frozenset.intersection(*possible), frozenset.union(*possible)
        forms = FaithfulForms(tableaux)
        assert [set(forms.get_labels(indices)) for indices in forms.classify_forms(strata)] == [
            always_licit,
            ever_licit - always_licit,
        ]
        has_undetermined |= ever_licit > always_licit
    assert has_undetermined


def test_learners_on_irregular_tableaux_match_total_orders():
    for seed in range(80):
        tableaux, faithful = generate_irregular_tableaux(seed)
        optima = {order: find_optima(tableaux, order) for order in itertools.permutations(range(5))}
        licit = {
            order: frozenset(form for form, row in faithful.items() if optima[order][row])
            for order in optima
        }
        survey = learners.survey(tableaux, runs=1, seed=0)
        assert {frozenset(language.forms) for language in survey.languages} == set(licit.values())
        consistent = {order for order in optima if optima[order][tableaux.frequencies > 0].all()}
        for name in ("rcd", "bcd", "lfcd", "cd", "cedra", "restrictive"):
            result = getattr(learners, name)(tableaux)
            orders = list(map(tuple, iter_total_orders(result.grammar.to_column_strata(tableaux))))
            assert consistent.issuperset(orders)
            learned = set(result.findings[0].licit)
            assert learned == frozenset.intersection(*(licit[order] for order in orders))
        assert not any(licit[order] < learned for order in consistent)
