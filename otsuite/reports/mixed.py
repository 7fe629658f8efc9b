"""Report content for weights that vary by covariate or group: slopes, deviations and offsets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from learners.grammars.mixed import MixedMaxEnt
from otio import Tableaux
from otio.documents import Annotated, Block, CellValue, Section, Table, Text
from otio.text import format_count
from otsuite.reports.inference import build_interval_cells, build_p_value_cell
from otsuite.reports.provenance import DETAIL_ROLE


def annotate_tableaux(grammar: MixedMaxEnt, tableaux: Tableaux) -> Annotated:
    """Show the base weights without harmonies, since each tableau has weights of its own."""
    return Annotated(tableaux, values=grammar.order_values_by_column(tableaux))


def build_deviation_table(
    effects: Sequence[Mapping[str, Any]], interval_titles: Sequence[str] = ()
) -> Table:
    """Tabulate the JSON entries `effects`; given `interval_titles`, with their uncertainty."""
    header = ["Group", "Constraint", "Levels", "Std. deviation"]
    rows: list[list[CellValue]] = [
        [effect["group"], effect["constraint"], len(effect["offsets"]), effect["sd"]]
        for effect in effects
    ]
    if interval_titles:
        header += ["Std. error", *interval_titles]
        for row, effect in zip(rows, effects, strict=True):
            row += [effect["sd_standard_error"], *build_interval_cells(effect["sd_interval"])]
    formats = ["", "", "d", *[".3f"] * (len(header) - 3)]
    if "sd_test" in effects[0]:
        header.append("p (deviation = 0)")
        formats.append(".3g")
        for row, effect in zip(rows, effects, strict=True):
            row.append(build_p_value_cell(effect["sd_test"]["p"]))
    return Table(header, rows, formats, "Random effects")


def summarize_terms(grammar: MixedMaxEnt, tableaux: Tableaux) -> list[Block]:
    """Tabulate the slopes and deviations of a given grammar, and say which groups are new."""
    blocks: list[Block] = []
    if grammar.slopes:
        rows: list[list[CellValue]] = [
            [slope.constraint, slope.covariate, slope.slope] for slope in grammar.slopes
        ]
        blocks.append(Table(["Constraint", "Covariate", "Slope"], rows, ["", "", ".4g"]))
    if grammar.random_effects:
        blocks.append(build_deviation_table([vars(effect) for effect in grammar.random_effects]))
    return blocks + describe_new_groups(grammar, tableaux)


def describe_new_groups(grammar: MixedMaxEnt, tableaux: Tableaux) -> list[Block]:
    """State, for each grouping column, how many of `tableaux` are predicted without an offset."""
    is_averaged = grammar.new_groups == "average"
    method = "average over the distribution of offsets" if is_averaged else "take the offset as 0"
    blocks: list[Block] = []
    for group, effect in {effect.group: effect for effect in grammar.random_effects}.items():
        if group not in tableaux.column_names:
            subject = f"The tableaux are not grouped by {group}"
        elif count := int(np.isnan(effect.find_offsets(tableaux)).sum()):
            subject = f"{format_count(count, 'tableau has', 'tableaux have')} a new {group}"
        else:
            continue
        blocks.append(Text(f"{subject}, so the predictions there {method}.", "note"))
    return blocks


def build_offset_sections(grammar: MixedMaxEnt) -> list[Section]:
    """Return a section per grouping column, with each level's offsets and resulting weights."""
    sections = []
    for group in dict.fromkeys(effect.group for effect in grammar.random_effects):
        effects = [effect for effect in grammar.random_effects if effect.group == group]
        columns: dict[str, list[CellValue]] = {"Level": [*effects[0].offsets]}
        for effect in effects:
            name, offsets = effect.constraint, effect.offsets.values()
            columns[f"{name} offset"] = [*offsets]
            columns[f"{name} weight"] = [grammar.values[name] + offset for offset in offsets]
        rows = list(zip(*columns.values(), strict=True))
        note = (
            "Each offset is the likeliest one given the data, which shrinks it towards 0. The "
            "weight beside it omits slopes and other columns' offsets, and has no bounds."
        )
        table = Table([group, *list(columns)[1:]], rows, ["", *[".3f"] * (len(columns) - 1)])
        sections.append(Section(f"Offsets by {group}", [table, Text(note)], role=DETAIL_ROLE))
    return sections
