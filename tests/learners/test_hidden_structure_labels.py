"""Overt forms in candidate labels, and each learner's handling of them."""

import numpy as np
import pytest

import learners
import otio
from learners.hidden_structure import apply_hidden_setting
from learners.registry import LEARNERS
from support.external import get_shared_path
from support.factories import make_tableaux
from support.paths import SAMPLES


def make_labelled_tableaux(*frequencies):
    labels = [r"A  b \-> (A b)", r"a B \-> (a B)", r"A b\->(A) b"]
    return make_tableaux("X", ("ab", [(*row, 0) for row in zip(labels, frequencies, strict=True)]))


@pytest.mark.parametrize(
    ("given", "expected", "warning"),
    [
        ((0, 2, 5), [5, 2, 0], None),
        ((4, 2, 5), [9, 2, 0], "added up"),
    ],
)
def test_overt_forms_store_frequency_on_first_parse(given, expected, warning):
    tableaux = apply_hidden_setting(make_labelled_tableaux(*given), hidden=True)
    assert tableaux.overt == ("A b", "a B", "A b")
    assert tableaux.frequencies.tolist() == expected
    assert [warning in problem.message for problem in tableaux.problems] == [True] * bool(warning)


def test_overt_forms_with_repeated_frequency_need_option():
    tableaux = make_labelled_tableaux(5, 2, 5)
    with pytest.raises(otio.InputError, match=r"'once' if the overt form has 5, .* has 10"):
        learners.maxent(tableaux, hidden=True)
    for choice, expected in (("once", [5, 2, 0]), ("sum", [10, 2, 0])):
        result = learners.maxent(tableaux, hidden=True, parse_frequencies=choice, seed=1)
        assert result.tableaux.frequencies.tolist() == expected


def test_overt_forms_warn_of_missing_or_ineffective_option():
    assert (
        "hidden=True learns"
        in apply_hidden_setting(make_labelled_tableaux(1, 0, 0), False).problems[0].message
    )
    without_parses = make_tableaux("X", ("a", [("a", 1, 0)]))
    assert "changes nothing" in apply_hidden_setting(without_parses, True).problems[0].message


def test_overt_forms_equal_to_input_are_rejected():
    tableaux = make_tableaux("X", ("a", [(r"/a/ \-> b", 1, 0), (r"/a/ \-> c", 0, 1)]))
    with pytest.raises(otio.InputError, match="tell nothing"):
        learners.edl(tableaux, hidden=True)


@pytest.mark.parametrize(
    ("name", "tokens"),
    [("C_Skt_RIP_Lexical_Stress.txt", 502), ("RIP_Vedic_No_Lexical_Final_V3.txt", 122)],
)
def test_overt_forms_preserve_corpus_token_counts(name, tokens):
    tableaux = apply_hidden_setting(
        otio.read(get_shared_path(f"corpus/sandell-habilitation/{name}")), True
    )
    assert tableaux.has_hidden_structure
    assert tableaux.frequencies.sum() == tokens
    assert (tableaux.sum_by_outcome(tableaux.frequencies) == tableaux.frequencies).all()


HIDDEN_STRUCTURE_LEARNERS = {"edl", "maxent", "gla", "nhg", "edcd", "sot-ml", "nhg-ml"}


@pytest.mark.parametrize("name", LEARNERS)
def test_learners_learn_or_reject_hidden_structure(name):
    """The frequencies are stored on parses that no grammar selects."""
    tableaux, learner = (
        otio.read(SAMPLES / "hidden_feet.txt"),
        getattr(learners, name.replace("-", "_")),
    )
    if name not in HIDDEN_STRUCTURE_LEARNERS:
        with pytest.raises(learners.Unsuitable, match="several parses"):
            learner(tableaux, hidden=True, faithfulness=["Iamb"])
        return
    predicted = learner(tableaux, hidden=True, seed=1).prediction.probabilities
    likely = {tableaux.candidates[row].split()[-1] for row in np.flatnonzero(predicted > 0.9)}
    assert likely >= {"(PAta)", "ka(MIsu)", "taki(NOma)"}
