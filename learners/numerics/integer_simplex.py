"""Exact feasibility checks for large batches of small linear programs.

The system `rows @ w >= 1, w >= 0` is feasible if and only if the dual of minimising `sum(w)` over
it is bounded. That dual is solved by the revised simplex method with integer pivoting (Edmonds
1967; Bareiss 1968): all entries are integers over one common denominator, and every division is
exact. The integers are stored as float64, so a program is left undecided if their products could
exceed 2**52.
"""

import numpy as np
from numpy.typing import NDArray

from learners.numerics.jit import compile_kernel, inline_kernel
from otio.arrays import Bools, Floats, Ints

MAX_ROW_NORM = 1 << 20
"""The L1 norm of each row must be below this, so that dot products with it stay exact."""

_MAX_ENTRY = 2.0**26
_CONFLICT_CACHE_SIZE = 128  # per extension block
_MAX_PIVOTS_PER_VARIABLE = 20  # guards against cycling
_FEASIBLE, _INFEASIBLE, _UNDECIDED = range(3)


@compile_kernel
def solve_feasibility_batch(
    rows: Floats, offsets: Ints, base_blocks: NDArray[np.int32], feasible: Bools, undecided: Bools
) -> int:
    """Check which extension blocks of inequalities can be added to each feasible base system.

    At least one extension of each base system must be feasible: the last remaining one is accepted
    without solving it. Each program is warm-started from the longest prefix of blocks that it
    shares with the previous one, so `base_blocks` should be in lexicographic order.

    Args:
        rows: The integer coefficients of all inequalities, one per row.
        offsets: Block `i` is `rows[offsets[i] : offsets[i + 1]]`. Block 0 is part of every system.
            The last `feasible.shape[1]` blocks are the extensions.
        base_blocks: For each base system, the distinct indices of its blocks, then 0 as padding.
        feasible: Base systems by extensions. Updated in place with each result.
        undecided: Which entries of `feasible` to compute. Cleared in place where that succeeds.

    Returns:
        The approximate number of multiplications.
    """
    size, extension_count = rows.shape[1] + 1, feasible.shape[1]
    block_count, max_depth = len(offsets) - 1, base_blocks.shape[1]
    first_extension = block_count - extension_count
    # For each extension, a ring buffer of sets of blocks that are infeasible together with it.
    conflicts = np.zeros((extension_count, _CONFLICT_CACHE_SIZE, size), np.int64)
    conflict_counts = np.zeros(extension_count, np.int64)
    in_base = np.zeros(block_count, np.bool_)
    in_base[0] = True
    # The current program, transposed so that pricing is vectorized, and the block of each row.
    capacity = 0
    for block in range(block_count):
        capacity = max(capacity, offsets[block + 1] - offsets[block])
    capacity = min(len(rows), capacity * (max_depth + 2))
    program, block_by_row = np.zeros((size, capacity)), np.zeros(capacity, np.int64)
    # Entry `d` of these stacks is for block 0 and the first `d` blocks of the base system.
    # `tableaux[d]` is optimal for that prefix if `d < solved_count`; the next entry is scratch.
    tableaux, bases = (
        np.zeros((max_depth + 2, size, size)),
        np.zeros((max_depth + 2, size), np.int64),
    )
    row_counts, path = np.zeros(max_depth + 1, np.int64), np.zeros(max_depth + 1, np.int64)
    row_counts[0] = _append_block(program, block_by_row, 0, rows, offsets, 0)
    pivot_column = np.zeros(size)
    depth = solved_count = total_cost = 0

    for system in range(len(base_blocks)):
        shared_depth = 0
        while shared_depth < depth and path[shared_depth + 1] == base_blocks[system, shared_depth]:
            shared_depth += 1
        while depth > shared_depth:
            in_base[path[depth]] = False
            depth -= 1
        while depth < max_depth and base_blocks[system, depth]:
            block = base_blocks[system, depth]
            depth += 1
            path[depth], in_base[block] = block, True
            row_counts[depth] = _append_block(
                program, block_by_row, row_counts[depth - 1], rows, offsets, block
            )
        solved_count = min(solved_count, shared_depth + 1)

        remaining_count = 0  # extensions not known to be infeasible
        for extension in range(extension_count):
            if undecided[system, extension] and _has_cached_conflict(
                conflicts, extension, conflict_counts[extension], in_base
            ):
                undecided[system, extension] = False
            remaining_count += undecided[system, extension] or feasible[system, extension]

        for extension in range(extension_count):
            if not undecided[system, extension]:
                continue
            block, status = first_extension + extension, _FEASIBLE
            # Solve the unsolved prefixes, then the extension. One loop inlines the simplex once.
            while remaining_count > 1:
                level = solved_count
                if level <= depth:
                    row_count = row_counts[level]
                elif _satisfies_block(rows, offsets, block, tableaux, depth):
                    break
                else:
                    row_count = _append_block(
                        program, block_by_row, row_counts[depth], rows, offsets, block
                    )
                _start_tableau(tableaux, bases, level)
                status, cost = _run_simplex(
                    program, row_count, tableaux[level], bases[level], pivot_column
                )
                total_cost += cost
                if level > depth or status != _FEASIBLE:
                    break
                solved_count += 1
            feasible[system, extension] = status == _FEASIBLE
            undecided[system, extension] = status == _UNDECIDED
            if status == _INFEASIBLE:
                conflict = conflicts[extension, conflict_counts[extension] % _CONFLICT_CACHE_SIZE]
                _record_conflict(conflict, bases[solved_count], pivot_column, block_by_row, block)
                conflict_counts[extension] += 1
                remaining_count -= 1
    return total_cost


