"""ERCs as bit masks, and the constraint demotion loop that all ranking learners share.

An elementary ranking condition (ERC; Prince 2002) compares a winner with a loser. A constraint is
W on that pair if it prefers the winner, and L if it prefers the loser. A ranking satisfies the pair
if some W dominates every L. A set of pairs is a Python integer with one bit per pair.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from learners.numerics.bitsets import (
    count_bits_by_position,
    join_packed_columns,
    list_set_bits,
    pack_columns,
    to_column_bitsets,
    union_bitsets,
)
from otio import Ercs
from otio.arrays import Violations

_CHUNK_CELLS = 1 << 19  # cells packed at a time, so that a chunk fits in the CPU cache

type ChoiceRule = Callable[[DemotionState], Sequence[int]]
"""Selects the next stratum: a non-empty subset of the state's free constraints."""


def resolve_apriori_columns(
    apriori: Iterable[tuple[str, str]], names: Sequence[str]
) -> list[tuple[int, int]]:
    """Convert (higher, lower) pairs of constraint names to pairs of indices into `names`."""
    column_by_name = {name: column for column, name in enumerate(names)}
    return [(column_by_name[higher], column_by_name[lower]) for higher, lower in apriori]


def build_apriori_rows(n_constraints: int, dominations: Sequence[tuple[int, int]]) -> Violations:
    """Build a violation difference row per (higher, lower) column pair: 1 and -1 in those columns.

    As an ERC, such a row requires higher >> lower; in HG, that higher has the greater weight.
    """
    rows = np.zeros((len(dominations), n_constraints), dtype=np.int8)
    for row, (higher, lower) in zip(rows, dominations, strict=True):
        row[higher], row[lower] = 1, -1
    return rows


