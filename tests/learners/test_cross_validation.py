"""The assignment of inputs to folds."""

from learners.cross_validation import assign_folds
from support.factories import make_tableaux


def make_coin_input(name, heads, tails):
    return (name, [("heads", heads, 0), ("tails", tails, 1)])


def test_assign_folds_keeps_equal_inputs_together():
    tableaux = make_tableaux("*Tails", *[make_coin_input(name, 1, 0) for name in "abcdabcdef"])
    for seed in range(5):
        fold = assign_folds(tableaux, 3, seed)
        assert fold[:4].tolist() == fold[4:8].tolist()
        assert set(fold) == {0, 1, 2}
