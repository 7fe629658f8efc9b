"""MaxEnt against published runs of other tools, and on the corpus."""

import json
import re

import numpy as np
import pytest

import learners
import otio
from support.cli_runner import run_in_process_json
from support.external import get_shared_path
from support.factories import make_tableaux


def read_grammar_tool_output(path):
    """Parse the tableaux, weights and probabilities in an output of the MaxEnt Grammar Tool."""
    text = get_shared_path(path).read_text()
    tableaux = []
    for block in text.partition("feature ")[0].split("Input: ")[1:]:
        (name, *constraints), *rows = (line.split("\t") for line in block.strip().splitlines())
        tableaux.append((name, [(row[0], *map(float, filter(None, row[1:]))) for row in rows]))
    weights = [float(number) for number in re.findall(r"\(mu=.*\)\t(.*)", text)]
    lines = text.partition("Predicted:")[2].strip().splitlines()
    return (
        make_tableaux(constraints, *tableaux),
        weights,
        [float(line.split("\t")[3]) for line in lines],
    )


def test_maxent_on_overfitting_file_marks_test_form_undetermined():
    tableaux = otio.read(get_shared_path("corpus/mit-24981/Overfitting.txt"))
    data = learners.maxent(tableaux).to_dict()
    assert {row["input"] for row in data["predictions"] if row.get("undetermined")} == {"sina"}
    assert any("sina" in note["message"] and "sigma=" in note["message"] for note in data["notes"])


@pytest.mark.parametrize(
    "path", ["staubs-hgr/manual-hidden.txt", "prickett-hidden-structure/ts100.csv"]
)
def test_maxent_learns_published_hidden_structure_languages(path):
    result = learners.maxent(otio.read(get_shared_path(f"corpus/{path}")), seed=0)
    assert result.log_likelihood > -1e-6


def test_maxent_with_narrow_priors_matches_grammar_tool():
    tableaux, weights, predicted = read_grammar_tool_output(
        "corpus/sandell-habilitation/Simple_Lexical_RIP_OUT.txt"
    )
    path = get_shared_path("corpus/sandell-habilitation/Simple_Lexical_RIP_priors.txt")
    result = learners.maxent(
        tableaux, priors=otio.read_priors(path, tableaux, "maxent-grammar-tool")
    )
    assert result.grammar.vector == pytest.approx(weights, abs=1e-4)
    assert result.prediction.probabilities == pytest.approx(predicted, abs=1e-5)


def test_maxent_with_wide_priors_matches_grammar_tool():
    directory = get_shared_path("corpus/maxent-grammar-tool")
    priors = "--priors", directory / "JLConstraint.txt", "--priors-kind", "maxent-grammar-tool"
    data = run_in_process_json("learn", "maxent", directory / "JapaneseLoanword.txt", *priors)
    predicted = read_grammar_tool_output("corpus/maxent-grammar-tool/JLOutput.txt")[2]
    assert [row["predicted"] for row in data["predictions"]] == pytest.approx(predicted, abs=1e-6)


def test_maxent_on_anttila_matches_reference_values():
    tableaux = otio.read(get_shared_path("otsoft_golden/inputs/AnttilaFinnishGenitivePlurals.txt"))
    data = learners.maxent(tableaux).to_dict()
    assert data["log_likelihood"] == pytest.approx(-922.914, abs=5e-4)
    assert (data["rank"], data["idle"]) == (7, ["StressToWeight"])
    assert data["unbounded"] == ["WeightToStress"]
    assert [name for name, error in data["standard_errors"].items() if error] == ["*Lapse"]


def test_maxent_on_corpus_satisfies_kkt_conditions():
    fitted_count = 0
    for entry in json.loads(get_shared_path("corpus/manifest.json").read_text(encoding="utf-8")):
        try:
            tableaux = otio.read(get_shared_path(f"corpus/{entry['path']}"))
        except otio.InputError:
            continue
        if tableaux.source.is_comparative:  # has no violation counts
            continue
        if tableaux.has_hidden_structure or not tableaux.attested.any():
            continue
        result = learners.maxent(tableaux, rewards=True)
        expected = result.prediction.probabilities * tableaux.totals[tableaux.tableau_index]
        gradient = (expected - tableaux.counts) @ tableaux.violations
        kkt_residuals = np.where(result.grammar.vector > 0, np.abs(gradient), gradient)
        assert kkt_residuals.max() < 1e-5, entry["path"]
        json.dumps(result.to_dict(), allow_nan=False)
        fitted_count += 1
    assert fitted_count >= 30
