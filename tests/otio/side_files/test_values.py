"""Reading files of weights or ranking values."""

import pytest

import otio
from support.side_files import TABLEAUX


@pytest.mark.parametrize(
    "text",
    [
        "Max\t .5 \n*C\t2E1\n",
        "Constraint\tInitial value\tMu\tSigma\nMax\t0.5\t0\t10\nNo Coda\t20\t0\t10\n",
        "\tname\tweight\n1\tMax\t0.5\n2\t*C\t20\n",
        "Max\t*C\n0.5\t20\n",
        "\tMax\t*C\nweights\t0.5\t20\n",
        "\t\t\tNo Coda\tMax-IO\n\t\t\t*C\tMax\n\t\t\t20\t0.5\na\tb\t1\t1\t0\n",
        "\t\t\t20\t0.5\n\t\t\t*C\tMax\na\tb\t1\t1\t0\n",
        "Input\tOutput\tProb\t*C\tMax\nXweightX\tXweightX\tXweightX\t20\t0.5\n1\t2\t1\t1\t0\n",
    ],
)
def test_read_values_accepts_layout_variants(write_side_file, text):
    assert otio.read_values(write_side_file(text), TABLEAUX) == {"No Coda": 20, "Max-IO": 0.5}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("Max\t1\nOnset\t2\n", "No constraint is called 'Onset'"),
        ("Max\t1\nMax-IO\t2\n", "twice"),
        ("Max\t1\nDep\thigh\n", "'high' is not a number"),
        ("Max\t1\nDep\n", "missing"),
        ("Max\t0\t10\nDep\t0\t10\n", "Several columns"),
        ("\t\t\t*C\tMax\na\tb\t1\t1\t0\n\tc\t0\t0\t1\n", "No row of weights"),
        ("\t\t\t*C\tMax\n1\t2\t1\t1\t0\n", "No row of weights"),
        ("Max\t*C\n1\t2\n3\t4\n", "More than one row"),
        ("Max\tOnset\n1\t2\n", "Onset"),
    ],
)
def test_read_values_rejects_invalid_table(write_side_file, text, expected_message):
    with pytest.raises(otio.InputError, match=expected_message):
        otio.read_values(write_side_file(text), TABLEAUX)