class ErcMatrix(NamedTuple):
    """A set of ERCs, stored as two bit masks per constraint.

    Bit `i` is winner-loser pair `i`. Each a priori ranking is appended as one more pair, with one W
    and one L.

    Attributes:
        w_masks: For each constraint, the pairs on which it is W.
        l_masks: For each constraint, the pairs on which it is L.
        data_mask: The pairs that come from the data.
        all_mask: All pairs, including the a priori rankings.
    """

    w_masks: list[int]
    l_masks: list[int]
    data_mask: int
    all_mask: int

    @classmethod
    def from_ercs(cls, ercs: Ercs, apriori: Iterable[tuple[str, str]] = ()) -> ErcMatrix:
        """Pack `ercs`, followed by the `apriori` (higher, lower) pairs of full constraint names."""
        names = ercs.tableaux.constraints
        chunk_rows = 8 * (1 + _CHUNK_CELLS // (8 * len(names)))  # a whole number of bytes
        w_chunks, l_chunks = [], []
        for start in range(0, max(len(ercs), 1), chunk_rows):
            differences = ercs.compute_differences(slice(start, start + chunk_rows))
            w_chunks.append(pack_columns(differences > 0))
            l_chunks.append(pack_columns(differences < 0))
        w_masks, l_masks = join_packed_columns(w_chunks), join_packed_columns(l_chunks)
        data_mask = (1 << len(ercs)) - 1
        matrix = cls(w_masks, l_masks, data_mask, data_mask)
        return matrix.with_dominations(resolve_apriori_columns(apriori, names))

    @classmethod
    def from_differences(cls, differences: Violations) -> ErcMatrix:
        """Pack an array with a row per pair: the loser's violations minus the winner's."""
        w_masks, l_masks = to_column_bitsets(differences > 0), to_column_bitsets(differences < 0)
        data_mask = (1 << len(differences)) - 1
        return cls(w_masks, l_masks, data_mask, data_mask)

    def with_dominations(self, dominations: Iterable[tuple[int, int]]) -> ErcMatrix:
        """Return a copy with an a priori ranking appended for each (higher, lower) column pair."""
        w_masks, l_masks, all_mask = list(self.w_masks), list(self.l_masks), self.all_mask
        for higher, lower in dominations:
            bit = 1 << all_mask.bit_length()
            w_masks[higher] |= bit
            l_masks[lower] |= bit
            all_mask |= bit
        return ErcMatrix(w_masks, l_masks, self.data_mask, all_mask)

    def list_dominations(self) -> list[tuple[int, int]]:
        """Return the a priori rankings in row order, as (higher, lower) column pairs."""
        data_count = self.data_mask.bit_length()

        def map_rows_to_columns(masks: list[int]) -> dict[int, int]:
            return {
                row: column
                for column, mask in enumerate(masks)
                for row in list_set_bits(mask >> data_count)
            }

        higher, lower = map_rows_to_columns(self.w_masks), map_rows_to_columns(self.l_masks)
        return [(higher[row], lower[row]) for row in sorted(higher)]

    def get_pair_columns(self, pair: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return the columns that are W on the pair with this index, and those that are L."""
        bit = 1 << pair
        return (
            tuple(column for column, mask in enumerate(self.w_masks) if mask & bit),
            tuple(column for column, mask in enumerate(self.l_masks) if mask & bit),
        )

    def find_single_w_pairs(self) -> int:
        """Return the mask of the data pairs on which exactly one constraint is W."""
        ones_digit, *higher_digits = count_bits_by_position(self.w_masks) or [0]
        return self.data_mask & ones_digit & ~union_bitsets(higher_digits)

    def find_pairs_with_w(self, constraints: Iterable[int]) -> int:
        """Return the mask of the pairs on which at least one of `constraints` is W."""
        return union_bitsets(self.w_masks[column] for column in constraints)

    def find_unsatisfied_pairs(self, strata: Iterable[Sequence[int]], pairs: int) -> int:
        """Return the subset of the mask `pairs` that has an L with no W in a higher stratum."""
        w_masks, l_masks = self.w_masks, self.l_masks
        unsatisfied_mask = 0
        for stratum in strata:
            for column in stratum:
                unsatisfied_mask |= pairs & l_masks[column]
            for column in stratum:
                pairs ^= pairs & w_masks[column]
        return unsatisfied_mask

    def is_consistent(self, pairs: int | None = None) -> bool:
        """Test whether some ranking satisfies the mask `pairs`; by default, all pairs."""
        return not self.demote(pairs=pairs).unranked

    def demote(self, choice_rule: ChoiceRule | None = None, pairs: int | None = None) -> Demotion:
        """Build strata from the top down (Tesar & Smolensky 2000, Learnability in OT).

        Args:
            choice_rule: Selects each stratum. By default all free constraints are selected, which
                is Recursive Constraint Demotion (RCD).
            pairs: The mask of the pairs to satisfy; by default, all pairs.
        """
        active_mask = self.all_mask if pairs is None else pairs
        l_masks = self.l_masks
        unranked = list(range(len(l_masks)))
        strata: list[list[int]] = []
        free: set[int] = set()
        while unranked:
            # The active pairs only shrink, so a free constraint stays free.
            free.update([c for c in unranked if c not in free and not l_masks[c] & active_mask])
            if not free:
                break
            stratum = sorted(free)
            if choice_rule:
                stratum = sorted(choice_rule(DemotionState(self, active_mask, unranked, stratum)))
            strata.append(stratum)
            # `a ^= a & b` clears the bits of b, and avoids the slow `~b` of a long integer.
            active_mask ^= active_mask & self.find_pairs_with_w(stratum)
            ranked = set(stratum)
            free -= ranked
            unranked = [column for column in unranked if column not in ranked]
        return Demotion(strata, unranked, active_mask)


class DemotionState(NamedTuple):
    """The state of `ErcMatrix.demote` before it selects a stratum.

    Attributes:
        erc_matrix: The ERCs.
        active_mask: The pairs on which no ranked constraint is W.
        unranked: The columns that are in no stratum yet.
        free: The unranked columns that are L on no active pair, and so can be ranked next.
    """

    erc_matrix: ErcMatrix
    active_mask: int
    unranked: list[int]
    free: list[int]


class Demotion(NamedTuple):
    """The result of `ErcMatrix.demote`.

    Attributes:
        strata: Column indices, top stratum first.
        unranked: The columns that could not be ranked; empty if the ERCs are consistent.
        active_mask: The pairs on which no ranked constraint is W. They are inconsistent if
            `unranked` is not empty.
    """

    strata: list[list[int]]
    unranked: list[int]
    active_mask: int
