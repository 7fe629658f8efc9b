"""The plot of observed against predicted proportions."""

import numpy as np
import pytest
from scipy.stats import linregress

import learners
import otsuite
from otio.documents import Scatter
from otsuite.reports.plots import build_fit_plot_sections
from support.factories import make_tableaux


@pytest.mark.parametrize(("index", "expected"), [(True, [0, 1]), (False, [0.75])])
def test_fit_plot_pools_only_words_with_equal_indexed_constraints(index, expected):
    words = [(f"w{i}", [("stop", int(i > 0), 1, 0), ("fric", int(i == 0), 0, 1)]) for i in range(4)]
    tableaux = make_tableaux("*Stop Ident", *words)
    result = learners.rcd(tableaux, index=True) if index else learners.maxent(tableaux)
    (section,) = build_fit_plot_sections({"learner": result.prediction}, [result.grammar])
    plot, _ = section.blocks
    assert isinstance(plot, Scatter)
    ((_, observed, predicted),) = plot.series
    assert sorted(observed) == expected
    assert predicted == pytest.approx(observed, abs=1e-6)


def build_variable_tableaux(counts):
    tableaux = [
        (f"w{i}", [("kept", kept, i + 1, 0), ("lost", lost, 0, 1)][:: -1 if i == 1 else 1])
        for i, (kept, lost) in enumerate(counts)
    ]
    return make_tableaux("*Coda Max", *tableaux)


def test_fit_plot_shows_one_of_two_outputs_with_r_squared_sizes_and_outlier():
    counts = np.array([(90, 10), (10, 10), (38, 2), (30, 170)])
    result = learners.maxent(build_variable_tableaux(counts.tolist()))
    is_kept = np.array(result.tableaux.candidates) == "kept"
    predicted, totals = result.prediction.probabilities[is_kept], counts.sum(axis=1)
    observed = counts[:, 0] / totals
    (axes,) = otsuite.plot_figure(result, "fit").axes
    points = axes.collections[0]
    order = np.argsort(-totals)
    assert np.array(points.get_offsets()) == pytest.approx(np.c_[predicted, observed][order])
    assert points.get_sizes() / totals[order] == pytest.approx(points.get_sizes()[0] / 200)
    assert f"r² = {linregress(predicted, observed).rvalue ** 2:.3f}" in axes.get_title()
    assert axes.texts[0].get_text().split() == ["w2", "→", "kept"]

    (section,) = build_fit_plot_sections({"maxent": result.prediction}, [result.grammar])
    worst_row = ["w2", "kept", 40, 0.95, predicted[2], 0.95 - predicted[2]]
    assert section.blocks[1].rows[0] == pytest.approx(worst_row)


def test_fit_plot_separates_groups():
    candidates = [[("pa", count, 0), ("pat", 10 - count, 1)] for count in (9, 7, 2)]
    tableaux = make_tableaux(
        "*Coda",
        *zip(["pat", "tak", "pat"], candidates, strict=True),
        covariates={"style": ["casual", "casual", "formal"]},
    )
    result = learners.maxent(tableaux)
    (section,) = build_fit_plot_sections({"maxent": result.prediction}, [result.grammar])
    plot = section.blocks[0]
    assert (plot.points.inputs, plot.points.groups) == (["pat (+1)", "pat"], ["casual", "formal"])
    assert plot.series[0][1] == pytest.approx([0.8, 0.2])
    legend = otsuite.plot_figure(result, "fit").legends[0]
    assert [text.get_text() for text in legend.get_texts()] == ["casual", "formal"]
