"""Weights that other authors fitted give the probabilities that they published."""

import csv
import math

import pytest
from python_calamine import CalamineWorkbook

import learners
import otio
from support.external import get_shared_path, load_golden_cases


def test_maxent_reproduces_mayer_spreadsheet():
    file = get_shared_path("corpus/mayer-rbl/maxent_out_no_wugs_no_context_negative.xlsx")
    sheet = CalamineWorkbook.from_path(file).get_sheet_by_index(0, load_merged_cells=False)
    header, weights, *rows = sheet.to_python()
    tableaux = otio.read(file, range="A:BC")
    published_grammar = learners.MaxEnt(dict(zip(tableaux.constraints, weights[3:], strict=False)))
    prediction = published_grammar.evaluate(tableaux)
    published = [row[header.index("prob")] for row in rows]
    assert prediction.probabilities == pytest.approx(published, abs=1e-12)
    assert prediction.log_likelihood / math.log(10) == pytest.approx(weights[-1], abs=1e-6)
    result = learners.maxent(tableaux, negative_weights=True)
    assert result.log_likelihood > prediction.log_likelihood


def test_maxent_reproduces_prickett_pater_hidden_structure():
    directory = get_shared_path("corpus/prickett-hidden-structure")
    header, weights, *rows = csv.reader(
        (directory / "ts100_BriefOutput.csv").read_text().splitlines()
    )
    tableaux = otio.read(directory / "ts100.csv")
    published_grammar = learners.MaxEnt(
        dict(zip(header[5:], map(float, weights[5:]), strict=False))
    )
    labels = zip(
        (tableaux.inputs[t] for t in tableaux.tableau_index), tableaux.candidates, strict=True
    )
    predicted = dict(zip(labels, published_grammar.predict(tableaux), strict=True))
    assert len(rows) == 62
    for form, parse, _, probability, *_ in rows:
        assert predicted[form, parse] == pytest.approx(float(probability), abs=1e-12)


def test_maxent_with_prior_matches_golden_case():
    directory = get_shared_path("otsoft_golden")
    (case,) = load_golden_cases("maxent")
    expected = case["trust"]["right"]["optimum_gaussian_prior_mu0_sigma1_nonnegative"]
    result = learners.maxent(otio.read(directory / case["input_file"]), sigma=1)
    assert result.grammar.vector == pytest.approx(list(expected["weights"].values()), abs=1e-4)
    assert result.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-4)
