"""Selection of the inputs, candidates and constraints to show, by `Style` and by size limits."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from otio.arrays import Ints
from otio.documents.blocks import Annotated, Style
from otio.documents.styled_table import Column, Rule
from otio.errors import InputError
from otio.tableaux import Tableaux
from otio.text import (
    escape_control_characters,
    format_count,
    format_list,
    format_option,
    normalize_label,
)

MAX_ROWS = 2_000
"""The maximum number of candidates, pairs or table rows that one block shows."""
PREVIEW_ROWS = 200
"""The number of rows shown of a block that exceeds `MAX_ROWS`, unless `Style` selects inputs."""
MAX_CELLS = 200_000


class Selection(NamedTuple):
    """The candidate rows to show, by tableau index, and a notice if some are left out."""

    rows_by_tableau: dict[int, Ints]
    notice: str = ""


def validate_style(style: Style, all_tableaux: Sequence[Tableaux]) -> None:
    """Raise `InputError` if `style` names an input or constraint that no `all_tableaux` has."""
    distinct = list({id(tableaux): tableaux for tableaux in all_tableaux}.values())
    if not distinct:
        return
    if style.inputs:
        known = {
            normalize_label(name): name
            for tableaux in distinct
            for name in (*tableaux.inputs, *tableaux.tableau_labels)
        }
        for label in style.inputs:
            if normalize_label(label) not in known:
                inputs = format_list(list(map(escape_control_characters, known.values())), 30)
                raise InputError(f"No input is called '{label}'. The inputs are {inputs}.")
    for label in style.constraints:
        if not any(_find_known_columns(tableaux, [label]) for tableaux in distinct):
            distinct[0].find_column(label)  # raises, with the list of constraints


def select_inputs(tableaux: Tableaux, style: Style) -> list[int]:
    """Return the indices of the tableaux that `style.inputs` selects, in file order."""
    if not style.inputs:
        return list(range(tableaux.n_inputs))
    requested = set(map(normalize_label, style.inputs))
    return [
        index
        for index, labels in enumerate(zip(tableaux.inputs, tableaux.tableau_labels, strict=True))
        if not requested.isdisjoint(map(normalize_label, labels))
    ]


def resolve_strata(block: Annotated) -> list[Sequence[int]]:
    """Partition all constraints into strata, in column order.

    Constraints missing from `block.strata` form a last stratum. If `block.strata` is None, each
    constraint is its own stratum.
    """
    all_constraints = range(block.tableaux.n_constraints)
    if block.strata is None:
        ordered = () if block.order is None else block.order
        return [[constraint] for constraint in dict.fromkeys([*ordered, *all_constraints])]
    ranked = {constraint for stratum in block.strata for constraint in stratum}
    unranked = [constraint for constraint in all_constraints if constraint not in ranked]
    return [stratum for stratum in [*block.strata, unranked] if len(stratum)]


def build_constraint_columns(
    tableaux: Tableaux, strata: Sequence[Sequence[int]], style: Style
) -> dict[int, Column]:
    """Map each constraint that `style` selects to its column, in the order of `strata`.

    Rules are solid between strata and dashed within one.
    """
    requested = _find_known_columns(tableaux, style.constraints)
    columns = {}
    for stratum in strata:
        rule: Rule = "solid"
        for constraint in stratum:
            if constraint in requested or not style.constraints:
                title = escape_control_characters(tableaux.short_names[constraint])
                full_title = escape_control_characters(tableaux.constraints[constraint])
                columns[int(constraint)] = Column(
                    title, "constraint", rule, full_title=full_title, small_caps=style.small_caps
                )
                rule = "dashed"
    return columns


def compute_row_limit(column_count: int) -> int:
    """Return the maximum number of rows for a block with `column_count` columns."""
    return max(min(MAX_ROWS, MAX_CELLS // max(column_count, 1)), 2)


def has_grammar(block: Annotated) -> bool:
    """Check whether `block` makes predictions, as opposed to showing only the data."""
    return block.predicted is not None or block.strata is not None or block.weights is not None


def select_candidates(block: Annotated, style: Style, column_count: int) -> Selection:
    """Select the candidates of the requested inputs, truncated to the row limit.

    If `style` requests no inputs and the block is too long, mispredicted inputs are previewed.
    """
    max_rows = compute_row_limit(column_count)
    inputs = select_inputs(block.tableaux, style)
    candidate_count = int(block.tableaux.sizes[inputs].sum())
    if candidate_count <= max_rows:
        return Selection({index: _select_rows(block, index, max_rows) for index in inputs})

    if style.inputs:
        noun, hint = "chosen input", ""
    else:
        max_rows = min(PREVIEW_ROWS, max_rows)
        noun = "input"
        hint = f" Name inputs with {format_option('inputs', flag='show-inputs')} to see others."
        if has_grammar(block):
            noun, inputs = "mispredicted input", list(block.wrong)
    rows_by_tableau = _select_within_limit(block, inputs, max_rows)
    if not inputs:
        summary = "No input is mispredicted, so no tableau is given."
    elif len(rows_by_tableau) == len(inputs):
        summary = f"Tableaux are given for the {format_count(len(inputs), noun)}."
    else:
        summary = (
            f"Tableaux are given for the first {len(rows_by_tableau):,} of the "
            f"{format_count(len(inputs), noun)}."
        )
    notice = f"{candidate_count:,} candidates are too many to show. {summary}{hint}"
    return Selection(rows_by_tableau, notice)


def _find_known_columns(tableaux: Tableaux, labels: Sequence[str]) -> set[int]:
    """Look up constraint names or abbreviations, ignoring those that `tableaux` lacks."""
    columns = set()
    for label in labels:
        with suppress(InputError):
            columns.add(tableaux.find_column(label))
    return columns


def _select_within_limit(block: Annotated, inputs: list[int], max_rows: int) -> dict[int, Ints]:
    """Select a prefix of `inputs` with at most `max_rows` rows, truncating tableaux so 4 fit."""
    rows_by_tableau = {}
    remaining = max_rows
    for index in inputs:
        rows = _select_rows(block, index, max(max_rows // min(len(inputs), 4), 2))
        if len(rows) > remaining:
            break
        rows_by_tableau[int(index)] = rows
        remaining -= len(rows)
    return rows_by_tableau


def sort_candidates(block: Annotated, rows: Ints) -> Ints:
    """Order the `rows` of one tableau: the most frequent output, then the others by harmony.

    The parses of an overt form stay adjacent, at the position of the best one.
    """
    rows = _sort_by_harmony(block, rows)
    winner_index = block.tableaux.counts[rows].argmax()
    rows = np.append(rows[winner_index], np.delete(rows, winner_index))
    outcomes = block.tableaux.outcome_index[rows]
    _, first_indices, inverse = np.unique(outcomes, return_index=True, return_inverse=True)
    return rows[np.argsort(first_indices[inverse], kind="stable")]


def _sort_by_harmony(block: Annotated, rows: Ints) -> Ints:
    """Sort `rows` best first: by probability, then weighted violations, then strict domination."""
    violations = block.tableaux.compact_violations[rows]
    ranking = [constraint for stratum in block.strata or () for constraint in stratum]
    ranking = ranking or list(block.order or ())
    sort_keys = [rows, *violations[:, ranking].T[::-1]]  # the last key is the primary one
    if block.weights is not None:
        sort_keys.append(violations @ block.weights)
    if block.predicted is not None:
        sort_keys.append(-block.predicted[rows])
    return rows[np.lexsort(sort_keys)]


def _select_rows(block: Annotated, tableau_index: int, max_rows: int) -> Ints:
    """Return up to `max_rows` rows of a tableau, with the parses of an overt form adjacent.

    The optimum has priority, then frequent candidates, then those that the grammar prefers.
    """
    tableaux = block.tableaux
    rows = np.arange(tableaux.offsets[tableau_index], tableaux.offsets[tableau_index + 1])
    if len(rows) > max_rows:
        best_first = _sort_by_harmony(block, rows)
        optimum, others = best_first[0], best_first[1:]
        others = others[np.argsort(-tableaux.counts[others], kind="stable")]
        rows = np.sort(np.append(optimum, others[: max_rows - 1]))
    return rows[np.argsort(tableaux.outcome_index[rows], kind="stable")]
