"""Layout helpers for the plain-text report, `DraftOutput.txt`."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from otio import Problem, Tableaux, __version__

type Sections = dict[str, Iterable[str]]
"""The lines of each section, by heading."""

LINE_WIDTH = 78


def get_source_file_name(tableaux: Tableaux) -> str:
    return Path(tableaux.source.name).name


def format_timestamp_and_version() -> list[str]:
    """Return the lines with the current time, in OTSoft's format, and the program's version."""
    now = datetime.now()
    meridiem = "a.m." if now.hour < 12 else "p.m."
    timestamp = f"{now.month}-{now:%d-%Y}, {now.hour % 12 or 12}:{now:%M} {meridiem}"
    return [timestamp, "", f"otsuite {__version__}, in the layout of OTSoft 2.7"]


def format_header(title: str, tableaux: Tableaux) -> list[str]:
    """Return the first lines of a learner's report."""
    return [f"{title} to {get_source_file_name(tableaux)}", "", "", *format_timestamp_and_version()]


def format_report(
    header: Iterable[str], sections: Sections, notes: Iterable[Problem], omitted: Mapping[str, str]
) -> Iterator[str]:
    """Yield the header and the numbered sections.

    `notes`, and the reason for each `omitted` analysis, form a last section, so that the others
    keep OTSoft's numbers.
    """
    yield from header
    messages = list(dict.fromkeys(note.message for note in notes))
    messages += [f"Left out: {name}. {reason}" for name, reason in omitted.items()]
    if messages:
        note_lines = [line for message in messages for line in [*wrap_paragraph(message), ""]]
        sections = sections | {"Notes": note_lines}
    for number, (heading, lines) in enumerate(sections.items(), 1):
        yield from ("", "", f"{number}. {heading}", "")
        yield from lines


def wrap_paragraph(paragraph: str) -> list[str]:
    """Wrap to `LINE_WIDTH`, and replace arrows, which cp1252 cannot encode, by "->"."""
    return textwrap.wrap(
        paragraph.replace(" → ", " -> "), LINE_WIDTH, break_long_words=False, break_on_hyphens=False
    )


def align_columns(
    rows: Sequence[Sequence[str]], indent: str = "", alignment: Literal["<", "^"] = "<"
) -> Iterator[str]:
    """Yield a table with two spaces between columns. The first column is always left-aligned."""
    fields = []
    for index, column in enumerate(zip(*rows, strict=True)):
        width = max(map(len, column))
        fields.append(f"{{:{alignment if index else '<'}{width or ''}}}")
    template = indent + "  ".join(fields)
    return (template.format(*row) for row in rows)


def build_apriori_section(tableaux: Tableaux, apriori: Iterable[tuple[str, str]]) -> Sections:
    """Return the section with the table of a priori rankings, or no section if there are none."""
    if not (pairs := set(apriori)):
        return {}
    rows = [["", *tableaux.short_names]]
    for higher, label in zip(tableaux.constraints, tableaux.short_names, strict=True):
        cells = ["yes" if (higher, lower) in pairs else "" for lower in tableaux.constraints]
        rows.append([label, *cells])
    introduction = [
        'A "yes" says that the constraint of its row was fixed in advance',
        "above that of its column.",
    ]
    return {"A Priori Rankings": [*introduction, "", *align_columns(rows)]}


def format_strata(
    tableaux: Tableaux, strata: Sequence[Sequence[int]], template: str
) -> Iterator[str]:
    """List strata of column indices. `template` formats a constraint's name and abbreviation."""
    for number, stratum in enumerate(strata, 1):
        yield f"   Stratum #{number}"
        for column in stratum:
            entry = template.format(tableaux.constraints[column], tableaux.short_names[column])
            yield f"      {entry}"
