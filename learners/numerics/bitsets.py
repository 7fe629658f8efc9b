"""Sets of indices stored as Python integers: index i is a member if bit i is set."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from otio.arrays import Bools

_BIT_VALUES = (1 << np.arange(8)).astype(np.uint8)
_MAX_LOOP_BITS = 32  # with more set bits, NumPy is faster than a Python loop


def list_set_bits(bits: int) -> list[int]:
    """Return the positions of the set bits, in ascending order."""
    if bits.bit_count() > _MAX_LOOP_BITS:
        packed = np.frombuffer(bits.to_bytes((bits.bit_length() + 7) // 8, "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool)).tolist()
    positions = []
    while bits:
        highest = bits.bit_length() - 1
        positions.append(highest)
        bits ^= 1 << highest
    return positions[::-1]


def union_bitsets(bitsets: Iterable[int]) -> int:
    """Return the bitwise OR of `bitsets`."""
    union = 0
    for bitset in bitsets:
        union |= bitset
    return union


def make_bitmask(positions: Iterable[int]) -> int:
    """Return the integer in which exactly the bits at `positions` are set."""
    return union_bitsets(1 << position for position in positions)


def find_lowest_bit(bits: int) -> int:
    """Return the position of the lowest set bit, or -1 if `bits` is 0."""
    return (bits & -bits).bit_length() - 1


def count_bits_by_position(bitsets: Iterable[int]) -> list[int]:
    """Count, for all positions at once, the `bitsets` that have that bit set.

    This is a bit-sliced counter: each bit set is added by a ripple-carry adder.

    Returns:
        The bit planes of the counts: bit p of element d is binary digit d of position p's count.
    """
    planes: list[int] = []
    for carry in bitsets:
        for digit, plane in enumerate(planes):
            if not carry:
                break
            planes[digit] = plane ^ carry
            carry &= plane
        if carry:
            planes.append(carry)
    return planes


def iter_positions_by_count(planes: Sequence[int], positions: int) -> Iterator[tuple[int, int]]:
    """Group `positions` by their counts, and yield (count, bit set) in ascending order of count.

    Args:
        planes: The counts, as `count_bits_by_position` returns them.
        positions: The bit set of the positions to group.
    """
    while positions:
        # Find the minimum count digit by digit, starting from the most significant.
        min_count, min_positions = 0, positions
        for plane in reversed(planes):
            min_count *= 2
            if with_zero_digit := min_positions ^ (min_positions & plane):
                min_positions = with_zero_digit
            else:
                min_count += 1
        yield min_count, min_positions
        positions ^= min_positions


def pack_columns(mask: Bools) -> NDArray[np.uint8]:
    """Pack each column of `mask` into one row of bytes, with its first row in the lowest bit.

    This equals `np.packbits(mask, axis=0, bitorder="little").T`, which is much slower.
    """
    if padding := -len(mask) % 8:
        mask = np.concatenate([mask, np.zeros((padding, mask.shape[1]), dtype=bool)])
    row_groups = mask.view(np.uint8).reshape(-1, 8, mask.shape[1])
    return np.asarray(np.einsum("abk,b->ak", row_groups, _BIT_VALUES).T)


def join_packed_columns(chunks: Sequence[NDArray[np.uint8]]) -> list[int]:
    """Join the `pack_columns` of consecutive row ranges into one bit set per column.

    Every range but the last must have a multiple of 8 rows.
    """
    return [int.from_bytes(row.tobytes(), "little") for row in np.concatenate(chunks, axis=1)]


def to_column_bitsets(mask: Bools) -> list[int]:
    """Return, for each column of `mask`, the bit set of the rows in which it is True."""
    return join_packed_columns([pack_columns(mask)])
