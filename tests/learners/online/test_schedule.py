"""Schedules, presentation order and conflicting settings of the online learners."""

import pytest
from scipy import stats

import learners
from learners import SettingError, gla, nhg
from support.factories import make_tableaux
from support.online_data import VARIABLE_CODA, for_each_learner


@for_each_learner
@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("options", [{"trials": 999}, {"schedule": [(500, 1, 0.5)]}])
def test_resolved_settings_reproduce_run(learn, scale, options):
    tableaux = VARIABLE_CODA.replace(violations=VARIABLE_CODA.violations * scale)
    result = learn(tableaux, apriori=[("*Coda", "Max")], **options)
    used = result.settings
    assert (used.gap, used.start) == {gla: (20, 100), nhg: (10, 0)}.get(learn, (0, 0))
    if "trials" in options and not result.schedule.plasticity_scales:
        assert (used.stages, used.final_plasticity) == (
            4,
            result.schedule.stages[-1].markedness_plasticity,
        )
    repeated = getattr(learners, result.learner)(tableaux, used)
    assert repeated.grammar.vector == pytest.approx(result.grammar.vector, rel=1e-9)


def test_plan_stages_decays_geometrically_per_class():
    options = {"plasticity": 2, "final_plasticity": 0.02, "faithfulness_plasticity": 1}
    options |= {"noise": 8, "final_noise": 2, "faithfulness_noise": 4}
    result = gla(VARIABLE_CODA, trials=10, stages=3, **options)
    assert result.schedule.stages == [(4, 2, 1, 8, 4), (3, 0.2, 0.1, 4, 2), (3, 0.02, 0.01, 2, 1)]
    assert result.grammar.noise == {"*Coda": 2, "Max": 1}


def test_presentation_is_proportional_to_weight_times_frequency():
    rows = [("a", 3, 0, 1), ("b", 1, 1, 0), ("c", 0, 1, 1)]
    unattested_rows = [(label, 0, *violations) for label, _, *violations in rows]
    tableaux = make_tableaux(
        "A B", ("x", rows), ("wug", unattested_rows), ("y", rows), weights=[1, 1, 2]
    )
    exact = gla(tableaux, trials=1190, stages=1, exact_proportions=True)
    assert exact.schedule.presentation_counts.tolist() == [300, 100, 0, 0, 0, 0, 600, 200, 0]
    fractions = tableaux.replace(frequencies=tableaux.frequencies / 7)
    presented = gla(
        fractions, trials=1000, stages=1, exact_proportions=True
    ).schedule.presentation_counts
    assert presented == pytest.approx(tableaux.counts * 1000 / 12, abs=0.999)
    presented = gla(fractions, trials=120_000, seed=1).schedule.presentation_counts
    assert not presented[tableaux.counts == 0].any()
    assert (
        stats.chisquare(presented[presented > 0], [30_000, 10_000, 60_000, 20_000]).pvalue > 0.001
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schedule": [(10, 1, 1)], "trials": 5}, "already sets trials"),
        ({"schedule": [(10, 1, 1, 2, 2)], "noise": 5}, "already sets the noise"),
        ({"schedule": []}, "no stage"),
        ({"schedule": [(10, 1, 1), (0.5, 1, 1)]}, "Stage 2 .* whole number"),
        ({"schedule": [(10, -1, 1)]}, "plasticity"),
        ({"schedule": [(10, 1, 1, 0, 1)]}, "noise above 0"),
        ({"noise": 0, "final_noise": 1}, "noise of 0"),
        ({"stages": 1, "final_noise": 3}, "two stages"),
        ({"noise_in_zero_cells": True}, "only with"),
        ({"sinking": True, "negative": True}, "no effect"),
        ({"noise_per": "candidate", "faithfulness_noise": 2}, "cannot differ"),
        ({"exponential": True, "apriori": [("Max", "*Coda")], "gap": 700}, "no value in bounds"),
    ],
)
def test_settings_conflicts_are_rejected(options, message):
    with pytest.raises(SettingError, match=message):
        nhg(VARIABLE_CODA, **options)
