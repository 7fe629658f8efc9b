"""The analyses of `rcd` with indexed constraints."""

import learners
from support.factories import make_tableaux


def test_indexed_result_has_analyses_of_indexed_tableaux():
    regular, exceptional = [("w", 1, 0, 1), ("l", 0, 1, 0)], [("w", 1, 1, 0), ("l", 0, 0, 1)]
    tableaux = make_tableaux("A B", ("x", regular), ("y", regular), ("z", exceptional))
    result = learners.rcd(tableaux, index=True)
    expected = learners.rcd(result.indexed_tableaux)
    assert result.consistent and result.n_rankings == 1
    assert result.arguments == expected.arguments and len(result.arguments) == 2
    assert [each._asdict() for each in result.arguments] == result.to_dict()["arguments"]
    assert result.compute_basis("mib") == expected.compute_basis("mib")
    assert result.necessity == expected.necessity
    assert [each.to_dict() for each in result.support] == expected.details()["support"]
    assert (len(result.ercs), len(result.mini_tableaux)) == (3, 2)  # the pair of z has two Ws
    assert (result.conflict, result.bounded, result.weights_would_fit) == (None, None, None)


def test_indexed_result_explains_inconsistency():
    result = learners.rcd(make_tableaux("A B", ("x", [("w", 1, 1, 1), ("l", 0, 0, 1)])), index=True)
    assert (result.consistent, result.n_rankings, result.weights_would_fit) == (False, 0, False)
    assert result.bounded == [(0, (1,))] and len(result.conflict.pairs) == 1
    assert "Indexing cannot help" in result.notes[-1].message
