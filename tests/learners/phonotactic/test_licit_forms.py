"""The training forms and positional pairs of the phonotactic learners, and their notes."""

import pytest

import learners
import otio
from learners.demotion.forms import find_faithful_candidates
from support.factories import make_tableaux
from support.paths import SAMPLES
from support.phonotactics import (
    join_notes,
)

AZBA = otio.read(SAMPLES / "azba.txt")
PHONOTACTIC_LEARNERS = ["cd", "cedra", "restrictive"]
ALL_LEARNERS = ["rcd", "bcd", "lfcd", *PHONOTACTIC_LEARNERS]


def get_positional_pairs(result):
    return [(row["positional"], row["general"]) for row in result.to_dict()["positional_pairs"]]


@pytest.mark.parametrize(
    ("form", "rows", "expected"),
    [
        ("/pat/", [("[pa]", 0, 0), ("[pat]", 1, 0)], 1),
        ("|pat|", [("pa", 0, 0), (" pat", 0, 0)], 1),
        ("p\u00e3", [("pa", 0, 0), ("pa\u0303", 0, 0)], 1),
        ("pata", [("pa.t", 1, 0), ("pa.ta", 0, 1)], 1),
        ("pata", [("pat.a", 0, 0), ("pa.ta", 0, 1)], -1),
        ("pat", [("pa", 1, 0), ("at", 1, 1)], -1),
        ("pat", [("pa", 1, 0)], -1),
        ("/tak/", [("ta", 0, 1), ("ta.ki", 1, 0)], -1),
        ("tak", [("ta⟨k⟩", 0, 0), ("ta.ki", 1, 0)], -1),
        ("⟨tak⟩", [("ta<k>", 0, 0), ("[tak]", 0, 1)], 1),
        ("/pat-a/", [("('pa.ta)", 0, 0), ("pa", 0, 0)], 0),
        ("pata", [("pa(ˈta)", 0, 0), ("pa", 1, 0)], 0),
        ("ˈpata", [("paˈta", 0, 0), ("pa", 1, 0)], -1),
        ("ka", [("k'a", 0, 0), ("a", 1, 0)], -1),
        ("1", [("a", 0, 0), ("b", 1, 0)], -1),
        ("pat", [("pa", 0, 0), ("pat", 0, 1), ("pat", 0, 1)], 1),
        ("pat", [("pat", 2, 0), ("pat", 0, 1), ("pa", 0, 0)], 1),
    ],
)
def test_faithful_candidates_match_by_label(form, rows, expected):
    tableaux = make_tableaux(
        "Max *Coda", (form, [(label, 0, *violations) for label, *violations in rows])
    )
    assert find_faithful_candidates(tableaux).tolist() == [expected]


@pytest.mark.parametrize("name", ALL_LEARNERS)
def test_licit_option_equals_marked_winners(name):
    learn, licit = getattr(learners, name), ["pa", "ba", "abza"]
    seed = {"seed": 3} if name in ("cd", "cedra") else {}
    rows = zip(AZBA.tableau_index, AZBA.candidates, strict=True)
    marked = AZBA.replace(
        frequencies=[
            AZBA.inputs[index] == candidate and candidate in licit for index, candidate in rows
        ]
    )
    by_option, by_file = learn(AZBA, licit=["abza", "/pa/", "[ba]"], **seed), learn(marked, **seed)
    assert by_option.tableaux == marked
    assert by_option.strata == by_file.strata
    assert set(licit) < set(by_file.to_dict()["licit"]) == set(by_option.to_dict()["licit"])
    assert join_notes(learn(marked, licit="za")).count("replaces") == 1


@pytest.mark.parametrize("name", ALL_LEARNERS)
def test_learners_reject_missing_or_unknown_licit_forms(name):
    with pytest.raises(learners.Unsuitable, match="licit="):
        getattr(learners, name)(AZBA)
    with pytest.raises(otio.InputError, match="No input is called 'zap', 'BA'"):
        getattr(learners, name)(AZBA, licit=["pa", "zap", "BA"])


def test_learners_report_input_without_faithful_candidate():
    tableaux = make_tableaux(
        "Max *Coda",
        ("pa", [("pa", 1, 0, 0), ("a", 0, 1, 0)]),
        ("pat", [("pa", 0, 1, 0), ("at", 0, 1, 1)]),
    )
    with pytest.raises(otio.InputError, match="'pat' cannot be licit"):
        learners.cd(tableaux, licit="pat")
    result = learners.restrictive(tableaux)
    assert "no faithful candidate (pat)" in join_notes(result)
    assert result.to_dict()["no_faithful_candidate"] == ["pat"]
    assert "no faithful candidate (pat)" in join_notes(learners.survey(tableaux, runs=1))
    with pytest.raises(learners.Unsuitable, match="No input has a faithful candidate"):
        learners.survey(tableaux.select_inputs([1]))


