"""Write-only tables: comparative tableaux, and token data for logistic regression in R."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from otio.errors import InputError
from otio.formats.frequencies import list_row_inputs
from otio.formats.losses import LossyConversion
from otio.formats.tabular import Cells, Rows
from otio.tableaux import Tableaux, format_signs
from otio.text import format_list, make_unique

MAX_TOKENS = 5_000_000
_REGRESSION_HEADINGS = ("Input", "Winner", "WinnerIndex", "WhichToke", "HowManyTokens")
"""The headings of OTSoft's own export, including its spelling of "WhichToke"."""


def build_comparative_rows(conversion: LossyConversion) -> Rows:
    """Lay out one row of W, L and e per winner-loser pair (Prince 2002), including ties."""
    tableaux = conversion.tableaux
    ercs = tableaux.ercs()
    losers = np.union1d(ercs.losers, ercs.ties)
    if not losers.size:
        message = "No input has a winner and a loser, so there is nothing to compare."
        raise InputError(message, tableaux.source.name)
    conversion.record_loss("A comparative tableau holds no violation counts.", "note")
    has_no_pair = (ercs.winner_by_input < 0) | (tableaux.sizes < 2)
    if omitted := [tableaux.inputs[index] for index in np.flatnonzero(has_no_pair)]:
        conversion.record_loss(
            f"Inputs without one winner, or without a loser, are left out: {format_list(omitted)}."
        )
    if share := ercs.excluded_token_share:
        conversion.record_loss(
            f"Each input's most frequent output wins: {share:.1%} of tokens are set aside."
        )
    winners = ercs.winner_by_input[tableaux.tableau_index[losers]]
    violations = tableaux.compact_violations
    signs = np.sign(violations[losers] - violations[winners]).astype(np.int8)
    inputs, labels = list_row_inputs(tableaux), tableaux.candidates
    rows = (
        [inputs[winner], labels[winner], labels[loser], *format_signs(pair_signs)]
        for winner, loser, pair_signs in zip(winners.tolist(), losers.tolist(), signs, strict=True)
    )
    return chain([["Input", "Winner", "Loser", *tableaux.constraints]], rows)


def build_regression_rows(conversion: LossyConversion) -> Rows:
    """Lay out OTSoft's table for logistic regression: one row per token of a binary choice."""
    tableaux = conversion.drop_weights().require_integer_frequencies().tableaux
    non_binary = np.flatnonzero(tableaux.sizes != 2)
    if non_binary.size:
        index = non_binary[0]
        raise conversion.build_error(
            tableaux.offsets[index],
            "Logistic regression needs two candidates per input, "
            f"and '{tableaux.inputs[index]}' has {tableaux.sizes[index]}.",
        )
    if not 0 < tableaux.frequencies.sum() <= MAX_TOKENS:
        message = f"This table has a row per token, and takes from 1 to {MAX_TOKENS:,} tokens."
        raise InputError(message, tableaux.source.name)
    r_names = _make_r_names(tableaux.constraints)
    name_pairs = zip(tableaux.constraints, r_names, strict=True)
    if renamed := [f"{old} is {new}" for old, new in name_pairs if old != new]:
        conversion.record_loss(f"Constraints get names that R accepts: {format_list(renamed)}.")
    if unattested := [tableaux.inputs[index] for index in np.flatnonzero(~tableaux.attested)]:
        conversion.record_loss(f"Inputs with no tokens get no row: {format_list(unattested)}.")
    conversion.record_loss(
        "This table holds differences of violations, and cannot be read back.", "note"
    )
    return chain([[*_REGRESSION_HEADINGS, *r_names]], _iter_token_rows(tableaux))


def _make_r_names(constraints: Sequence[str]) -> list[str]:
    """Convert constraint names to unique R identifiers that differ from the other headings."""
    names = [re.sub(r"[^A-Za-z0-9._]+", ".", name).strip("._") for name in constraints]
    names = [name if name[:1].isalpha() else f"X{name}" for name in names]
    unique_names = make_unique([*_REGRESSION_HEADINGS, *names])[len(_REGRESSION_HEADINGS) :]
    return [re.sub(r" \((\d+)\)", r".v\1", name) for name in unique_names]  # "A (2)" -> "A.v2"


def _iter_token_rows(tableaux: Tableaux) -> Iterator[Cells]:
    """Yield one row per token. The response is 1 for an input's first candidate, else 0."""
    violations = tableaux.compact_violations
    differences = (violations[1::2] - violations[::2]).tolist()
    for row, label in enumerate(tableaux.candidates):
        index, position = divmod(row, 2)
        token_count = int(tableaux.frequencies[row])
        leading_cells: Cells = tableaux.inputs[index], label, 1 - position
        for token_number in range(1, token_count + 1):
            yield [*leading_cells, token_number, token_count, *differences[index]]
