"""Inputs without any response, in grouped data."""

import pytest

import learners
import otio

VIOLATIONS = """input,candidate,frequency,*Voiced,Ident
ba,ba,0,1,0
ba,pa,0,0,1
baba,baba,0,2,0
baba,papa,0,0,1
"""
RESPONSES = """participant,age,input,response,count
p1,20,ba,ba,3
p1,20,ba,pa,1
p2,30,ba,ba,1
p2,30,ba,pa,2
"""


@pytest.fixture
def read_grouped(tmp_path):
    def write_and_read(by, violations=VIOLATIONS):
        (tmp_path / "violations.csv").write_text(violations)
        (tmp_path / "responses.csv").write_text(RESPONSES)
        return otio.read(tmp_path / "violations.csv", responses=tmp_path / "responses.csv", by=by)

    return write_and_read


def test_read_input_without_responses_is_test_item_of_each_group(read_grouped):
    tableaux = read_grouped("participant")
    assert tableaux.inputs == ("ba", "baba", "ba", "baba")
    assert tableaux.totals.tolist() == [4, 0, 3, 0]
    assert tableaux.covariates["participant"] == ("p1", "p1", "p2", "p2")
    assert tableaux.covariates["age"] == (20, 20, 30, 30)


def test_typology_grouped_data_equals_pooled_data(read_grouped):
    grouped, pooled = (learners.typology(read_grouped(by)) for by in ("participant", None))
    assert len(grouped.patterns) == len(pooled.patterns) == 2
    assert "baba" in grouped.tableaux.inputs


def test_maxent_slope_predicts_test_items(read_grouped):
    result = learners.maxent(read_grouped("age"), scale="age=Ident", sigma=10)
    frame = result.to_frame()
    young, old = frame[frame.candidate == "baba"].predicted
    assert young > old
