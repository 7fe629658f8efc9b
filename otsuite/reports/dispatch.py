"""The generic functions that select report content by the type of a result or finding.

A result type without a registration is reported by the type of its grammar (see `grammars`). To
customize a report, register an implementation as with `functools.singledispatch`:

    @build_analysis_sections.register
    def build_my_sections(result: MyResult) -> list[Section]: ...

Importing every learner would slow each command's start-up, so the built-in types of a subpackage
of `learners` are registered when an instance of one of them is first dispatched on.
"""

from collections.abc import Callable
from functools import cache, singledispatch
from typing import Any

from learners.result import Finding, Result
from otio.documents import Annotated, Block, Section, Text
lazy from learners.demotion.edcd import ErrorLog
lazy from learners.demotion.interpretive_parsing import Parses
lazy from learners.demotion.licit import LicitForms, OvergenerationRates
lazy from learners.demotion.result import RankingResult
lazy from learners.demotion.serial.result import SerialRankingResult
lazy from learners.demotion.specificity import PositionalPairs
lazy from learners.expectation.edl import EdlResult
lazy from learners.harmonic.hg import HarmonicResult
lazy from learners.indexation.result import Indexation, IndexedResult, IndexingRates
lazy from learners.likelihood.result import LikelihoodResult
lazy from learners.loglinear.result import MaxEntResult
lazy from learners.online.result import OnlineResult
lazy from learners.phonotactic.cedra import RankingDynamics
lazy from learners.phonotactic.restrictive import Minimality
lazy from otsuite.reports import (
    derivations,
    edl,
    grammars,
    harmonic,
    indexation,
    likelihood,
    maxent,
    numeric,
    phonotactics,
    ranking,
)


class GenericFunction[Return]:
    """A `singledispatch` function that loads its argument's built-in registrations on demand."""

    def __init__(self, default: Callable[..., Return]) -> None:
        self._function = singledispatch(default)
        self.register = self._function.register
        self.__doc__ = default.__doc__

    def __call__(self, value: object, *arguments: Any) -> Return:
        for base in type(value).__mro__:
            _register_subpackage(base.__module__.rpartition(".")[0])
        return self._function(value, *arguments)


@GenericFunction
def summarize_result(result: Result) -> list[Block]:
    """Return the verdict and the grammar, or the reason why no grammar fits."""
    if result.grammar is None:
        return [Text(f"Result: {result.status}.", "verdict")]
    return grammars.summarize_grammar(result.grammar, result)


@GenericFunction
def annotate_tableaux(result: Result) -> Annotated:
    """Return the tableaux with the column order and values of `result.grammar` (not None)."""
    assert result.grammar is not None
    return grammars.annotate_with_grammar(result.grammar, result.tableaux)


@GenericFunction
def build_analysis_sections(result: Result) -> list[Section]:
    """Return the sections that follow the annotated tableaux."""
    return numeric.build_default_sections(result)


@GenericFunction
def explain_missing_figures(result: Result) -> dict[str, str]:
    """Return, by figure name, why `result` lacks a figure that its learner normally has."""
    return {}


@GenericFunction
def summarize_finding(finding: Finding, result: Result) -> list[Block]:
    """Return the blocks that `finding` adds to the first section of the report on `result`."""
    return []


@GenericFunction
def build_finding_sections(finding: Finding, result: Result) -> list[Section]:
    """Return the sections that `finding`, one of `result.findings`, adds to the report."""
    return []


@cache
def _register_subpackage(package_name: str) -> None:
    """Register the result and finding types of one subpackage of `learners`, once."""
    match package_name:
        case "learners.demotion":
            _register_demotion_types()
        case "learners.demotion.serial":
            summarize_result.register(SerialRankingResult, derivations.summarize_ranking)
            build_analysis_sections.register(
                SerialRankingResult, derivations.build_ranking_sections
            )
            explain_missing_figures.register(
                SerialRankingResult, derivations.explain_missing_figures
            )
        case "learners.indexation":
            _register_indexation_types()
        case "learners.expectation":
            summarize_result.register(EdlResult, edl.summarize_result)
            build_analysis_sections.register(EdlResult, edl.build_sections)
        case "learners.harmonic":
            summarize_result.register(HarmonicResult, harmonic.summarize_result)
        case "learners.likelihood":
            summarize_result.register(LikelihoodResult, likelihood.summarize_result)
            build_analysis_sections.register(LikelihoodResult, likelihood.build_sections)
        case "learners.loglinear":
            summarize_result.register(MaxEntResult, maxent.summarize_result)
            annotate_tableaux.register(MaxEntResult, maxent.annotate_tableaux)
            build_analysis_sections.register(MaxEntResult, maxent.build_sections)
        case "learners.online":
            summarize_result.register(OnlineResult, numeric.summarize_online_result)
            build_analysis_sections.register(OnlineResult, numeric.build_online_sections)
        case "learners.phonotactic":
            build_finding_sections.register(RankingDynamics, phonotactics.build_dynamics_sections)
            build_finding_sections.register(Minimality, phonotactics.build_minimality_sections)


def _register_demotion_types() -> None:
    summarize_result.register(RankingResult, ranking.summarize_result)
    build_analysis_sections.register(RankingResult, ranking.build_sections)
    explain_missing_figures.register(RankingResult, ranking.explain_missing_figures)
    summarize_finding.register(LicitForms, phonotactics.summarize_licit_forms)
    build_finding_sections.register(ErrorLog, ranking.build_error_sections)
    build_finding_sections.register(Parses, ranking.build_parse_sections)
    build_finding_sections.register(LicitForms, phonotactics.build_licit_form_sections)
    build_finding_sections.register(OvergenerationRates, phonotactics.build_overgeneration_sections)
    build_finding_sections.register(PositionalPairs, phonotactics.build_positional_pair_sections)


def _register_indexation_types() -> None:
    # `inner` is the result for the tableaux with the indexed constraints as ordinary columns.
    summarize_result.register(IndexedResult, lambda result: summarize_result(result.inner))
    annotate_tableaux.register(IndexedResult, lambda result: annotate_tableaux(result.inner))
    build_analysis_sections.register(
        IndexedResult, lambda result: build_analysis_sections(result.inner)
    )
    summarize_finding.register(Indexation, indexation.summarize_indexation)
    build_finding_sections.register(Indexation, indexation.build_exception_sections)
    build_finding_sections.register(IndexingRates, indexation.build_rate_sections)
