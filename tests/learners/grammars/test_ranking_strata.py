"""The predictions of a `Ranking` whose strata hold several constraints."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learners import Ranking
from support.brute_force import find_optima, iter_total_orders
from support.factories import generate_tableaux, make_tableaux


@settings(max_examples=200)
@given(generate_tableaux(candidates=6), st.data())
def test_prediction_is_mean_over_total_orders(tableaux, data):
    constraint_count = tableaux.n_constraints
    levels = data.draw(
        st.lists(st.integers(0, 2), min_size=constraint_count, max_size=constraint_count)
    )
    strata = [[c for c in range(constraint_count) if levels[c] == level] for level in range(3)]
    is_optimal = np.array([find_optima(tableaux, o) for o in iter_total_orders(strata)], float)
    optimum_counts = np.add.reduceat(is_optimal, tableaux.offsets[:-1], axis=1)
    expected = (is_optimal / optimum_counts[:, tableaux.tableau_index]).mean(axis=0)
    assert Ranking.from_columns(strata, tableaux).predict(tableaux) == pytest.approx(expected)


def test_prediction_is_sampled_for_large_stratum():
    size = 18  # each constraint eliminates one candidate, so all are equally probable
    rows = [(f"o{index}", 0, *row) for index, row in enumerate(np.eye(size))]
    tableaux = make_tableaux([f"C{column}" for column in range(size)], ("x", rows))
    prediction = Ranking([tableaux.constraints]).evaluate(tableaux)
    assert prediction.sample_size == 100_000
    assert prediction.probabilities == pytest.approx(np.full(size, 1 / size), abs=0.004)
