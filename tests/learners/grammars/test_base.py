"""Matching a grammar to tableaux: constraint names and violation signs."""

import pytest

import learners
import otio
from support.factories import make_tableaux

CODA = ("pat", [("pa", 1, 0, 1), ("pat", 0, 1, 0)])


def test_predict_matches_constraints_by_name():
    grammar = learners.rcd(make_tableaux("NoCoda Max", CODA)).grammar
    wug = ("wug", [("wug", 0, 0, 1), ("wu", 0, 1, 0)])
    assert grammar.predict(make_tableaux("Max NoCoda", wug)).tolist() == [0, 1]
    with pytest.raises(otio.InputError, match="No constraint is called 'Max'"):
        grammar.predict(make_tableaux("Dep NoCoda", wug))
    with pytest.raises(otio.InputError, match="lacks Dep"):
        grammar.predict(make_tableaux("Max NoCoda Dep", ("x", [("a", 0, 0, 0, 0)])))


@pytest.mark.parametrize("name", ["rcd", "hg", "maxent", "gla", "nhg", "edl"])
@pytest.mark.parametrize("shared_reward", [0, 1])
def test_predict_after_negate_accepts_either_sign(name, shared_reward):
    rows = [("pa", 1, 0, -1, shared_reward), ("pat", 0, -1, 0, shared_reward)]
    tableaux = make_tableaux("NoCoda Max Idle", ("pat", rows))
    result = getattr(learners, name)(tableaux, negate=True)
    for variant in result, learners.Result.from_dict(result.to_dict()):
        for data in tableaux, variant.tableaux:
            assert variant.grammar.predict(data)[0] > 0.9
