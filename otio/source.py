"""The provenance of tableaux: the file that they were read from, and its metadata."""

from typing import NamedTuple

from otio.arrays import Ints
from otio.errors import Problem
from otio.praat_parameters import PraatParameters
lazy from otio.definitions.system import Definitions

# A NamedTuple evaluates its annotations. The alias defers that, and so the import.
type OptionalDefinitions = Definitions | None


class Layout(NamedTuple):
    """How the cells of a table were interpreted."""

    header_rows: tuple[int, ...]
    """The 1-based numbers of the rows that hold names, abbreviations and classes."""
    columns: tuple[tuple[str, str], ...]
    """(column letters, role) pairs, from left to right."""
    skipped: tuple[Problem, ...]
    """The location of each row or column that was not read, and the reason."""


class Source(NamedTuple):
    """The file that tableaux were read from. Tableaux built in Python have the defaults."""

    name: str = ""
    """The path of the file, as it appears in messages."""
    format: str = ""
    """One of `READ_FORMATS`."""
    sha256: str = ""
    """The hash of the file's bytes, followed by those of its frequency file, if any."""
    sheet: str = ""
    """The sheet name, if the file is a workbook."""
    rows: Ints | None = None
    """The 1-based row or line number of each candidate."""
    minimal_weights: tuple[tuple[str, float], ...] = ()
    """(constraint name, lower bound on its weight) pairs from an OT-Help footer."""
    negated: bool = False
    """Whether the violations have been negated since they were read."""
    praat_parameters: PraatParameters | None = None
    """The grammar parameters, if the file is a Praat OTGrammar."""
    encoding: str = ""
    """The text encoding; empty for a workbook."""
    layout: Layout | None = None
    """The interpretation of the cells, if the file is a table."""
    responses: str = ""
    """The name of the table of responses that the frequencies were counted from, if any."""
    is_comparative: bool = False
    """Whether the data are W/L/e rows. The violations are then placeholders: only the signs of
    the differences between a winner and its losers are meaningful."""
    definitions: OptionalDefinitions = None
    """The operations and constraints, if they come from a definition file."""
