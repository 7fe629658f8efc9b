"""The status and findings of a result."""

import json
from dataclasses import replace

import pytest

import learners
from learners.result import Result, Status
from learners.settings import Settings
from support.factories import make_tableaux

TABLEAUX = make_tableaux("NoCoda Max", ("pat", [("pa", 3, 0, 1), ("pat", 1, 1, 0)]))


@pytest.mark.parametrize(
    ("omitted", "expected"),
    [({}, Status.NO_FIT), ({"strata": ""}, Status.NOT_FOUND), ({"values": ""}, Status.TOO_LARGE)],
)
def test_status_without_grammar_survives_storage(omitted, expected):
    result = Result(tableaux=TABLEAUX, settings=Settings(), grammar=None, omitted=omitted)
    assert result.status is expected
    assert Result.from_dict(json.loads(json.dumps(result.to_dict()))).status is expected


def test_get_finding_selects_by_type():
    class ExampleFinding:
        pass

    original, finding = learners.maxent(TABLEAUX), ExampleFinding()
    result = replace(original, findings=(*original.findings, finding))
    assert result.get_finding(ExampleFinding) is finding
    assert original.get_finding(ExampleFinding) is None
