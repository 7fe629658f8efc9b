"""The `hg` learner: its settings, result and report."""

import numpy as np
import pytest
from hypothesis import given, settings

import learners
import otio
from support.ercs import make_chain_differences, make_tableaux_from_differences, render_report
from support.factories import generate_tableaux, make_tableaux
from support.paths import SAMPLES


@settings(max_examples=60)
@given(generate_tableaux())
def test_hg_fits_whenever_rcd_does(tableaux):
    result, rcd_result = learners.hg(tableaux), learners.rcd(tableaux)
    assert result.ranking_exists == rcd_result.consistent
    assert result.consistent == (rcd_result.consistent or rcd_result.weights_would_fit)
    if result.consistent:
        assert result.prediction.wrong.tolist() == result.prediction.classification.tied.tolist()


@pytest.mark.parametrize(
    ("min_weight", "expected"),
    [(1, [3, 2, 2]), (0, [3, 2, 2]), (5, [6, 5, 5]), ({"*DD": 4}, [5, 2, 4])],
)
def test_hg_fits_gang_effect_with_min_weight(min_weight, expected):
    data = learners.hg(otio.read(SAMPLES / "gang_effect.txt"), min_weight=min_weight).to_dict()
    assert list(data["values"].values()) == expected
    assert data["consistent"] and not data["ranking_exists"]


def test_hg_reads_min_weights_from_ot_help_file(tmp_path):
    lines = ["|||NoCoda|Max|Dep", "|||NoCoda|Max|Dep", "pat|pa|1||1|", "|pat||1||", "|pata||||1"]
    lines += ["[end of tableaux]", "[minimal weight]|3|||5|"]
    path = tmp_path / "coda.txt"
    path.write_text("\n".join(lines).replace("|", "\t"))
    tableaux = otio.read(path)
    for options, expected in [
        ({}, [6, 5, 6]),
        ({"without": ["Max"]}, [3, 3]),
        ({"min_weight": 0}, [1, 0, 1]),
        ({"min_weight": {"Max": 1}}, [3, 1, 3]),
    ]:
        assert list(learners.hg(tableaux, **options).grammar.values.values()) == expected
    stored_settings = learners.hg(tableaux).to_dict()["settings"]
    assert stored_settings["min_weight"] == {"NoCoda": 3, "Max": 5, "Dep": 3}


def test_hg_gives_apriori_dominator_greater_weight():
    tableaux, apriori = otio.read(SAMPLES / "gang_effect.txt"), [("*DD", "*D…D")]
    assert list(learners.hg(tableaux, apriori=apriori).grammar.values.values()) == [4, 2, 3]
    assert learners.rcd(tableaux, apriori=apriori).weights_would_fit


def test_conflict_includes_apriori_rankings():
    tableaux, apriori = make_tableaux_from_differences([[0, 1, -1], [1, 0, -2]]), [("C2", "C0")]
    result = learners.hg(tableaux, apriori=apriori)
    conflict = result.to_dict()["conflict"]
    assert [(pair["input"], pair["times"]) for pair in conflict["pairs"]] == [("i1", 1)]
    assert (conflict["apriori"], conflict["apriori_times"]) == ([["C2", "C0"]], [1])
    assert "a priori: C2 > C0" in render_report(result)
    assert learners.rcd(tableaux, apriori=apriori).weights_would_fit is False


def test_ranking_exists_respects_apriori_rankings():
    result = learners.hg(make_tableaux_from_differences([[3, -1]]), apriori=[("C1", "C0")])
    assert result.grammar.values == {"C0": 1, "C1": 2} and not result.ranking_exists


def test_hg_minimizes_sum_with_large_violation_counts():
    rows = [[-1, 0, 69800, 69800], [199, 200, 0, 0], [-1, 70000, 0, 69800], [-1, 70000, -200, -200]]
    result = learners.hg(make_tableaux_from_differences(rows), min_weight=0)
    assert list(result.grammar.values.values()) == [0, 1 / 200, 0, 1 / 69800]
    assert "1.43266e-05" in render_report(result)


def test_hg_is_exact_up_to_53_bits():
    result = learners.hg(make_tableaux_from_differences(make_chain_differences(53)))
    assert list(result.grammar.values.values()) == [2**n - 1 for n in range(53, 0, -1)]
    assert result.prediction.accuracy == 1


@pytest.mark.parametrize(("length", "factor"), [(54, 2), (70, 2), (200, 2), (20, 10), (400, 10)])
def test_hg_is_consistent_but_omits_weights_on_overflow(length, factor):
    result = learners.hg(make_tableaux_from_differences(make_chain_differences(length, factor)))
    data = result.to_dict()
    assert data["consistent"] and data["omitted"] == ["values"] and "values" not in data
    assert "too large" in render_report(result)


def test_hg_fits_80_constraints_and_9000_candidates():
    rng = np.random.default_rng(0)
    true_weights, inputs = rng.uniform(1, 5, 80), []
    for index in range(3):
        violations = rng.poisson(0.2, (3000, 80))
        winner = (violations @ true_weights).argmin()
        rows = [(f"o{j}", j == winner, *row) for j, row in enumerate(violations.tolist())]
        inputs.append((f"i{index}", rows))
    tableaux = make_tableaux([f"C{column}" for column in range(80)], *inputs)
    weights = learners.hg(tableaux).grammar.vector
    assert (tableaux.ercs().compute_differences() @ weights).min() == pytest.approx(1)


def test_hg_treats_decimal_violations_as_exact():
    # In binary, 0.3 - 0.1 is less than 0.2, so very large weights would appear to fit.
    tableaux = make_tableaux(
        "A B",
        ("x", [("w", 1, 0.3, 0), ("l", 0, 0.1, 0.2)]),
        ("y", [("w", 1, 0, 0.2), ("l", 0, 0.2, 0)]),
    )
    result = learners.hg(tableaux)
    assert not result.consistent and result.conflict.times == [1, 1]


def test_report_sums_conflict_rows():
    result = learners.hg(make_tableaux_from_differences([[1, -2, 0], [0, 0, 1], [-2, 3, 0]]))
    multipliers = [(pair["input"], pair["times"]) for pair in result.details()["conflict"]["pairs"]]
    assert multipliers in ([("i0", 2), ("i2", 1)], [("i0", 3), ("i2", 2)])
    report = render_report(result)
    assert "No weights pick all the winners." in report and "\nSum " in report


def test_report_names_bounded_winner():
    result = learners.hg(make_tableaux_from_differences([[-1, 0]]))
    assert "i0 → w is harmonically bounded by l" in render_report(result)
