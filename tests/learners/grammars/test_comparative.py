"""Predictions for comparative tableaux do not depend on the placeholder counts."""

import numpy as np
import pytest

import learners
import otio

TABLE = "input,winner,loser,A,B,C\na,w,x,L,W,e\na,w,y,L,e,W\na,w,z,W,e,e\nb,w,z,e,W,L\n"


@pytest.fixture
def read_table(tmp_path):
    def write_and_read(text):
        (tmp_path / "pairs.csv").write_text(text)
        return otio.read(tmp_path / "pairs.csv")

    return write_and_read


def test_evaluate_losers_with_shared_l_are_withheld(read_table):
    prediction = learners.Ranking([["A", "B", "C"]]).evaluate(read_table(TABLE))
    predicted = [record["predicted"] for record in prediction.to_records()]
    assert predicted == [pytest.approx(1 / 3), None, None, 0, 0.5, 0.5]
    assert prediction.withheld_inputs.tolist() == [0]
    assert prediction.classification.undecided.tolist() == [0, 1]
    assert prediction.misplaced == pytest.approx((2 / 3 + 1 / 2) / 2)


@pytest.mark.parametrize("strata", [["A", "B", "C"], ["C", ["A", "B"]], [["A", "B", "C"]]])
def test_evaluate_reported_numbers_equal_those_of_true_counts(strata, read_table):
    differences = np.random.default_rng(1).integers(-3, 4, (100, 3, 3))
    rows = [
        f"i{index},w,c{loser},{','.join('eWL'[sign] for sign in np.sign(row))}\n"
        for index, block in enumerate(differences)
        for loser, row in enumerate(block)
    ]
    comparative = read_table("input,winner,loser,A,B,C\n" + "".join(rows))
    counted = comparative.replace(
        violations=np.pad(differences, ((0, 0), (1, 0), (0, 0))).reshape(-1, 3) + 3,
        source=otio.Source(),
    )
    grammar = learners.Ranking(strata)
    actual, expected = grammar.evaluate(comparative), grammar.evaluate(counted)
    is_reported = ~np.isnan(actual.probabilities)
    assert is_reported[::4].all() and not is_reported.all()
    assert actual.probabilities[is_reported] == pytest.approx(expected.probabilities[is_reported])
    assert actual.misplaced == pytest.approx(expected.misplaced)
    assert actual.wrong.tolist() == expected.wrong.tolist()


@pytest.mark.parametrize(("training_row", "expected"), [("W,L,L", False), ("W,L,e", True)])
def test_evaluate_losing_winner_is_undetermined_if_it_can_win(training_row, expected, read_table):
    header = "input,winner,loser,A,B,C\n"
    grammar = learners.rcd(read_table(f"{header}t,w,x,{training_row}\n")).grammar
    test = read_table(f"{header}a,w,x,L,W,W\na,w,y,L,e,W\n")
    assert grammar.evaluate(test).undetermined.tolist() == [expected]
