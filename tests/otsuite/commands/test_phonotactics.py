"""The `survey` command, and `learn` with phonotactic learners."""

import openpyxl
import pytest

import learners
import otio
from support.cli_runner import run_in_process, run_otsuite_json
from support.paths import SAMPLES

AZBA = SAMPLES / "azba.txt"


def test_survey_output_is_independent_of_job_count(tmp_path):
    workbook_path, csv_path = tmp_path / "survey.xlsx", tmp_path / "survey.csv"
    serial = learners.survey(otio.read(AZBA), seed=5, runs=4).to_dict()
    data = run_otsuite_json(
        "survey", AZBA, "--seed", 5, "--runs", 4, "--jobs", 2, "-o", workbook_path, "-o", csv_path
    )
    assert data == serial
    assert data["n_grammars"] == 41
    assert data["languages"][0]["forms"] == ["pa", "ap", "sa", "as", "apsa", "aspa"]
    sheets = openpyxl.load_workbook(workbook_path)
    assert {"Summary", "Languages", "Overgenerated forms"} < set(sheets.sheetnames)
    totals = next(row for row in sheets["Summary"].values if row and row[0] == "All")
    mean = sum(language["restrictive"]["cd"] for language in data["languages"][:-1]) / 36
    assert totals[1:3] == (37, pytest.approx(mean))
    assert len(csv_path.read_text(encoding="utf-8-sig").splitlines()) == 1 + 37 * 5


def test_survey_with_unknown_learner_is_usage_error():
    assert "not gla" in run_in_process("survey", AZBA, "--learners", "cd,gla", status=2).stderr


def test_learn_cedra_reports_forms_and_plots_dynamics(tmp_path):
    figure_path, report_path = tmp_path / "curves.svg", tmp_path / "report.txt"
    licit = "pa,ap,sa,as,apsa,ba,ab,abza,azba"
    process = run_in_process(
        "learn", "cedra", AZBA, "--licit", licit, "--seed", 1, "-o", figure_path, "-o", report_path
    )
    assert "Overgenerated: aspa." in process.stdout
    assert "Ranking dynamics" in report_path.read_text(encoding="utf-8")
    assert "Ranking value" in figure_path.read_text(encoding="utf-8")


def test_learn_rcd_reports_undetermined_forms():
    stdout = run_in_process("learn", "rcd", AZBA, "--licit", "ba,ab,abza,azba").stdout
    assert "whether they are licit): apza, absa, azpa, asba." in stdout
