"""The output type of the table parsers, which cannot import `Tableaux` without a cycle."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from otio.arrays import Floats, Ints, Violations
from otio.errors import Problem
from otio.source import Source


class TableauxFields(TypedDict):
    """Keyword arguments for the `Tableaux` constructor, which documents them."""

    constraints: Sequence[str]
    abbreviations: NotRequired[Sequence[str]]
    faithfulness: NotRequired[Sequence[bool] | None]
    inputs: Sequence[str]
    candidates: Sequence[str]
    offsets: Ints
    frequencies: Floats
    violations: Violations
    overt: Sequence[str] | None
    weights: Floats | None
    source: NotRequired[Source]
    problems: NotRequired[Sequence[Problem]]
