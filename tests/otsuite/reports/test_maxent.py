"""The report of a MaxEnt fit."""

import learners
import otio
from otio.documents import to_text
from otio.text import use_shell_options
from otsuite.reports.result import build_result_document
from support.factories import make_tableaux
from support.paths import SAMPLES


def render_report(first_count, second_count, **options):
    tableaux = make_tableaux("A Twin", ("x", [("a", first_count, 0, 0), ("b", second_count, 1, 1)]))
    return " ".join(to_text(build_result_document(learners.maxent(tableaux, **options))).split())


def test_report_includes_every_requested_analysis():
    options = {"tests": True, "profile": True, "bootstrap": 10, "sigmas": [1, 10], "seed": 0}
    result = learners.maxent(otio.read(SAMPLES / "t_deletion.txt"), **options)
    text = to_text(build_result_document(result))
    for number in (result.criteria["bic"], result.tests[0].statistic, result.penalty):
        assert f"{number:.3f}" in text
    assert "10 resamples of the tokens" in text and "The final fit uses" in text


def test_report_explains_prior_and_remarks_with_weights():
    weights_section = render_report(30, 10, sigma2=9).split("Annotated tableaux")[0]
    assert "mu = 0, sigma = 3 (sigma² = 9)" in weights_section
    assert "do not interpret one alone" in weights_section
    assert "priors that differ" in render_report(30, 10, sigma={"A": 1})


def test_report_of_tests_shows_unpenalized_fit():
    assert "(nothing) -22.493 A, Twin -27.726 10.465 1" in render_report(
        30, 10, sigma=0.1, against=["A", "Twin"]
    )


def test_report_shows_underflowing_p_as_upper_bound():
    assert "< 1e-300" in render_report(3e6, 1e6, against=["A", "Twin"])


def test_report_on_proportions_withholds_aic():
    with use_shell_options():
        assert "AIC and BIC are withheld until --tokens" in render_report(0.75, 0.25)
