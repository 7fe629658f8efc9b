"""Running `compare` on one file of a batch, such that an invalid file does not stop the others."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from learners.comparison import CompareSettings, Comparison, compare
from learners.settings import AprioriSettings
from otio import InputError, Problem, Tableaux
lazy from learners.factorial.result import Typology
lazy from learners.factorial.typology import typology


class BatchEntry(NamedTuple):
    """The picklable summary of one file's analysis.

    Attributes:
        file: The path of the file.
        problems: Its errors, warnings and notes.
        records: The fit measures of each learner; empty if the file was refused.
        size: A description of the size of its tableaux.
        sha256: The hash of its content.
        json_data: The complete result, if JSON output was requested.
    """

    file: str
    problems: Sequence[Problem]
    records: Sequence[dict[str, Any]] = ()
    size: str = ""
    sha256: str = ""
    json_data: dict[str, Any] | None = None

    @property
    def is_refused(self) -> bool:
        return not self.records

    def to_records(self) -> list[dict[str, Any]]:
        """Return `records` with a `file` key; for a refused file, one record with the errors."""
        if self.is_refused:
            errors = [str(problem) for problem in self.problems if problem.severity == "error"]
            return [{"file": self.file, "status": "refused", "reason": " ".join(errors)}]
        return [{"file": self.file, **record} for record in self.records]

    def to_dict(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "refused": self.is_refused,
            "problems": [problem._asdict() for problem in self.problems],
            **(self.json_data or {}),
        }


def analyse_file(
    resolve_settings: Callable[[Tableaux], CompareSettings],
    test_tableaux: Tableaux | None,
    include_json: bool,
    job: tuple[Path, Callable[[Path], Tableaux]],
) -> BatchEntry:
    """Compare the learners on one file. An `InputError` is returned as a refused entry.

    Args:
        resolve_settings: Returns the settings for the file's tableaux.
        test_tableaux: The held-out data, if any.
        include_json: Whether to fill `BatchEntry.json_data`.
        job: The path of the file, and the function that reads it.
    """
    path, read_tableaux = job
    analysis: Comparison | Typology
    try:
        tableaux = read_tableaux(path)
        settings = resolve_settings(tableaux)
        if needs_typology(tableaux, settings):
            analysis = compute_typology(tableaux, settings)
            problems: Sequence[Problem] = tableaux.problems
            records = [
                {"learner": "typology", "status": "no winners", "n_patterns": analysis.n_patterns}
            ]
        else:
            analysis = compare(tableaux, settings, test=test_tableaux)
            problems, records = analysis.notes, analysis.to_records()
    except InputError as error:
        return BatchEntry(str(path), error.problems)
    json_data = analysis.to_dict() if include_json else None
    size = tableaux.describe_size()
    return BatchEntry(str(path), problems, records, size, tableaux.sha256, json_data)


def needs_typology(tableaux: Tableaux, settings: CompareSettings) -> bool:
    """Test whether `compare` falls back on the typology: no winners, and no learner named."""
    return not tableaux.attested.any() and not settings.learners


def compute_typology(tableaux: Tableaux, settings: CompareSettings) -> Typology:
    """Compute the factorial typology with the data and a priori fields of `settings`."""
    options = {field.name: getattr(settings, field.name) for field in fields(AprioriSettings)}
    return typology(tableaux, **options)
