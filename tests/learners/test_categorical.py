"""The data that a categorical learner excludes: unattested inputs, ties and variation."""

import math

import learners
from support.factories import make_tableaux

CODA = ("pat", [("pa", 1, 0, 1), ("pat", 0, 1, 0)])


def join_note_messages(result):
    return " ".join(note.message for note in result.notes)


def test_rcd_unattested_input_is_predicted_but_excluded():
    result = learners.rcd(
        make_tableaux("NoCoda Max", CODA, ("tak", [("tak", 0, 1, 0), ("ta", 0, 0, 1)]))
    )
    assert result.strata == [["NoCoda"], ["Max"]]
    rows = result.to_dict()["predictions"]
    assert [row["predicted"] for row in rows] == [1, 0, 0, 1]
    assert ["observed" in row for row in rows] == [True, True, False, False]


def test_rcd_loser_with_winner_violations_is_excluded_and_shares_probability():
    result = learners.rcd(make_tableaux("NoCoda Max", ("pat", [*CODA[1], ("ta", 0, 0, 1)])))
    assert result.strata == [["NoCoda"], ["Max"]]
    assert result.prediction.probabilities.tolist() == [0.5, 0, 0.5]
    assert result.log_likelihood == math.log(0.5)
    assert result.prediction.wrong.tolist() == [0]
    assert "ta ties with pa" in join_note_messages(result)


def test_rcd_variation_uses_most_frequent_output_and_excludes_equal_frequencies():
    tableaux = make_tableaux(
        "NoCoda Max",
        ("pat", [("pat", 2, 1, 0), ("pa", 6, 0, 1)]),
        ("tak", [("tak", 1, 1, 0), ("ta", 1, 0, 1)]),
    )
    result = learners.rcd(tableaux)
    assert result.strata == [["NoCoda"], ["Max"]]
    assert result.to_dict()["share_set_aside"] == 0.4
    assert result.to_dict()["log_likelihood"] is None
    assert "equally frequent (tak)" in join_note_messages(result)


def test_rcd_zero_weight_tableau_is_excluded():
    conflicting = ("tak", [("tak", 1, 1, 0), ("ta", 0, 0, 1)])
    assert not learners.rcd(make_tableaux("NoCoda Max", CODA, conflicting)).consistent
    assert learners.rcd(make_tableaux("NoCoda Max", CODA, conflicting, weights=[2, 0])).consistent
