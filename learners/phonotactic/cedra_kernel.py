"""The update loop of CEDRA, the calibrated error-driven ranking algorithm (Magri 2012).

The same function runs on lists in the interpreter and on arrays when compiled by Numba, with
identical results.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

lazy from learners.numerics.jit import compile_kernel

_TIE_TOLERANCE = 1e-6  # Sums of promotion amounts such as 1/3 have rounding error.

type Kernel = Callable[..., tuple[int, int]]
ListOrArray = Any


def run_trials(
    values: ListOrArray,
    columns: ListOrArray,
    offsets: ListOrArray,
    promotions: ListOrArray,
    positional_columns: ListOrArray,
    trial_rows: ListOrArray,
    trial_index: int,
    max_updates: int,
    max_trials_without_update: int,
) -> tuple[int, int]:
    """Present ERCs in sequence, and update `values` in place on each error.

    An update demotes by 1 every L that no W dominates, and promotes every W, except where that
    would raise a general constraint to the value of one of its positional versions.

    Args:
        values: Each constraint's ranking value.
        columns: For each ERC, its W constraints (positional before general), then its Ls.
        offsets: The Ws of ERC `i` start at `columns[offsets[2 * i]]`, and its Ls at
            `columns[offsets[2 * i + 1]]`.
        promotions: Each ERC's promotion amount.
        positional_columns: For each constraint, its positional versions, terminated by -1.
        trial_rows: The ERC to present in each trial.
        trial_index: The index in `trial_rows` of the first trial to run.
        max_updates: Stop after this many updates.
        max_trials_without_update: Stop after this many consecutive trials without an error.

    Returns:
        The index of the next trial, and the number of updates.
    """
    update_count = trials_without_update = 0
    while (
        update_count < max_updates
        and trials_without_update < max_trials_without_update
        and trial_index < len(trial_rows)
    ):
        row = trial_rows[trial_index]
        trial_index += 1
        trials_without_update += 1
        w_start, l_start, end = offsets[2 * row], offsets[2 * row + 1], offsets[2 * row + 2]
        max_w_value = values[columns[w_start]]
        for index in range(w_start + 1, l_start):
            max_w_value = max(max_w_value, values[columns[index]])
        for index in range(l_start, end):
            if values[columns[index]] > max_w_value - _TIE_TOLERANCE:
                values[columns[index]] -= 1
                trials_without_update = 0
        if trials_without_update > 0:
            continue
        for index in range(w_start, l_start):
            column = columns[index]
            promoted_value = values[column] + promotions[row]
            positional, position = positional_columns[column], 0
            while (
                positional[position] >= 0
                and promoted_value < values[positional[position]] - _TIE_TOLERANCE
            ):
                position += 1
            if positional[position] < 0:  # It stays below all its positional versions.
                values[column] = promoted_value
        update_count += 1
    return trial_index, update_count


@cache
def load_compiled_kernel() -> Kernel:
    """Import Numba, and return the compiled `run_trials`."""
    return compile_kernel(run_trials)