@compile_kernel
def find_facets(rows: Floats) -> tuple[Bools, int]:
    """Find a subset of the feasible system `rows @ w > 0` with the same positive solutions.

    A row is redundant if the other rows and its negation are infeasible together.

    Returns:
        A mask of the rows to keep, and the approximate number of multiplications.
    """
    size = rows.shape[1] + 1
    is_facet, program = np.ones(len(rows), np.bool_), np.zeros((size, len(rows)))
    tableaux, bases = np.zeros((1, size, size)), np.zeros((1, size), np.int64)
    pivot_column = np.zeros(size)
    total_cost = 0
    for tested in range(len(rows)):
        row_count = 0
        for row in range(len(rows)):
            for j in range(size - 1):
                program[j, row_count] = -rows[row, j] if row == tested else rows[row, j]
            row_count += is_facet[row]
        _start_tableau(tableaux, bases, 0)
        status, cost = _run_simplex(program, row_count, tableaux[0], bases[0], pivot_column)
        is_facet[tested] = status != _INFEASIBLE
        total_cost += cost
    return is_facet, total_cost


@inline_kernel
def _append_block(
    program: Floats, block_by_row: Ints, row_count: int, rows: Floats, offsets: Ints, block: int
) -> int:
    """Write the rows of `block` to `program[:, row_count:]`, and return the new row count."""
    for row in range(offsets[block], offsets[block + 1]):
        for j in range(rows.shape[1]):
            program[j, row_count] = rows[row, j]
        block_by_row[row_count] = block
        row_count += 1
    return row_count


@inline_kernel
def _satisfies_block(rows: Floats, offsets: Ints, block: int, tableaux: Floats, level: int) -> bool:
    """Check whether some multiple of the `w` in `tableaux[level]` satisfies `block`."""
    n = rows.shape[1]
    for row in range(offsets[block], offsets[block + 1]):
        margin = 0.0
        for j in range(n):
            margin += tableaux[level, n, j] * rows[row, j]
        if margin <= 0:
            return False
    return True


@inline_kernel
def _record_conflict(
    conflict: Ints, basis: Ints, pivot_column: Floats, block_by_row: Ints, extension_block: int
) -> None:
    """Fill `conflict` with the base blocks of the infeasibility certificate, padded with 0."""
    conflict[:] = 0
    length = 0
    for i in range(len(basis)):
        if pivot_column[i] < 0 and basis[i] >= 0 and block_by_row[basis[i]] != extension_block:
            conflict[length] = block_by_row[basis[i]]
            length += 1


@inline_kernel
def _has_cached_conflict(
    conflicts: Ints, extension: int, conflict_count: int, in_base: Bools
) -> bool:
    """Check whether the base system contains all blocks of a cached conflict, newest first."""
    for age in range(min(conflict_count, _CONFLICT_CACHE_SIZE)):
        slot = (conflict_count - 1 - age) % _CONFLICT_CACHE_SIZE
        matched = 0
        while matched < conflicts.shape[2] and in_base[conflicts[extension, slot, matched]]:
            matched += 1
        if matched == conflicts.shape[2]:
            return True
    return False


