"""The parts that all reports share: title, notes, omitted analyses and run details."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path

from learners.serialization import to_json_value
from learners.settings import Options
from otio import Problem, Tableaux, __version__
from otio.documents import Block, Bullets, CellValue, Heading, Section, Table, Text

PROVENANCE_TITLE = "Run details"

DETAIL_ROLE = "detail"
"""The `Section.role` of a long section that is not printed when the report goes to a file."""


def format_title(title: str, file_path: str) -> str:
    """Append the base name of `file_path`, unless it is empty, to `title`."""
    return f"{title}: {Path(file_path).name}" if file_path else title


def build_note_blocks(notes: Iterable[Problem]) -> list[Block]:
    """List the distinct `notes` under a heading; empty if there are none."""
    paragraphs: list[Block] = [
        Text(note.message, "note" if note.severity == "note" else "warning")
        for note in dict.fromkeys(notes)
    ]
    return [Heading("Notes"), *paragraphs] if paragraphs else []


def build_omission_blocks(reasons_by_analysis: Mapping[str, str]) -> list[Block]:
    """List the omitted analyses under a heading; empty if there are none."""
    items = [f"{analysis}: {reason}" for analysis, reason in reasons_by_analysis.items()]
    return [Heading("Left out"), Bullets(items)] if items else []


def build_provenance_section(
    tableaux: Tableaux,
    settings_by_run: Mapping[str, Options],
    other_files: Mapping[str, Mapping[str, str]] = {},
) -> Section:
    """Build the section with the version, input hash, constraint classes and settings.

    Args:
        tableaux: The input data.
        settings_by_run: The settings of each learner or command, by its name.
        other_files: The `file` and `sha256` of each further input, by its row label.
    """
    source = tableaux.source
    metadata = {
        "Program": f"otsuite {__version__}",
        "Input": source.name,
        "Sheet": source.sheet,
        "Format": source.format,
        "SHA-256": tableaux.sha256,
        "Size": tableaux.describe_size(),
    }
    for label, file in other_files.items():
        metadata |= {label: file["file"], f"{label}'s SHA-256": file["sha256"]}
    classes = ["faithfulness" if flag else "markedness" for flag in tableaux.faithfulness]
    constraint_rows = list(zip(tableaux.constraints, tableaux.abbreviations, classes, strict=True))
    blocks: list[Block] = [
        Table((), [[label, value] for label, value in metadata.items() if value]),
        Table(["Constraint", "Abbreviation", "Class"], constraint_rows),
    ]
    setting_rows = [
        [run_name, *row]
        for run_name, settings in settings_by_run.items()
        for row in _build_setting_rows(settings)
    ]
    if setting_rows:
        blocks.append(Table(["Run", "Setting", "Value"], setting_rows, caption="Settings in force"))
    return Section(PROVENANCE_TITLE, blocks, role=DETAIL_ROLE)


def _build_setting_rows(settings: Options) -> list[list[CellValue]]:
    """Return (name, value) for each setting, unless it is None, empty or off by default."""
    rows: list[list[CellValue]] = []
    for field in fields(settings):
        value = to_json_value(getattr(settings, field.name))
        is_off_by_default = value is False and not field.default
        if value in (None, [], {}) or is_off_by_default:
            continue
        if field.name == "apriori":
            value = [" >> ".join(pair) for pair in value]
        rows.append([field.name, format_value(value)])
    return rows


def format_value(value: object) -> str:
    """Format a JSON value as one line of text."""
    match value:
        case dict():
            return "; ".join(f"{key} = {format_value(item)}" for key, item in value.items())
        case [list(), *_]:
            return "; ".join(map(format_value, value))
        case list():
            return ", ".join(map(format_value, value))
        case bool():
            return "yes" if value else "no"
        case _:
            return str(value)
