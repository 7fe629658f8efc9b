"""Real users' files, compared with the expected values in the corpus manifest."""

import json
import math

import numpy as np
import pytest

import otio
from otio.grids.input_file import InputFile
from otio.reading import read_frequency_file
from support.external import get_shared_path
from support.factories import make_tableaux


def list_manifest_entries(predicate):
    manifest = json.loads(get_shared_path("corpus/manifest.json").read_text(encoding="utf-8"))
    inputs = [entry for entry in manifest if entry["role"] == "input"]
    return [entry for entry in inputs if predicate(entry)]


def read_corpus_file(path, **options):
    return otio.read(get_shared_path(f"corpus/{path}"), **options)


def assert_matches_manifest(tableaux, entry):
    expected = entry["reading"]
    actual = {
        "n_inputs": tableaux.n_inputs,
        "n_candidates": tableaux.n_candidates,
        "n_constraints": tableaux.n_constraints,
        "sum_violations": round(tableaux.violations.sum(), 6),
        "first_constraint": tableaux.constraints[0],
        "last_constraint": tableaux.constraints[-1],
        "first_input": tableaux.inputs[0],
    }
    assert actual == {key: expected[key] for key in actual}, entry["path"]
    total = expected.get("sum_frequencies_by_overt_form", expected["sum_frequencies"])
    if total is not None:
        assert tableaux.frequencies.sum() == pytest.approx(total, abs=1e-6), entry["path"]
    if "n_overt_forms" in expected:
        assert len(np.unique(tableaux.outcome_index)) == expected["n_overt_forms"], entry["path"]


def test_read_corpus_matches_manifest():
    read_count = 0
    for entry in list_manifest_entries(
        lambda entry: "n_candidates" in (entry["reading"] or ["n_candidates"])
    ):
        try:
            tableaux = read_corpus_file(entry["path"])
        except otio.InputError as error:
            assert entry["ambiguous"], str(error)
        else:
            if not tableaux.source.is_comparative:  # the manifest has no counts for those
                assert_matches_manifest(tableaux, entry)
            read_count += 1
    assert read_count >= 48


@pytest.mark.parametrize(
    ("path", "hint", "options"),
    [
        ("mit-24981/HayesPseudoKorean-Transformed.xls", "range='A:K'", {"range": "A:K"}),
        ("spot/AMP 2018 Kinyambo.xlsx", "sheet=", {"sheet": "Kinyambo.vt"}),
    ],
)
def test_read_suggested_option_resolves_error(path, hint, options):
    with pytest.raises(otio.InputError, match=hint):
        read_corpus_file(path)
    assert_matches_manifest(
        read_corpus_file(path, **options),
        *list_manifest_entries(lambda entry: entry["path"] == path),
    )


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("praat/Infant_binary.OTGrammar", "save it as a text file"),
        ("jou-ripgla/ilokano_grammar.txt", "declares 9 constraints"),
        ("hayes-otsoft/TinyIllustrativeFile_apriori.txt", "apriori="),
        ("jarosz-hidden-structure/TS1_Dist.txt", "frequencies="),
    ],
)
def test_read_invalid_corpus_file_names_cause(path, cause):
    with pytest.raises(otio.InputError, match=cause):
        read_corpus_file(path)


def test_read_distribution_files_match_manifest():
    for entry in list_manifest_entries(lambda entry: "distribution" in entry["format"]):
        file = InputFile(get_shared_path(f"corpus/{entry['path']}"))
        if entry["ambiguous"]:
            with pytest.raises(otio.InputError, match="declares"):
                read_frequency_file(file)
            continue
        pairs = read_frequency_file(file)
        *sizes, total, first = (
            value for value in entry["reading"].values() if not isinstance(value, list)
        )
        if isinstance(first, str):
            actual = len(pairs), sum(pair.frequency for pair in pairs)
            assert actual == (sizes[0], total)
            assert first == (pairs[0].input or pairs[0].output)


def test_read_jarosz_and_prickett_encodings_agree():
    jarosz = read_corpus_file(
        "jarosz-hidden-structure/TS2000Grammar_secondary.txt",
        frequencies=get_shared_path("corpus/jarosz-hidden-structure/TS1_Dist.txt"),
    )
    prickett = read_corpus_file("prickett-hidden-structure/ts100.csv")
    for tableaux in (jarosz, prickett):
        assert (tableaux.totals == 1).all()
        assert len(np.unique(tableaux.outcome_index)) == 3824


def test_read_jarosz_distribution_joins_by_last_field():
    tableaux = read_corpus_file(
        "jarosz-hidden-structure/PAKAGrammar.txt",
        frequencies=get_shared_path("corpus/jarosz-hidden-structure/PAKA_Dist4.txt"),
    )
    attested = [tableaux.inputs[i] for i in np.flatnonzero(tableaux.attested)]
    assert sorted(attested) == ["pa:ka", "pa:ka:", "paka", "paka:"]


def test_read_priors_match_manifest():
    data = {
        "Simple_Lexical_RIP_priors.txt": "Simple_Lexical_RIP.txt",
        "JLConstraint.txt": "JapaneseLoanword.txt",
        "SampleConstraintFile.txt": "SampleDataFile.txt",
    }
    for entry in list_manifest_entries(
        lambda entry: entry["format"] in ("maxent-tool-constraints", "maxent.ot-bias")
    ):
        directory, name = entry["path"].split("/")
        count, _, _, mus, sigmas = entry["reading"].values()
        path = get_shared_path(f"corpus/{entry['path']}")
        if directory == "maxent-ot":
            tableaux = make_tableaux("Constraint1 Constraint2", ("a", [("a", 1, 0, 0)]))
            priors = otio.read_priors(path, tableaux, "maxent.ot").values()
        else:
            tableaux = read_corpus_file(
                f"{directory}/{data.get(name, name.replace('.MaxEnt.constraints', ''))}"
            )
            priors = otio.read_priors(path, tableaux, "maxent-grammar-tool").values()
            priors = [(-mu, 2 * sigma**2) for mu, sigma in priors]
        assert len(priors) == count
        assert list(map(math.fsum, zip(*priors, strict=True))) == pytest.approx([mus, sigmas])


def test_read_apriori_and_values_from_corpus():
    tiny = read_corpus_file("hayes-otsoft/TinyIllustrativeFile.txt")
    table = get_shared_path("corpus/hayes-otsoft/TinyIllustrativeFile_apriori.txt")
    assert list(otio.read_apriori(table, tiny)) == [("*No Onset", "Max(t)")]
    loans = read_corpus_file("maxent-grammar-tool/JapaneseLoanword.txt")
    weights = otio.read_values(get_shared_path("corpus/maxent-grammar-tool/JLOutput.txt"), loans)
    assert weights == pytest.approx({"Id": 36.6516, "OCP": 18.3258, "*VcdGem": 18.3258}, abs=1e-4)
    stress = read_corpus_file("prickett-hidden-structure/ts100.csv")
    learned = otio.read_values(
        get_shared_path("corpus/prickett-hidden-structure/ts100_BriefOutput.csv"), stress
    )
    assert (len(learned), learned["WSP"]) == (12, 55.79454062542395)
