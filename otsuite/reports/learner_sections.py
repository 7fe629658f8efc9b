"""The sections of a comparison that show each result, and the ranking arguments."""

from collections.abc import Sequence

from learners.demotion.result import RankingResult
from learners.grammars.base import NumericGrammar
from learners.grammars.noisy import StochasticOT
from learners.result import Result
from otio.documents import Block, Figure, Heading, Section
from otsuite.reports import dispatch, fit
from otsuite.reports.numeric import get_value_label
from otsuite.reports.plots import build_learning_curve
from otsuite.reports.result import build_apriori_blocks, build_tableau_blocks, summarize_findings
from otsuite.reports.sections import get_section_name


def build_learner_sections(results: Sequence[Result]) -> list[Section]:
    """Return one section per distinct result. Its title lists the learners that reached it."""
    groups: list[list[Result]] = []
    for result in results:
        if group := next((group for group in groups if _is_same_result(group[0], result)), None):
            group.append(result)
        else:
            groups.append([result])
    return [
        section
        for group in groups
        for section in (_build_group_section(group), *_build_curve_sections(group[0]))
    ]


def _build_curve_sections(result: Result) -> list[Section]:
    """Return an online learner's curves, which a workbook appends to that learner's sheet."""
    if not (result.history and isinstance(result.grammar, NumericGrammar)):
        return []
    figure = build_learning_curve(result.history, get_value_label(result.grammar))
    blocks = [figure._replace(name=f"{result.learner}_curves")]
    title = f"Learning curves of {result.learner}"
    return [Section(title, blocks, name="learning-curves", shares_sheet=True)]


def _is_same_result(first: Result, second: Result) -> bool:
    """Check for the same ranking, or the same failure to find one."""
    if not (isinstance(first, RankingResult) and isinstance(second, RankingResult)):
        return False
    return (first.status, first.grammar) == (second.status, second.grammar)


def _build_group_section(group: Sequence[Result]) -> Section:
    first = group[0]
    titles = ", ".join(result.title for result in group)
    heading = Heading(titles, "subtitle" if len(group) == 1 else "topic")
    blocks = [heading, *dispatch.summarize_result(first), *build_apriori_blocks(first)]
    for result in group:
        findings = summarize_findings(result.findings, result)
        blocks += [block for block in findings if block not in blocks]
    if first.prediction:
        blocks += fit.build_fit_blocks(first.prediction) + _build_ranking_probability_blocks(first)
        blocks.append(Heading("Tableaux", role="tableaux"))
    blocks += build_tableau_blocks(first, has_prediction_table=True)
    content = "grammar and tableaux" if first.grammar else str(first.status)
    subject = titles if len(group) == 1 else f"The same result from {len(group)} learners"
    names = ", ".join(result.learner for result in group)
    return Section(names, blocks, description=f"{subject}: {content}")


def _build_ranking_probability_blocks(result: Result) -> list[Block]:
    if not isinstance(result.grammar, StochasticOT):
        return []
    return [
        block
        for section in dispatch.build_analysis_sections(result)
        if get_section_name(section) == "ranking-probabilities"
        for block in (Heading(section.title), *section.blocks)
        if not isinstance(block, Figure)
    ]


def build_argument_sections(results: Sequence[Result], names: Sequence[str]) -> list[Section]:
    """Return the sections `names` of the first ranking: they do not depend on the learner."""
    for result in results:
        if isinstance(result, RankingResult) and result.grammar:
            sections = dispatch.build_analysis_sections(result)
            return [s for s in sections if get_section_name(s) in names]
    return []
