"""The tableaux that the tests of side files match their labels to."""

from support.factories import make_tableaux

TABLEAUX = make_tableaux(
    ["No Coda", "Max-IO", "Dep-IO"], ("a", [("a", 1, 0, 0, 0)]), abbreviations=["*C", "Max", "Dep"]
)
