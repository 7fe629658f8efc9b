"""A small OTSoft table as text and as tableaux, for the tests of the table parser."""

import pytest

import otio
from support.factories import make_tableaux

HEADER = "\t\t\tNo Coda\tMax\n\t\t\tNoCoda\tMax\n"
BODY = "pát\tpá\t2.5\t\t1\n\tpát\t\t2\t\ntak\tta\t1\t\t1\n\ttak\t\t1\t\n"
CLEAN_TEXT = HEADER + BODY
HARMONY_ROWS = "a\tb\t1\t1\t0\t3\n\tc\t\t0\t1\t2\n\td\t\t1\t1\t5\n\te\t\t2\t1\t8\n"
CLEAN_TABLEAUX = make_tableaux(
    ["No Coda", "Max"],
    ("pát", [("pá", 2.5, 0, 1), ("pát", 0, 2, 0)]),
    ("tak", [("ta", 1, 0, 1), ("tak", 0, 1, 0)]),
    abbreviations=["NoCoda", "Max"],
)


def list_error_locations(function, *arguments, **options):
    """Call `function`, expect an `InputError`, and return the cell or row of each error."""
    with pytest.raises(otio.InputError) as raised:
        function(*arguments, **options)
    errors = [problem for problem in raised.value.problems if problem.severity == "error"]
    return [problem.where.rpartition(", ")[2] for problem in errors]
