"""Recognising a definition file by its headings. Every `otio.read` runs this, so it is small."""

import re
from collections.abc import Sequence

from otio.grids.grid import Grid

FORMAT_NAME = "definitions"
_REQUIRED_HEADINGS = {"kind", "name", "pattern"}
_SAMPLE_CHARACTERS = 10_000


def is_heading_row(cells: Sequence[str]) -> bool:
    """Test whether `cells` include `kind`, `name` and `pattern`, in any letter case."""
    return {cell.strip('" \xa0').casefold() for cell in cells} >= _REQUIRED_HEADINGS


def has_definition_headings(grid: Grid) -> bool:
    """Test whether one of the first rows of a worksheet is the heading row of definitions."""
    return any(is_heading_row(cells) for _, cells in grid.head)


def find_heading_delimiter(text: str) -> str | None:
    """Return the delimiter of the heading row of definitions in `text`; None if there is none.

    Patterns are full of commas and bars, so the other rows are no evidence for the delimiter.
    """
    for line in text[:_SAMPLE_CHARACTERS].split("\n"):
        if "pattern" in line.casefold() and is_heading_row(re.split(r"[\s;,]", line)):
            for delimiter in "\t;,":
                if is_heading_row(line.split(delimiter)):
                    return delimiter
            if line.split()[0].casefold() == "kind":
                return " "
    return None
