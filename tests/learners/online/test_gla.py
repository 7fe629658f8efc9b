"""The choice between Boersma's and Magri's update."""

from itertools import pairwise

from learners import gla
from support.factories import make_tableaux
from support.online_data import PATER


def test_gla_paters_case_converges_only_with_magri():
    boersma = gla(PATER, seed=1, magri=False)
    assert boersma.prediction.misplaced > 0.2
    assert any("magri=True" in note.message for note in boersma.notes)
    magri = gla(PATER, seed=1, magri=True)
    assert magri.prediction.misplaced < 0.001
    assert all(a > b for a, b in pairwise(magri.grammar.vector))
    assert not magri.notes


def test_gla_default_switches_to_magri_only_after_failure():
    result = gla(PATER, seed=1)
    assert result.grammar == gla(PATER, seed=1, magri=True).grammar
    assert result.settings.magri and "Magri" in result.title
    assert "magri=False" in result.notes[0].message
    assert not gla(PATER, seed=1, trials=10_000).settings.magri
    for rows in [("a", 1, 0, 1), ("b", 0, 1, 0)], [("a", 1, 0, 1), ("identical", 0, 0, 1)]:
        assert gla(make_tableaux("A B", ("in", rows)), seed=1).settings.magri is False
