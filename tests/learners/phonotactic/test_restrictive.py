"""The exact phonotactic learner against brute force."""

import learners
import otio
from support.brute_force import iter_total_orders
from support.paths import SAMPLES
from support.phonotactics import (
    compute_language,
    convert_pairs_to_names,
    generate_typology,
    join_notes,
    map_orders_to_languages,
    sample_forms,
)

AZBA = otio.read(SAMPLES / "azba.txt")


def compute_refinement_languages(result):
    strata = result.grammar.to_column_strata(result.tableaux)
    return {compute_language(result.tableaux, order) for order in iter_total_orders(strata)}


def test_restrictive_finds_minimal_language():
    cases_seen = set()
    for seed in range(400):
        tableaux, apriori = generate_typology(seed), [(4, 1)] if seed % 4 == 0 else []
        observed = sample_forms(tableaux, seed)
        consistent = {
            language
            for language in map_orders_to_languages(tableaux, apriori).values()
            if language >= set(observed)
        }
        result = learners.restrictive(
            tableaux, licit=observed, apriori=convert_pairs_to_names(tableaux, apriori)
        )
        assert result.consistent == bool(consistent)
        if not consistent:
            cases_seen.add("none")
            continue
        (learned,) = compute_refinement_languages(result)
        assert learned in consistent
        assert not any(other < learned for other in consistent)
        data = result.to_dict()
        assert data["finished"]
        assert set(data["licit"]) == learned
        assert set(data["avoidable"]) == learned - frozenset.intersection(*consistent)
        cases_seen.add("several" if data["avoidable"] else "one")
    assert cases_seen == {"none", "one", "several"}


def test_restrictive_past_max_steps_reports_unfinished_search():
    result = learners.restrictive(AZBA, licit=["ab", "abza"], max_steps=1)
    data = result.to_dict()
    assert not data["finished"] and "avoidable" not in data
    assert result.log_likelihood == 0
    assert "max_steps=" in join_notes(result)
