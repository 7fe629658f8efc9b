"""The optima, fatal violations and mispredictions that an annotated tableau displays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from otio.arrays import Bools, Floats, Ints, find_lexicographic_minima
from otio.documents.blocks import Annotated

TIE_TOLERANCE = 1e-9
"""The relative tolerance within which probabilities or harmonies are displayed as tied."""


class RankingEvaluation(NamedTuple):
    """The evaluation of one tableau under a stratified ranking.

    Attributes:
        is_optimal: A mask of the candidates that the grammar selects.
        fatal_columns: For each candidate, the column of its fatal violation, or -1 if none.
        tolerated_violations: For each candidate, the highest count in that column that would not
            have been fatal.
        depends_on_order: Whether the order of constraints within a stratum affects the optima.
    """

    is_optimal: Bools
    fatal_columns: Ints
    tolerated_violations: Floats
    depends_on_order: bool


def evaluate_ranking(
    violations: Floats, column_strata: Sequence[int], is_optimal: Bools | None
) -> RankingEvaluation:
    """Find each loser's fatal violation by strict domination (Prince & Smolensky 1993, 5.2).

    If there are several optima with different violations, left-to-right elimination stops at the
    first stratum that distinguishes them. From there on, a violation is fatal only if the
    candidate loses to one of the optima under every order of the constraints within strata.

    Args:
        violations: One tableau, with its columns in ranking order.
        column_strata: The stratum index of each column.
        is_optimal: The grammar's optima. If None, they are those of the column order.
    """
    strata = np.asarray(column_strata)
    column_count = len(strata)
    optima = violations[:0] if is_optimal is None else violations[is_optimal]  # no rows if unknown
    distinguishing_strata = strata[(optima != optima[:1]).any(axis=0)]
    optima_differ = len(distinguishing_strata) > 0
    prefix_length = column_count  # the number of columns evaluated from left to right
    if optima_differ:
        prefix_length = int((strata < distinguishing_strata[0]).sum())
    survives, fatal_columns = find_lexicographic_minima(
        violations, [0, len(violations)], range(prefix_length)
    )
    survivor = violations[survives.argmax()]
    tolerated = np.zeros(len(violations))
    tolerated[~survives] = survivor[fatal_columns[~survives]]
    if is_optimal is None:
        columns = _find_order_independent_fatal_columns(violations[~survives], survivor, strata)
        always_loses = columns < column_count
        return RankingEvaluation(survives, fatal_columns, tolerated, not always_loses.all())

    if not survives[is_optimal].all():  # the given optima contradict the column order
        fatal_columns[:] = -1
    unmarked_losers = np.flatnonzero(~is_optimal & (fatal_columns < 0))
    if unmarked_losers.size:
        earliest_columns = np.full(len(unmarked_losers), column_count)
        for optimum in optima:
            columns = _find_order_independent_fatal_columns(
                violations[unmarked_losers], optimum, strata
            )
            is_earlier = columns < earliest_columns
            rows, columns = unmarked_losers[is_earlier], columns[is_earlier]
            earliest_columns[is_earlier] = columns
            fatal_columns[rows] = columns
            tolerated[rows] = optimum[columns]
    return RankingEvaluation(is_optimal, fatal_columns, tolerated, optima_differ)


def _find_order_independent_fatal_columns(
    violations: Floats, optimum: Floats, column_strata: Ints
) -> Ints:
    """Find the column at which each row loses to `optimum` under every order within strata.

    The result is the column count for a row that wins or ties under some order.
    """
    is_worse, is_better = violations > optimum, violations < optimum
    first_worse = is_worse.argmax(axis=1)
    can_win_first = (is_better & (column_strata <= column_strata[first_worse, None])).any(axis=1)
    return np.where(is_worse.any(axis=1) & ~can_win_first, first_worse, len(column_strata))


def find_maxima(values: Floats) -> Bools:
    """Return a mask of the values within `TIE_TOLERANCE` of the maximum, ignoring NaN."""
    maximum = np.fmax.reduce(values)
    return np.asarray(values >= maximum - TIE_TOLERANCE * abs(maximum))


def find_mispredicted(counts: Floats, predicted: Floats, ignore_order: bool) -> Bools:
    """Return a mask of the attested outputs of one input that get an error marker.

    These are the outputs with probability 0 and, unless `ignore_order`, the most frequent
    outputs if none of them is the most probable.
    """
    is_mispredicted = predicted == 0
    if not ignore_order and not np.isnan(predicted).any():
        is_most_frequent = find_maxima(counts)
        if not (is_most_frequent & find_maxima(predicted)).any():
            is_mispredicted |= is_most_frequent
    return np.asarray(is_mispredicted & (counts > 0))


def find_optima(block: Annotated, rows: slice) -> Bools | None:
    """Return a mask of the optima among `rows`, the candidates of one input.

    `block.predicted` decides if it is given, and otherwise the weights do. The result is None if
    the block has only a ranking (see `evaluate_ranking`), or no grammar.
    """
    if block.predicted is not None:
        predicted = block.predicted[rows]
        if block.strata is not None:
            return predicted > 0
        return find_maxima(predicted) & (predicted > 0)
    if block.weights is not None and block.strata is None:
        return find_maxima(-(block.tableaux.compact_violations[rows] @ block.weights))
    return None
