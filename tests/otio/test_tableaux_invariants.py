"""Immutability and exact violation differences."""

import pickle

import numpy as np
import pytest

import otio
from support.factories import make_tableaux


@pytest.mark.parametrize("low, high", [(-100, 100), (0, 128), (-30_000, 30_000), (0.1, 0.1000001)])
def test_erc_differences_never_overflow_or_round(low, high):
    ercs = make_tableaux("A B", ("x", [("a", 1, low, high), ("b", 0, high, low)])).ercs()
    assert ercs.preferences.tolist() == [[1, -1]]


def test_tableaux_are_immutable_after_pickling():
    violations = np.array([[0.5], [1.0]])
    tableaux = otio.Tableaux(
        constraints=["A"], inputs=["x"], candidates="ab", offsets=[0, 2], violations=violations
    )
    violations[0] = 9
    assert tableaux.violations[0, 0] == 0.5
    with pytest.raises(AttributeError):
        tableaux.inputs = ("y",)
    for instance in (tableaux, pickle.loads(pickle.dumps(tableaux))):
        with pytest.raises(ValueError, match="read-only"):
            instance.violations[0] = 9
