"""Reading Gaussian priors in each program's convention."""

import pytest

import otio
from support.side_files import TABLEAUX


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Max\t-3\t0.5\n", "maxent-grammar-tool"),
        ("Max\t3\t0.5\n", "maxent.ot"),
        ("Constraint\tSigma\tMu\nMax\t0.5\t3\n", None),
        ("Constraint\tInitial value\tMu\tSigma\nMax\t9\t3\t0.5\n", None),
        ("Max\t9\t3\t0.5\n", "otsoft"),
    ],
)
def test_read_priors_converts_to_one_convention(write_side_file, text, kind):
    assert otio.read_priors(write_side_file(text), TABLEAUX, kind) == {"Max-IO": (3, 0.5)}


@pytest.mark.parametrize(
    ("text", "kind", "expected_message"),
    [
        ("Max\t3\t2\n", None, "look alike"),
        ("Max\t3\t0\n", "maxent.ot", "above 0"),
        ("Max\t3\t2\n", "otsoft", "initial value"),
        ("Name\tmu\tsigma^2\nMax\t3\t2\n", "maxent.ot", "is not sigma"),
    ],
)
def test_read_priors_rejects_invalid_table(write_side_file, text, kind, expected_message):
    with pytest.raises(otio.InputError, match=expected_message):
        otio.read_priors(write_side_file(text), TABLEAUX, kind)
