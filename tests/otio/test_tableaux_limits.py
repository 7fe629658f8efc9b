"""Numbers whose sums or products would not be finite are rejected with their location."""

import json

import pytest

import learners
import otio
from otio.limits import MAX_MAGNITUDE
from support.factories import make_tableaux


@pytest.mark.parametrize(
    ("rows", "cells"),
    [
        ("pat\tpa\t1.5e308\t\t1\n\tpat\t0.5e308\t1\t\n", ["C3", "C4"]),
        ("pat\tpa\t1\t\t1e308\n\tpat\t0\t-1e308\t\n", ["E3", "D4"]),
        ("pat\tpa\t1e200\t\t1e200\n\tpat\t0\t1\t\n", ["C3", "E3"]),
    ],
)
def test_read_overflow_names_cells(tmp_path, rows, cells):
    path = tmp_path / "input.txt"
    path.write_text("\t\t\tNoCoda\tMax\n" * 2 + rows)
    with pytest.raises(otio.InputError) as raised:
        otio.read(path)
    assert [problem.where.rpartition("cell ")[2] for problem in raised.value.problems] == cells


@pytest.mark.parametrize(
    ("frequency", "violation", "weight", "message"),
    [
        (1e308, 1, 1, "candidate 2: The frequency 1e.308"),
        (1, -1e200, 1, "candidate 2: The B violation count -1e.200"),
        (1, 1, 1e200, "candidate 1: The tableau weight 1e.200"),
        (1e-200, 1, 1e-200, "candidate 2: .* underflows"),
        (1e-200, 1, 1, "candidate 2: .* underflows"),
        (1, 1e-320, 1, "candidate 2: The B violation count .* below the limit"),
    ],
)
def test_tableaux_out_of_range_names_candidate(frequency, violation, weight, message):
    with pytest.raises(otio.InputError, match=message):
        make_tableaux(
            "A B", ("x", [("a", 0, 1, 0), ("b", frequency, 0, violation)]), weights=[weight]
        )


@pytest.mark.parametrize("name", ["rcd", "edcd", "maxent"])
def test_learner_at_magnitude_limit_gives_finite_result(name):
    rows = [("a", MAX_MAGNITUDE, 0, MAX_MAGNITUDE), ("b", MAX_MAGNITUDE / 3, MAX_MAGNITUDE, 0)]
    result = getattr(learners, name)(make_tableaux("A B", ("x", rows), weights=[MAX_MAGNITUDE]))
    json.dumps(result.to_dict(), allow_nan=False)
    expected = [0.75, 0.25] if name == "maxent" else [1, 0]
    assert result.prediction.probabilities == pytest.approx(expected)