@inline_kernel
def _start_tableau(tableaux: Floats, bases: Ints, level: int) -> None:
    """Copy the previous level. Level 0 is the slack basis: an identity inverse, and `w` is 0."""
    size = bases.shape[1]
    for i in range(size):
        bases[level, i] = bases[level - 1, i] if level else -1
        for j in range(size):
            tableaux[level, i, j] = tableaux[level - 1, i, j] if level else i == j or j == size - 1


@inline_kernel
def _run_simplex(
    program: Floats, row_count: int, tableau: Floats, basis: Ints, pivot_column: Floats
) -> tuple[int, int]:
    """Pivot in place until `w` satisfies the program, or the dual proves unbounded.

    Args:
        program: `[:n, i]` are the coefficients of inequality `i`; `[n]` is a scratch buffer.
        row_count: The number of inequalities.
        tableau: Shape (n + 1, n + 1). `[:n, :n]` is the basis inverse, `[:n, n]` the values of the
            basic variables, `[n, :n]` is `w`, and `[n, n]` the denominator of all of these.
        basis: The inequality of each basic variable, or -1 for a slack variable. `basis[n]` is
            the entering variable.
        pivot_column: Receives the entering column. If the program is infeasible, the inequalities
            `basis[i]` with `pivot_column[i] < 0` are an infeasible subset (a Farkas certificate).

    Returns:
        The status, and the approximate number of multiplications.
    """
    n = len(program) - 1
    cost = 0
    for _ in range(_MAX_PIVOTS_PER_VARIABLE * n):
        cost += (row_count + n) * n
        denominator = float(tableau[n, n])

        # Pricing: enter the slack of the most negative weight, or else the most violated row.
        reduced_cost = 0.0
        entering_slack = -1
        for j in range(n):
            if tableau[n, j] < reduced_cost:
                reduced_cost, entering_slack = tableau[n, j], j
        basis[n] = -1
        if entering_slack < 0:
            for row in range(row_count):
                program[n, row] = -denominator
            for j in range(n):
                weight = tableau[n, j]
                if weight != 0:
                    for row in range(row_count):
                        program[n, row] += weight * program[j, row]
            for row in range(row_count):
                if program[n, row] < reduced_cost:
                    reduced_cost, basis[n] = program[n, row], row
            if reduced_cost == 0:
                return _FEASIBLE, cost

        # The entering column, and the minimum ratio test by cross-multiplication.
        for i in range(n):
            pivot_column[i] = tableau[i, entering_slack] if entering_slack >= 0 else 0.0
        for j in range(n if entering_slack < 0 else 0):
            coefficient = program[j, basis[n]]
            if coefficient != 0:
                for i in range(n):
                    pivot_column[i] += tableau[i, j] * coefficient
        leaving = -1
        for i in range(n):
            if pivot_column[i] > 0 and (
                leaving < 0
                or tableau[i, n] * pivot_column[leaving] < tableau[leaving, n] * pivot_column[i]
            ):
                leaving = i
        pivot_column[n] = reduced_cost
        if leaving < 0:
            return _INFEASIBLE, cost

        # Fraction-free pivot. The pivot element becomes the new denominator. Each quotient is an
        # integer, so rounding removes the error of multiplying by the reciprocal.
        pivot, reciprocal = pivot_column[leaving], 1 / denominator
        max_magnitude = 0.0
        for i in range(n + 1):
            max_magnitude = max(max_magnitude, abs(pivot_column[i]))
        if max_magnitude > _MAX_ENTRY:
            break
        has_overflow = False
        for i in range(n + 1):
            factor = pivot_column[i]
            if i == leaving or (factor == 0 and pivot == denominator):
                continue
            for j in range(n + 1):
                entry = np.rint((tableau[i, j] * pivot - factor * tableau[leaving, j]) * reciprocal)
                tableau[i, j] = entry
                has_overflow |= abs(entry) > _MAX_ENTRY
        if has_overflow:
            break
        tableau[n, n] = pivot_column[leaving]
        basis[leaving] = basis[n]
    return _UNDECIDED, cost