@pytest.mark.parametrize("name", PHONOTACTIC_LEARNERS)
def test_learners_fit_and_report_unfaithful_winners(name):
    result = getattr(learners, name)(otio.read(SAMPLES / "nasals.txt"))
    assert result.log_likelihood == 0
    assert "1 input has an unfaithful winner (/bɔn/)" in join_notes(result)
    assert "/bɔn/" not in result.to_dict()["licit"]


@pytest.mark.parametrize("name", ALL_LEARNERS)
def test_form_observed_in_duplicate_tableau_is_not_overgenerated(name):
    def make_input(label, frequency):
        return label, [("pat", frequency, 0, 1), ("pa", 0, 1, 0)]

    data = getattr(learners, name)(
        make_tableaux("Max *Coda", make_input("pat", 1), make_input("/pat/", 0))
    ).to_dict()
    assert data["licit"] == ["pat", "/pat/"] and "let_in" not in data


def test_repeat_reports_overgeneration_rates():
    runs = learners.repeat("cd", AZBA, 30, licit=["pa", "ba"], seed=1).to_dict()
    proportions = {row["form"]: row["let_in"] for row in runs["beyond_the_data"]}
    expected = {
        form: sum(form in run["let_in"] for run in runs["runs"]) / 30 for form in AZBA.inputs
    }
    assert proportions == {form: proportion for form, proportion in expected.items() if proportion}
    assert 0 < proportions["za"] < proportions["sa"] == 1


@pytest.mark.parametrize("name", ["bcd", "lfcd"])
def test_batch_learners_draw_seed_only_in_paper_form(name):
    learn = getattr(learners, name)
    assert learn(AZBA, licit="ba").seed is None
    first = learn(AZBA, licit="ba", form="paper")
    assert all(len(stratum) == 1 for stratum in first.strata)
    assert learn(AZBA, licit="ba", form="paper", seed=first.seed).strata == first.strata


@pytest.mark.parametrize(
    ("name", "options"), [("cedra", {}), ("lfcd", {}), ("bcd", {"form": "paper"})]
)
def test_positional_pairs_are_inferred_unless_given(name, options):
    stop, fric, stop_v, fric_v = AZBA.constraints[:4]

    def run_learner(given_pairs):
        return getattr(learners, name)(AZBA, licit="ba", pairs=given_pairs, **options)

    assert get_positional_pairs(run_learner(())) == [(stop_v, stop), (fric_v, fric)]
    assert get_positional_pairs(run_learner("None")) == []
    chain = [f"{stop_v} = {fric}", f"{fric_v}={stop_v}"]
    assert get_positional_pairs(run_learner(chain)) == [
        (stop_v, fric),
        (fric_v, fric),
        (fric_v, stop_v),
    ]


def test_bcd_uses_given_positional_pairs():
    reverse = "Ident(stop voice)=Ident(stop voice)/_V"
    assert "ab" not in learners.bcd(AZBA, licit="ba", specific=True).findings[0].licit
    assert "ab" in learners.bcd(AZBA, licit="ba", pairs=reverse).findings[0].licit


def test_positional_pairs_skip_equal_columns_and_allow_equals_sign_in_names():
    tableaux = make_tableaux("Max=a Max=b *M", ("a", [("a", 1, 0, 0, 1), ("b", 0, 1, 1, 0)]))
    assert get_positional_pairs(learners.cedra(tableaux)) == []
    assert get_positional_pairs(learners.cedra(tableaux, pairs="Max=b=Max=a")) == [
        ("Max=b", "Max=a")
    ]


@pytest.mark.parametrize(
    ("given_pairs", "message"),
    [
        (["MaxA"], "POSITIONAL=GENERAL"),
        (["MaxA=Dep"], "No constraint is called 'Dep'"),
        (["MaxA=*M"], "faithfulness="),
        (["MaxA=MaxB", "MaxB=MaxA"], "more specific than itself"),
    ],
)
def test_pairs_option_rejects_invalid_pairs(given_pairs, message):
    tableaux = make_tableaux("MaxA MaxB *M", ("a", [("a", 1, 0, 0, 1), ("b", 0, 1, 1, 0)]))
    with pytest.raises(ValueError, match=message):
        learners.cedra(tableaux, pairs=given_pairs)
