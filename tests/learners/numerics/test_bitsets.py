"""Integer bit sets, against NumPy on Boolean matrices."""

import numpy as np
import pytest

from learners.numerics.bitsets import (
    count_bits_by_position,
    iter_positions_by_count,
    list_set_bits,
    make_bitmask,
    to_column_bitsets,
)


@pytest.mark.parametrize("row_count", [1, 8, 13, 200])
def test_bit_sliced_counts_match_row_sums(row_count):
    mask = np.random.default_rng(row_count).random((row_count, 9)) < 0.5
    bitsets = to_column_bitsets(mask)
    assert list(map(list_set_bits, bitsets)) == [np.flatnonzero(col).tolist() for col in mask.T]
    sums = mask.sum(axis=1)
    expected = [(n, make_bitmask(np.flatnonzero(sums == n).tolist())) for n in np.unique(sums)]
    planes = count_bits_by_position(bitsets)
    assert list(iter_positions_by_count(planes, (1 << row_count) - 1)) == expected
