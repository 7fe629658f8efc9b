"""The online learners' command-line options and reports."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import learners
import otio
from learners.result import History, Result
from learners.settings import Settings
from otio.documents import to_text
from otsuite.reports.dispatch import annotate_tableaux
from otsuite.reports.plots import build_learning_curve
from otsuite.reports.result import build_result_document
from support.cli_runner import run_in_process_json
from support.factories import make_tableaux
from support.paths import SAMPLES


def test_learn_gla_reads_side_files_and_writes_report(tmp_path):
    (tmp_path / "schedule.txt").write_text(
        "Trials\tPlastMark\tPlastFaith\tNoiseMark\tNoiseFaith\n500\t.5\t.1\t4\t4\n700\t.1\t.1\t2\t1\n"
    )
    (tmp_path / "start.txt").write_text("Max\t 98.25 \nDep\t50\n")
    files = "--schedule", "schedule.txt", "--start", "start.txt", "-o", "report.html"
    data = run_in_process_json(
        "learn", "gla", SAMPLES / "nasals.txt", "--seed", 3, *files, cwd=tmp_path
    )
    expected = learners.gla(
        otio.read(SAMPLES / "nasals.txt"),
        seed=3,
        schedule=[(500, 0.5, 0.1, 4, 4), (700, 0.1, 0.1, 2, 1)],
        start={"Max": 98.25, "Dep": 50},
    )
    assert data["values"] == expected.grammar.values
    assert [stage["faithfulness_noise"] for stage in data["stages"]] == [4, 1]
    assert len(data["ranking_probabilities"]) == 15
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Ranking value in the course of learning" in page
    assert "outranks the lower" in page


TWO_CANDIDATES = make_tableaux("A B", ("in", [("a", 3, 0, 1), ("b", 1, 1, 0)]))


def make_result(grammar):
    return Result(tableaux=TWO_CANDIDATES, settings=Settings(), grammar=grammar)


def test_report_lists_ranking_probabilities_in_rank_order():
    text = to_text(build_result_document(make_result(learners.StochasticOT({"A": 100, "B": 102}))))
    assert ["B", "A", "0.760"] in [line.split() for line in text.splitlines()]


@pytest.mark.parametrize(
    ("class_name", "options", "weights", "maxent"),
    [
        ("MaxEnt", {}, [2, 0], True),
        ("MaxEnt", {"temperature": 2}, [2, 0], False),
        ("HarmonicGrammar", {}, [2, 0], False),
        ("NoisyHG", {"floor": 1}, [2, 1], False),
        ("NoisyHG", {"exponential": True}, [np.e**2, 1], False),
    ],
)
def test_annotated_tableaux_use_effective_weights(class_name, options, weights, maxent):
    result = make_result(getattr(learners, class_name)({"B": 0, "A": 2}, **options))
    annotated = annotate_tableaux(result)
    assert annotated.weights == pytest.approx(weights)
    assert annotated.maxent == maxent
    assert "2.000" in to_text(build_result_document(result))


def test_report_shows_true_and_otsoft_log_likelihood():
    result = learners.gla(TWO_CANDIDATES, start={"A": 130}, schedule=[(1, 0, 0)])
    assert result.log_likelihood == pytest.approx(-59.54, abs=0.01)  # ln Φ(-30 / √8)
    assert result.otsoft_log_likelihood == pytest.approx(np.log(0.001))
    assert "-6.908" in to_text(build_result_document(result))


def test_learning_curve_labels_forty_largest_changes_literally():
    names = ["still", *(f"_${i}\\x$" for i in range(40))]
    history = History("trials", np.array([0, 9]), names, np.outer([0, 1], np.arange(41.0)))
    build_learning_curve(history).draw(figure := Figure())
    figure.draw_without_rendering()
    assert [text.get_text() for text in figure.legends[0].get_texts()] == names[:0:-1]
    assert len(figure.axes[0].lines) == 41
