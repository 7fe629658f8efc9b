"""Learners and small data sets for the tests of online learning."""

import numpy as np
import pytest

import learners
from learners import gla, nhg
from support.factories import make_tableaux


def learn_online_maxent(tableaux, **options):
    return learners.maxent(tableaux, online=True, **options)


for_each_learner = pytest.mark.parametrize("learn", [gla, nhg, learn_online_maxent])
VARIABLE_CODA = make_tableaux("*Coda Max", ("pat", [("pa", 3, 0, 1), ("pat", 1, 1, 0)]))
PATER = make_tableaux(
    "C1 C2 C3 C4 C5",
    *[
        (f"in{i}", [("won", 1, *np.eye(5)[i + 1]), ("lost", 0, *np.eye(6)[[i, i + 2], :5].sum(0))])
        for i in range(4)
    ],
)
