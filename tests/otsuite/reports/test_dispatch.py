"""Selecting report content by the type of a result, a finding or a grammar."""

from dataclasses import dataclass

import pytest

from learners import Result
from learners.grammars.harmonic import HarmonicGrammar
from learners.grammars.indexed import IndexedConstraint, IndexedGrammar
from learners.grammars.maxent import MaxEnt
from learners.grammars.mixed import MixedMaxEnt, RandomEffect
from learners.grammars.noisy import NoisyHG, StochasticOT
from learners.grammars.noisy_maxent import NoisyMaxEnt
from learners.grammars.pairwise import PairwiseRanking
from learners.grammars.ranking import Ranking
from learners.learner import learner
from learners.registry import GRAMMARS
from learners.settings import Settings
from otio.documents import Section, Text, render, to_text
from otsuite.reports.dispatch import build_analysis_sections
from otsuite.reports.result import build_result_document
from support.factories import make_tableaux

TABLEAUX = make_tableaux("NoCoda Max", ("pat", [("pa", 1, 0, 1), ("pat", 0, 1, 0)]))
VALUES = {"NoCoda": 3.25, "Max": 1.0}
RANKING = Ranking([["NoCoda"], ["Max"]])
INDEXED_CONSTRAINTS = [IndexedConstraint("NoCoda_1", "NoCoda", ["pat"])]
GRAMMAR_CASES = [
    (RANKING, "NoCoda >> Max"),
    (HarmonicGrammar(VALUES), "This grammar picks all the winners."),
    (MaxEnt(VALUES), "NoCoda 3.250"),
    (MixedMaxEnt(VALUES, random_effects=[RandomEffect("input", "Max", 1, {})]), "has a new input"),
    (NoisyHG(VALUES), "Evaluation noise"),
    (NoisyMaxEnt(VALUES, 1.0), "Evaluation noise"),
    (StochasticOT(VALUES), "Ranking probabilities"),
    (PairwiseRanking(["NoCoda", "Max"], [[0.5, 0.75], [0.25, 0.5]]), "1. NoCoda 0.75"),
    (
        IndexedGrammar(MaxEnt(VALUES | {"NoCoda_1": 2.0}), INDEXED_CONSTRAINTS),
        "NoCoda_1 finds 1 of its 1 word here: pat",
    ),
]


def run_custom_learner(grammar, result_class=Result, **fields):
    """Define a learner as in docs/architecture.md that returns `grammar`, and run it."""

    @learner("Custom", Settings)
    def train(tableaux, settings):
        """Return a fixed grammar."""
        return result_class(tableaux=tableaux, settings=settings, grammar=grammar, **fields)

    return train(TABLEAUX)


def render_text(result):
    return " ".join(to_text(build_result_document(result)).split())


def test_grammar_cases_cover_every_registered_grammar():
    assert {type(grammar).__name__ for grammar, _ in GRAMMAR_CASES} == set(GRAMMARS)


@pytest.mark.parametrize(("grammar", "expected"), GRAMMAR_CASES)
def test_result_document_plain_result_dispatches_on_grammar(grammar, expected):
    result = run_custom_learner(grammar)
    text = render_text(result)
    assert expected in text
    assert "Annotated tableaux" in text
    assert expected in render_text(Result.from_dict(result.to_dict()))


def test_result_document_plain_ranking_renders_as_workbook():
    content, _ = render(build_result_document(run_custom_learner(RANKING)), "report.xlsx")
    assert content.startswith(b"PK")


def test_result_document_without_grammar_states_status():
    text = render_text(run_custom_learner(None))
    assert "no grammar fits" in text
    assert "Annotated tableaux" not in text


def test_result_document_unregistered_finding_adds_nothing():
    class CustomFinding:
        def to_dict(self):
            return {"custom": 1}

    result = run_custom_learner(RANKING, findings=[CustomFinding()])
    assert render_text(result) == render_text(run_custom_learner(RANKING))


def test_register_custom_result_adds_section():
    @dataclass(kw_only=True, eq=False, repr=False)
    class CustomResult(Result):
        pass

    @build_analysis_sections.register
    def build_custom_sections(result: CustomResult):
        return [Section("Custom analysis", [Text(f"By {result.learner}.")])]

    assert "By train." in render_text(run_custom_learner(RANKING, CustomResult))
    assert "By train." not in render_text(run_custom_learner(RANKING))
