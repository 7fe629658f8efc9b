"""Reading learning schedules."""

import pytest

import otio


def test_read_schedule_parses_and_validates_stages(write_side_file):
    header = "Trials\tPlastMark\tPlastFaith\tNoiseMark\tNoiseFaith\n"
    stages = otio.read_schedule(write_side_file(header + "500\t.5\t.1\t2\t3\n10\t1\t1\t0\t0\n"))
    assert stages == ((500, 0.5, 0.1, 2, 3), (10, 1, 1, 0, 0))
    assert otio.read_schedule(write_side_file("500\t2\t1\n")) == ((500, 2, 1, None, None),)
    reordered = "PlastFaith\tTrials\tPlastMark\n1\t500\t2\n"
    assert otio.read_schedule(write_side_file(reordered)) == (otio.Stage(500, 2, 1),)
    for row, expected_message in {
        "500\t\t1\t2\t2": "missing",
        "0.5\t1\t1": "whole",
        "5\t-1\t1": "neg",
    }.items():
        with pytest.raises(otio.InputError, match=expected_message):
            otio.read_schedule(write_side_file(header + row))


def test_read_schedule_matches_heading_keywords(write_side_file):
    reordered = write_side_file("Trials\tFaith plasticity\tMark plasticity\n500\t1\t2\n")
    assert otio.read_schedule(reordered) == (otio.Stage(500, 2, 1),)
    for text in ("Trials\tPlasticity\tNoise\n500\t1\t2\n", "1\t500\t1\t1\t2\t2\n"):
        with pytest.raises(otio.InputError, match="Head the columns"):
            otio.read_schedule(write_side_file(text))
