"""The report that summarizes `compare` on several files."""

from collections.abc import Mapping, Sequence
from typing import Any

from otio import __version__
from otio.documents import Block, CellValue, Document, Section, Table, Text
from otio.text import format_count
from otsuite.batch import BatchEntry
from otsuite.reports.fit import MEASURE_DEFINITIONS, MEASURE_TITLES, build_estimate_cell
from otsuite.reports.provenance import DETAIL_ROLE, PROVENANCE_TITLE, format_value

type Record = Mapping[str, Any]
"""One row of `BatchEntry.to_records`: the fit of one learner on one file."""

_HELD_OUT_CAPTIONS = {"test_": "Test file", "cross_validation_": "Cross-validated"}


def build_batch_document(entries: Sequence[BatchEntry], settings: Mapping[str, Any]) -> Document:
    """Build the report from one entry per file, and the options as given on the command line."""
    records = [record for entry in entries for record in entry.to_records()]
    grammar_rows = [
        (record["file"], record.get("learner"), description)
        for record in records
        if (description := record.get("grammar") or record.get("reason"))
    ]
    sections = [
        Section("Summary", _build_summary(entries, records, settings["seed"])),
        Section("Grammars", [Table(["File", "Learner", "Grammar, or why none"], grammar_rows)]),
    ]
    if problem_rows := [(entry.file, *problem) for entry in entries for problem in entry.problems]:
        table = Table(["File", "Kind", "Where", "Message"], problem_rows)
        sections.append(Section("Problems", [table]))
    metadata = [("Program", f"otsuite {__version__}")]
    metadata += [
        (name, format_value(value)) for name, value in settings.items() if value is not False
    ]
    file_rows = [(entry.file, entry.size, entry.sha256) for entry in entries]
    tables = [Table((), metadata), Table(["File", "Size", "SHA-256"], file_rows)]
    sections.append(Section(PROVENANCE_TITLE, tables, role=DETAIL_ROLE))
    return Document(f"Learners compared on {format_count(len(entries), 'file')}", sections)


def _build_summary(
    entries: Sequence[BatchEntry], records: Sequence[Record], seed: int
) -> list[Block]:
    refused_count = sum(entry.is_refused for entry in entries)
    analysed = format_count(len(entries) - refused_count, "file")
    blocks: list[Block] = [
        Text(f"{analysed} analysed, {refused_count:,} refused.", "verdict"),
        _build_fit_table(records),
    ]
    for key_prefix, caption in _HELD_OUT_CAPTIONS.items():
        if held_out := [record for record in records if key_prefix + "accuracy" in record]:
            blocks.append(_build_fit_table(held_out, key_prefix, caption))
    return [*blocks, Text(MEASURE_DEFINITIONS, "note"), Text(f"Seed: {seed}", "note")]


def _build_fit_table(records: Sequence[Record], key_prefix: str = "", caption: str = "") -> Table:
    """Tabulate the measures whose keys start with `key_prefix`; "" selects the training fit."""
    rows: list[list[CellValue]] = []
    for record in records:
        # A verdict concerns the training data, so held-out tables show only the status.
        status = record["status"] if key_prefix else record.get("verdict", record["status"])
        if "n_patterns" in record:
            status += f": {format_count(record['n_patterns'], 'pattern')}"
        if undetermined_count := record.get(key_prefix + "n_undetermined"):
            status += f" ({format_count(undetermined_count, 'input')} undetermined)"
        if sigma := record.get(key_prefix + "chosen_sigma"):
            status += f" (sigma = {sigma:g})"
        log_likelihood = record.get(key_prefix + "log_likelihood")
        if missed_count := record.get(key_prefix + "n_missed"):
            log_likelihood = f"none ({format_count(missed_count, 'attested form')} missed)"
        elif standard_error := record.get(key_prefix + "log_likelihood_se"):
            log_likelihood = build_estimate_cell(
                record[key_prefix + "log_likelihood"], standard_error
            )
        measures = [record.get(key_prefix + key) for key in ("accuracy", "misplaced")]
        rows.append([record["file"], record.get("learner"), status, log_likelihood, *measures])
    header = ["File", "Learner", "Result", *MEASURE_TITLES]
    return Table(header, rows, ["", "", "", ".3f", ".1%", ".2%"], caption)
