"""Testing a given stratified ranking against the ranking arguments of the data."""

from collections.abc import Sequence
from typing import NamedTuple

from learners.erc.analyses import ErcAnalyses, ErcSubset
from learners.erc.fred import Argument
from learners.erc.matrix import ErcMatrix
from learners.errors import OutOfSteps
from learners.numerics.bitsets import find_lowest_bit
from otio import Ercs

MAX_SINGLE_PAIRS = 30


class BrokenArgument(NamedTuple):
    """A ranking argument that a stratified ranking does not guarantee.

    Attributes:
        argument: The argument.
        undominated: Those of its `dominates_all` that are below none of its `any_of`.
        is_reversed: Whether every order within the strata breaks it, and not only some.
        support: Pairs that entail it.
    """

    argument: Argument
    undominated: list[int]
    is_reversed: bool
    support: ErcSubset


class ArgumentCheck(NamedTuple):
    """The `broken` arguments, and whether they come from the skeletal basis or single pairs."""

    broken: list[BrokenArgument]
    uses_basis: bool


def find_broken_arguments(ercs: Ercs, strata: Sequence[Sequence[int]]) -> ArgumentCheck:
    """Find the arguments of the skeletal basis of `ercs` that `strata` (of all columns) break.

    If the data are inconsistent, or FRed exceeds its step limit, each distinct pair is an argument,
    and at most `MAX_SINGLE_PAIRS` are returned.
    """
    erc_matrix = ErcMatrix.from_ercs(ercs)
    unsatisfied_mask = erc_matrix.find_unsatisfied_pairs(strata, erc_matrix.all_mask)
    if not unsatisfied_mask:
        return ArgumentCheck([], uses_basis=True)
    supports = _find_basis(ercs, erc_matrix)
    uses_basis = supports is not None
    if supports is None:
        supports = _list_single_pairs(ercs, erc_matrix, unsatisfied_mask)
    levels = {column: level for level, stratum in enumerate(strata) for column in stratum}
    broken = []
    for argument, support in supports.items():
        w_level = min((levels[column] for column in argument.any_of), default=len(strata))
        if undominated := [c for c in argument.dominates_all if levels[c] <= w_level]:
            is_reversed = any(levels[column] < w_level for column in undominated)
            broken.append(BrokenArgument(argument, undominated, is_reversed, support))
    return ArgumentCheck(broken, uses_basis)


def _list_single_pairs(ercs: Ercs, erc_matrix: ErcMatrix, mask: int) -> dict[Argument, ErcSubset]:
    """Map the argument of each of the first `MAX_SINGLE_PAIRS` distinct pairs of `mask` to it."""
    supports: dict[Argument, ErcSubset] = {}
    while mask and len(supports) < MAX_SINGLE_PAIRS:
        pair = find_lowest_bit(mask)
        supports[Argument(*erc_matrix.get_pair_columns(pair))] = ErcSubset(ercs.select([pair]), [])
        equal_mask = mask
        for column_mask in (*erc_matrix.w_masks, *erc_matrix.l_masks):
            equal_mask &= column_mask if column_mask >> pair & 1 else ~column_mask
        mask ^= equal_mask
    return supports


def _find_basis(ercs: Ercs, erc_matrix: ErcMatrix) -> dict[Argument, ErcSubset] | None:
    """Map each skeletal argument to its support; None if there is no basis within the limit."""
    if not erc_matrix.is_consistent():
        return None
    analyses = ErcAnalyses(ercs, erc_matrix, effort=1.0)
    try:
        arguments = [fusion.skeletal for fusion in analyses.find_fusions()]
        return dict(zip(arguments, analyses.find_supports("skeletal"), strict=True))
    except OutOfSteps:
        return None
