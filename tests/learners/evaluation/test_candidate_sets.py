"""Grouping of candidate sets, and removal of harmonically bounded candidates."""

import numpy as np
import pytest

from learners.evaluation.bitmask_kernel import find_equivalent_contenders
from learners.evaluation.candidate_sets import (
    CandidateSets,
    find_unbounded_candidates,
    group_identical_sets,
)


def test_group_identical_sets_compares_every_array():
    offsets = np.array([0, 2, 4, 6, 7])
    violations, labels = np.array([1, 2, 1, 2, 1, 2, 1]), np.array([0, 0, 0, 1, 0, 0, 0])
    assert group_identical_sets(offsets, violations).tolist() == [0, 0, 0, 3]
    assert group_identical_sets(offsets, violations, labels).tolist() == [0, 1, 0, 3]


@pytest.mark.parametrize("shape", [(1, 2), (30, 2), (200, 5), (200, 12)])
def test_bounding_functions_match_pairwise_comparison(shape):
    violations = np.random.default_rng(0).integers(0, 3, shape).astype(float)
    no_worse = (violations[:, None] <= violations).all(axis=2)
    is_bounded = (no_worse & ~no_worse.T).any(axis=0)
    expected = np.where(is_bounded, -1, (no_worse & no_worse.T).argmax(axis=0))

    rows, first_identical = find_unbounded_candidates(violations)
    assert rows.tolist() == np.unique(expected[~is_bounded]).tolist()
    assert first_identical[~is_bounded].tolist() == expected[~is_bounded].tolist()
    sets = CandidateSets(np.arange(len(violations)), np.array([0, len(violations)]))
    assert find_equivalent_contenders(sets, violations).tolist() == expected.tolist()
