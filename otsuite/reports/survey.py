"""The report on a survey: the restrictiveness of phonotactic learners on each language."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from math import sqrt
from operator import and_
from statistics import fmean

from learners.phonotactic.language_types import LANGUAGE_TYPES, TYPE_LABELS
from learners.phonotactic.survey import Survey
from learners.phonotactic.survey_runs import BATCH_LEARNERS, Language
from otio.documents import Block, Bullets, CellValue, Document, Section, Table, Text
from otio.text import format_count
from otsuite.reports.conditions import build_condition_sections
from otsuite.reports.phonotactics import build_positional_pair_sections
from otsuite.reports.provenance import (
    DETAIL_ROLE,
    build_note_blocks,
    build_omission_blocks,
    build_provenance_section,
    format_title,
)


def build_survey_document(survey: Survey) -> Document:
    """Build the report: results by language type and by language, and the overgenerated forms."""
    tableaux = survey.tableaux
    sections = [
        Section("Summary", _build_summary(survey)),
        *(build_condition_sections(survey) if survey.settings.show_languages else []),
        Section("Languages", _build_language_blocks(survey), role=DETAIL_ROLE),
        Section("Overgenerated forms", _build_overgeneration_blocks(survey), role=DETAIL_ROLE),
        *build_positional_pair_sections(survey.pairs),
        build_provenance_section(tableaux, {"survey": survey.settings}),
    ]
    title = format_title("Survey of phonotactic learners", tableaux.source.name)
    return Document(title, sections, tableaux)


def _build_summary(survey: Survey) -> list[Block]:
    languages = survey.languages
    grammar_count = format_count(survey.n_grammars, "grammar")
    verdict = f"{grammar_count} in {format_count(len(languages), 'language')}."
    blocks: list[Block] = [Text(verdict, "verdict"), *_build_type_tables(survey)]
    for number, language in enumerate(languages, 1):
        if not language.tested:
            note = (
                f"Language {number} is not tested, and is excluded from the shares: it has every "
                "form that some grammar allows, so no learner can overgenerate."
            )
            blocks.append(Text(note, "note"))
    type_definitions = [
        f"Type {TYPE_LABELS[language_type]} needs {requirement}."
        for language_type, requirement in LANGUAGE_TYPES.items()
    ]
    return [
        *blocks,
        Text("A run is restrictive if it allows the language's forms and no other.", "note"),
        Bullets(type_definitions),
        *build_note_blocks(survey.notes),
        *build_omission_blocks(survey.omitted),
        Text(f"Seed: {survey.settings.seed}", "note"),
    ]


def _build_type_tables(survey: Survey) -> list[Table]:
    """Return the summary tables, each with a row per language type and a column per learner."""
    groups = {
        label: [language for language in survey.languages if language.type == language_type]
        for language_type, label in TYPE_LABELS.items()
    }
    groups = {label: group for label, group in groups.items() if group}
    groups["All"] = list(survey.languages)
    names = list(dict.fromkeys(survey.settings.learners))
    share_caption = (
        f"Share of runs that are restrictive ({survey.settings.runs:,} on each language)"
    )
    failure_caption = "Languages on which a run failed"
    tables = [
        _build_type_table(groups, names, _compute_restrictive_share, ".1%", share_caption),
        _build_type_table(groups, names, _count_observed_failures, ",d", failure_caption),
    ]
    if batch_names := [name for name in names if name in BATCH_LEARNERS]:
        caption = "Languages on which some way of breaking ties fails"
        tables.append(
            _build_type_table(groups, batch_names, _count_possible_failures, ",d", caption)
        )
    return tables


def _build_type_table(
    groups: Mapping[str, Sequence[Language]],
    learner_names: Sequence[str],
    compute_cell: Callable[[Sequence[Language], str], CellValue],
    cell_format: str,
    caption: str,
) -> Table:
    rows = [
        [label, len(languages), *(compute_cell(languages, name) for name in learner_names)]
        for label, languages in groups.items()
    ]
    formats = ["", ",d", *[cell_format] * len(learner_names)]
    return Table(["Type", "Languages", *learner_names], rows, formats, caption)


def _compute_restrictive_share(languages: Sequence[Language], learner_name: str) -> CellValue:
    tested = [language for language in languages if language.tested]
    if not tested:
        return "not tested"
    if any(learner_name not in language.restrictive for language in tested):
        return "unknown"
    return fmean(language.restrictive[learner_name] for language in tested)


def _count_observed_failures(languages: Sequence[Language], learner_name: str) -> CellValue:
    overgenerated = [language.let_in.get(learner_name) for language in languages]
    return _count_true_values([None if forms is None else bool(forms) for forms in overgenerated])


def _count_possible_failures(languages: Sequence[Language], learner_name: str) -> CellValue:
    return _count_true_values([language.can_fail.get(learner_name) for language in languages])


def _count_true_values(values: list[bool | None]) -> CellValue:
    """Count the True values; if some are None (unknown), return the possible range as text."""
    true_count, unknown_count = values.count(True), values.count(None)
    return f"{true_count:,} to {true_count + unknown_count:,}" if unknown_count else true_count


def _build_language_blocks(survey: Survey) -> list[Block]:
    names, run_count = survey.settings.learners, survey.settings.runs
    # A multiset intersection, since different forms may have the same label.
    common_forms = reduce(and_, (Counter(language.forms) for language in survey.languages))
    rows = [
        [
            number,
            TYPE_LABELS[language.type],
            language.n_grammars,
            *(_compute_restrictive_share([language], name) for name in names),
            ", ".join((Counter(language.forms) - common_forms).elements()),
        ]
        for number, language in enumerate(survey.languages, 1)
    ]
    forms_title = "Other licit forms" if common_forms else "Forms"
    share_format = ".0%" if run_count <= 100 else ".1%"
    max_error = 0.5 / sqrt(run_count)
    table = Table(
        ["Language", "Type", "Grammars", *names, forms_title],
        rows,
        ["d", "", ",d", *[share_format] * len(names), ""],
        f"Share of runs that are restrictive (standard error at most {max_error:.0%})",
    )
    if not common_forms:
        return [table]
    return [Text(f"Licit in every language: {', '.join(common_forms.elements())}."), table]


def _build_overgeneration_blocks(survey: Survey) -> list[Block]:
    """Return a table for each learner that overgenerates, in ascending order of row count."""
    names, languages = survey.settings.learners, survey.languages
    header = ["Language", "Type", "Overgenerated forms (share of runs)"]
    tables = []
    for name in names:
        rows = [
            (number, TYPE_LABELS[language.type], forms)
            for number, language in enumerate(languages, 1)
            if (forms := _format_overgenerated_forms(language, name))
        ]
        if rows:
            tables.append(Table(header, rows, ["d", "", ""], name))
    if tables:
        return [*sorted(tables, key=lambda table: len(table.rows))]
    if not any(language.tested for language in languages):
        return [Text("Overgeneration was not tested: all grammars allow the same forms.")]
    if any(name not in language.let_in for language in languages for name in names):
        return [Text("Overgeneration is undecided: some runs exceeded their step limit.")]
    return [Text("No run overgenerated.")]


def _format_overgenerated_forms(language: Language, learner_name: str) -> str:
    shares = language.let_in.get(learner_name, [])
    items = [f"{form} ({100 * share:.3g}%)" for form, share in shares]
    sampled_forms = {form for form, _ in shares}
    for form in language.can_let_in.get(learner_name, ()):
        if form not in sampled_forms:
            items.append(f"{form} (under a tie-break not drawn)")
    return ", ".join(items)
