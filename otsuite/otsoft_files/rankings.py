"""The files of the learners that return a ranking."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from learners.demotion.result import RankingResult
from learners.erc.fred import Argument
from learners.erc.necessity import Necessity
from otio import Tableaux
from otsuite.otsoft_files.encoding import FileContents, TextFile
from otsuite.otsoft_files.hasse import format_argument_graph
from otsuite.otsoft_files.tableau_text import TableauFormatter
from otsuite.otsoft_files.text_layout import (
    Sections,
    align_columns,
    build_apriori_section,
    format_header,
    format_report,
    format_strata,
    wrap_paragraph,
)
from otsuite.reports.ranking import format_bounded_winner

_BASIS_DESCRIPTIONS = {
    "skeletal": "The Skeletal Basis leaves out what follows by transitivity.",
    "mib": "The Most Informative Basis spells out what follows by transitivity.",
}

# These messages keep the OTSoft phrases that scripts search for (docs/reference/otsoft-files.md).
_SUCCESS_MESSAGE = "A ranking was found: under these strata, every winner wins."
_STATUS_LABELS = {
    "necessary": "Necessary",
    "violated_faithfulness": "Not necessary (but it is a faithfulness constraint",
    "unnecessary": "Not necessary",
}
_REMOVABLE_MESSAGES = {
    True: "Without all the unnecessary constraints at once, the grammar will still work.",
    False: "Any one unnecessary constraint can go; without all, the grammar will NOT work.",
}


def build_ranking_files(result: RankingResult) -> FileContents:
    """Build the report and, if a ranking was found, `Sorted.txt` and `Hasse.txt`."""
    tableaux = result.tableaux
    apriori_section = build_apriori_section(tableaux, result.settings.apriori)
    files: FileContents = {}
    sections: Sections
    if result.grammar:
        strata = result.grammar.to_column_strata(tableaux)
        formatter = TableauFormatter(result.ercs, strata)
        sections = {
            "Result": [_SUCCESS_MESSAGE, "", *format_strata(tableaux, strata, "{:40}  {}")],
            **apriori_section,
            "Tableaux": formatter.format_full_tableaux(),
            **_build_analysis_sections(result, formatter),
        }
        files["Sorted.txt"] = formatter.sort_tableaux()
        if (arguments := result.compute_basis(result.settings.basis)) is not None:
            files["Hasse.txt"] = TextFile(format_argument_graph(arguments, tableaux.short_names))
    else:
        sections = {"Result": list(_format_failure(result)), **apriori_section}
    header = format_header(f"Results of Applying {result.title}", tableaux)
    files["DraftOutput.txt"] = TextFile(
        format_report(header, sections, result.notes, result.omitted)
    )
    return files


def _build_analysis_sections(result: RankingResult, formatter: TableauFormatter) -> Sections:
    """Build a section for each available analysis: necessity, arguments and mini-tableaux."""
    sections: Sections = {}
    if necessity := result.necessity:
        heading = "Status of Proposed Constraints:  Necessary or Unnecessary"
        sections[heading] = _format_necessity(necessity, result.tableaux)
    if (arguments := result.compute_basis(result.settings.basis)) is not None:
        sections["Ranking Arguments, based on the Fusional Reduction Algorithm"] = [
            _BASIS_DESCRIPTIONS[result.settings.basis],
            *("", "", ""),
            "The final rankings:",
            "",
            *_format_arguments(arguments, result.tableaux.short_names),
        ]
    if (pairs := result.mini_tableaux) is not None:
        sections["Mini-Tableaux"] = [
            "Each of these comparisons is a ranking argument by itself: exactly one",
            "constraint prefers the winner, and one or more prefer the loser.",
            "The columns are the constraints that the winner or the loser",
            "violates.",
            "",
            *formatter.format_mini_tableaux(pairs),
        ]
    return sections


def _format_arguments(arguments: Iterable[Argument], names: Sequence[str]) -> Iterator[str]:
    def format_set(columns: Sequence[int]) -> str:
        members = ", ".join(names[column] for column in columns)
        return f"{{ {members} }}" if len(columns) > 1 else members

    for any_of, dominated in arguments:
        quantifier = "At least one of " if len(any_of) > 1 else ""
        yield f"      {quantifier}{format_set(any_of)} >> {format_set(dominated)}"


def _format_necessity(necessity: Necessity, tableaux: Tableaux) -> Iterator[str]:
    """List the constraints, grouped by status."""
    statuses = [necessity.status[name] for name in tableaux.constraints]
    name_width = max(map(len, tableaux.short_names))
    for group_status, label in _STATUS_LABELS.items():
        for name, status in zip(tableaux.short_names, statuses, strict=True):
            if status == group_status:
                yield f"   {name:{name_width}}  {label}"
                if status == "violated_faithfulness":
                    yield " " * (name_width + 8) + "that some winner violates)"
    unnecessary_count = len(statuses) - statuses.count("necessary")
    if unnecessary_count > 1:
        yield from ("", _REMOVABLE_MESSAGES[necessity.removable_together])


def _format_failure(result: RankingResult) -> Iterator[str]:
    """Explain why no ranking exists: harmonically bounded winners, and a minimal conflict."""
    yield "There is no ranking under which all the winners win."
    for bounded_winner in result.bounded or ():
        yield from ("", *wrap_paragraph(format_bounded_winner(bounded_winner, result.tableaux)))
    if conflict := result.conflict:
        pairs = conflict.pairs
        columns = np.flatnonzero(pairs.preferences.any(axis=0))
        names = [pairs.tableaux.short_names[column] for column in columns]
        rows = [["Input", "Winner", "Loser", *names]]
        for index, letters in enumerate(pairs.format_preferences()[:, columns].tolist()):
            rows.append([*pairs.get_pair_labels(index), *letters])
        yield from ("", "These cannot all be satisfied:", "", *align_columns(rows, "   "))
        yield from (f"   A priori: {higher} >> {lower}" for higher, lower in conflict.apriori)
