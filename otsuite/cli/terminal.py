"""The default view of a report on standard output.

It has the summary, the analyses that options requested, and a limited number of lines of tableaux.
A closing note names the other sections.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from otio.documents import Annotated, Comparative, Document, Section, Style, Text, to_text
from otio.documents.selection import MAX_ROWS
from otsuite.outputs import Report
from otsuite.reports.provenance import DETAIL_ROLE
from otsuite.reports.sections import get_section_name, list_section_names

MAX_TABLEAU_LINES = 60
MAX_OPTIONAL_LINES = 55
"""The line limit of a section that no option requested. A longer one is only named."""

_LINES_AROUND_TABLEAU = 4  # the header, the weights, the rule and a blank line
_TRUNCATION_HINT = (
    "The tableaux are truncated. Print them all with --sections tableaux, "
    "or select some with --show-inputs A,B."
)
_OPTIONAL_SECTIONS = {"arguments", "statistics"}
_UNPRINTED_SECTIONS = {
    "necessity",
    "mini-tableaux",
    "ranking-probabilities",
    "learning",
    "errors",
    "fit",
    "positional-faithfulness",
    "run-details",
}


def format_terminal_view(
    report: Report, style: Style, width: int | None, writes_files: bool
) -> str:
    """Format the part of `report` that is printed if no sections are named.

    Args:
        report: The report.
        style: The tableau options. Any option requests the tableaux; `inputs` lifts their limit.
        width: The terminal width; None for no limit.
        writes_files: Whether the report also goes to a file, which makes details redundant.
    """
    document = report.build_document()
    summary, *other_sections = document.sections
    parts = [to_text(document._replace(sections=[summary]), style, width)]
    printed_names = {"summary", "grammar", get_section_name(summary)}
    remaining_lines = MAX_TABLEAU_LINES
    hints = []
    for section in _select_sections(other_sections, report, style, writes_files):
        name = get_section_name(section)
        is_limited = name == "tableaux" or (report.prints_summary_only and _has_tableaux(section))
        if is_limited and not style.inputs:
            text, is_complete = _format_first_tableaux(section, style, width, remaining_lines)
            remaining_lines -= text.count("\n")
            if not is_complete:
                hints = [_TRUNCATION_HINT]
                parts.append(text)
                continue
        else:
            text = _format_section(section, style, width)
            if _is_optional(section) and text.count("\n") > MAX_OPTIONAL_LINES:
                continue
        if text.strip():
            parts.append(text)
            printed_names.add(name)
    if not writes_files:
        names = list_section_names(document, report.section_builders)
        if remaining_names := [name for name in names if name not in printed_names]:
            hints.append(
                f"Other sections: {', '.join(remaining_names)}. Print them with --sections A,B, "
                "or write the full report with -o report.xlsx."
            )
    parts.append(_format_section(Section("", [Text(hint) for hint in hints]), style, width))
    return "\n".join(part for part in parts if part.strip())


def _has_tableaux(section: Section) -> bool:
    return any(isinstance(block, Annotated | Comparative) for block in section.blocks)


def _select_sections(
    sections: Sequence[Section], report: Report, style: Style, writes_files: bool
) -> Iterator[Section]:
    """Yield the `sections` to print, without the comparative tableaux that no option requested."""
    requests_tableaux = (
        style._replace(fragment=False, small_caps=False, tex_labels=False) != Style()
    )
    for section in sections:
        name = get_section_name(section)
        is_hidden = report.prints_summary_only or (writes_files and section.role == DETAIL_ROLE)
        is_requested = requests_tableaux and _has_tableaux(section)
        if name in _UNPRINTED_SECTIONS or (is_hidden and not is_requested):
            continue
        if name in _OPTIONAL_SECTIONS and not (style.comparative or style.inputs):
            blocks = [block for block in section.blocks if not isinstance(block, Comparative)]
            section = section._replace(blocks=blocks)
        yield section


def _is_optional(section: Section) -> bool:
    """Test whether `MAX_OPTIONAL_LINES` applies to `section`."""
    name = get_section_name(section)
    is_plain_detail = section.role == DETAIL_ROLE and not _has_tableaux(section)
    return name in _OPTIONAL_SECTIONS or (is_plain_detail and name != "patterns")


def _format_section(section: Section, style: Style, width: int | None) -> str:
    return to_text(Document("", [section]), style, width)


def _format_first_tableaux(
    section: Section, style: Style, width: int | None, max_lines: int
) -> tuple[str, bool]:
    """Return up to `max_lines` lines of `section`, and whether they are all of it."""
    if max_lines <= 2 * _LINES_AROUND_TABLEAU:
        return "", False
    annotated = next((block for block in section.blocks if isinstance(block, Annotated)), None)
    if annotated and annotated.tableaux.n_candidates <= MAX_ROWS and not style.comparative:
        style = style._replace(inputs=_choose_inputs(annotated, max_lines))
    lines = _format_section(section, style, width).splitlines(keepends=True)
    if len(lines) <= max_lines:
        return "".join(lines), not style.inputs
    # Cut between two tableaux, unless that would drop more than half of the lines.
    blank_indices = (i for i in range(max_lines, max_lines // 2, -1) if lines[i] == "\n")
    return "".join(lines[: next(blank_indices, max_lines)]), False


def _choose_inputs(block: Annotated, max_lines: int) -> list[str]:
    """Return the labels of the tableaux that fit `max_lines`, mispredicted first; [] for all."""
    tableaux = block.tableaux
    indices = list(dict.fromkeys([*block.wrong, *range(tableaux.n_inputs)]))
    line_counts = np.cumsum(tableaux.sizes[indices] + _LINES_AROUND_TABLEAU)
    count = max(int((line_counts <= max_lines - 2 * _LINES_AROUND_TABLEAU).sum()), 1)
    labels = tableaux.tableau_labels
    return [labels[index] for index in indices[:count]] if count < len(indices) else []
