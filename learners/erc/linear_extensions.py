"""Counting rankings by dynamic programming over the subsets of unranked constraints.

This is the standard algorithm for counting linear extensions (De Loof, De Meyer & De Baets 2006),
extended to disjunctive arguments, and vectorized over all subsets of one size. Subsets are bit
masks, held in int32, int64 or object arrays according to the number of constraints.
"""

from collections.abc import Callable
from functools import partial
from math import factorial, perm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learners.numerics.bitsets import list_set_bits, union_bitsets
from learners.progress import Budget
from otio.arrays import Ints

MAX_LOOKUP_CONSTRAINTS = 20
"""Up to this many constraints, lookup tables make the time independent of the argument count."""

_OBJECT_STEP_COST = 40  # the cost of a step on Python integers, relative to int64
_SCANS_PER_STEP = 24  # the (argument, subset) tests that cost as much as one step
_CHUNK_CELLS = 200_000

type _Masks = NDArray[Any]
type _UnionFunction = Callable[[_Masks], _Masks]


class _States(NamedTuple):
    """Subsets of unranked constraints, each with the number of partial rankings that leave it."""

    subsets: _Masks
    counts: NDArray[Any]


def count_by_subsets(argument_masks: _Masks, constraint_count: int, budget: Budget) -> int:
    """Count the total rankings that satisfy some arguments, ranking from the top down.

    An argument is pending until one of its upper constraints is ranked; until then, its lower
    constraints are blocked.

    Args:
        argument_masks: A row (upper, lower) per argument: one of upper dominates all of lower.
        constraint_count: The number of constraints, including those in no argument.
        budget: The step limit.
    """
    mask_dtype = _select_mask_dtype(constraint_count)
    count_dtype = np.int64 if factorial(constraint_count) < 1 << 63 else object
    step_cost = _OBJECT_STEP_COST if mask_dtype is object else 1
    upper, lower = argument_masks.astype(mask_dtype).T
    use_lookup = constraint_count <= MAX_LOOKUP_CONSTRAINTS
    build_union = (
        partial(_build_lookup_union, constraint_count) if use_lookup else _build_scan_union
    )
    find_blocked, find_constrained = build_union(upper, lower), build_union(upper, upper | lower)
    sole_dominators = union_bitsets(mask for mask in set(upper.tolist()) if mask.bit_count() == 1)

    initial = _States(np.array([(1 << constraint_count) - 1], mask_dtype), np.ones(1, count_dtype))
    states_by_size = {constraint_count: [initial]}
    for size in range(constraint_count, 0, -1):
        if size not in states_by_size:
            continue
        subsets, counts = _merge_states(states_by_size.pop(size))
        if not use_lookup:
            budget.spend(step_cost * len(upper) * len(subsets) // _SCANS_PER_STEP)

        # Constraints in no pending argument can take any position, so remove them all at once.
        constrained = find_constrained(subsets)
        constrained_sizes = _count_bits(constrained)
        for new_size in np.flatnonzero(np.bincount(constrained_sizes)[:size]).tolist():
            selected = constrained_sizes == new_size
            reduced = _States(constrained[selected], counts[selected] * perm(size, size - new_size))
            states_by_size.setdefault(new_size, []).append(reduced)
        subsets, counts = subsets[constrained_sizes == size], counts[constrained_sizes == size]

        # In the other subsets, rank each unblocked constraint next.
        free = subsets & ~find_blocked(subsets)
        step_count = step_cost * int(_count_bits(free).sum())
        budget.spend(step_count)
        if not use_lookup and step_count:
            _check_projected_steps(budget, step_count, (int(free[0]) & sole_dominators).bit_count())
        for column in list_set_bits(int(np.bitwise_or.reduce(free, initial=0))):
            indices = np.flatnonzero(free & (1 << column))
            successors = _States(subsets[indices] ^ (1 << column), counts[indices])
            states_by_size.setdefault(size - 1, []).append(successors)
    return sum(int(states.counts.sum()) for states in states_by_size.get(0, ()))


def _select_mask_dtype(constraint_count: int) -> type:
    if constraint_count < 32:
        return np.int32
    return np.int64 if constraint_count < 64 else object


def _check_projected_steps(budget: Budget, step_count: int, free_dominator_count: int) -> None:
    """Raise `OutOfSteps` early if the estimate of the remaining work exceeds `budget`.

    Every subset of the free constraints that are alone on an argument's upper side will be
    visited. The next subset sizes are also assumed to take twice the current `step_count`.
    """
    subset_steps = free_dominator_count * 2**free_dominator_count // 2
    projected_steps = max(subset_steps - budget.spent, 2 * step_count)
    if budget.spent + projected_steps > budget.steps:
        budget.spend(projected_steps)


def _merge_states(batches: list[_States]) -> _States:
    """Concatenate `batches`, and sum the counts of equal subsets."""
    subsets = np.concatenate([batch.subsets for batch in batches])
    counts = np.concatenate([batch.counts for batch in batches])
    order = subsets.argsort(kind="stable")
    subsets = subsets[order]
    starts = np.flatnonzero(np.append(True, subsets[1:] != subsets[:-1]))
    return _States(subsets[starts], np.add.reduceat(counts[order], starts))


def _count_bits(masks: _Masks) -> Ints:
    return np.asarray(np.bitwise_count(masks), np.int64)


def _build_scan_union(upper: _Masks, values: _Masks) -> _UnionFunction:
    """Build a function from subsets to the bitwise OR of `values` over their pending arguments.

    Argument `i` is pending in a subset that contains `upper[i]`. Each call tests every argument.
    """
    upper, values = upper[:, None], values[:, None]

    def compute_unions(subsets: _Masks) -> _Masks:
        unions = []
        for chunk in np.array_split(subsets, 1 + len(subsets) * len(upper) // _CHUNK_CELLS):
            is_pending = (chunk & upper) == upper
            unions.append(np.bitwise_or.reduce(is_pending * values, initial=0))
        return np.concatenate(unions)

    return compute_unions


def _build_lookup_union(constraint_count: int, upper: _Masks, values: _Masks) -> _UnionFunction:
    """Precompute `_build_scan_union` for all subsets, by the fast zeta transform with OR."""
    table = np.zeros(1 << constraint_count, upper.dtype)
    np.bitwise_or.at(table, upper, values)
    for column in range(constraint_count):
        by_bit = table.reshape(-1, 2, 1 << column)  # axis 1 is the bit of `column`
        by_bit[:, 1] |= by_bit[:, 0]
    return table.take
