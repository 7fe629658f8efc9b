"""Grouping equal columns of tall matrices, whose first rows are tested separately."""

import numpy as np
import pytest

from learners.numerics.linalg import group_equal_columns


@pytest.mark.parametrize(("row", "expected"), [(None, [0, 1, 0]), (0, [0, 1, 2]), (-1, [0, 1, 2])])
def test_group_equal_columns_finds_difference_in_any_row(row, expected):
    matrix = np.tile([1, 2, 1], (3000, 1))
    if row is not None:
        matrix[row, 2] = 3
    assert group_equal_columns(matrix).tolist() == expected
