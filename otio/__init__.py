"""Optimality Theory tableaux and ERCs, with readers and writers for their file formats."""

from otio.apriori import APriori
from otio.errors import FileWarning, InputError, Problem
from otio.reading import READ_FORMATS, read
from otio.source import Source
from otio.tableaux import Ercs, Tableaux
from otio.version import __version__
lazy from otio.builder import build
lazy from otio.experiments import from_responses
lazy from otio.generation.loci import find_loci
lazy from otio.side_files.apriori import read_apriori, write_apriori
lazy from otio.side_files.priors import PRIOR_KINDS, read_priors
lazy from otio.side_files.schedules import Stage, read_schedule
lazy from otio.side_files.values import read_strategy, read_values
lazy from otio.writing import WRITE_FORMATS, write

__all__ = [
    "PRIOR_KINDS",
    "READ_FORMATS",
    "WRITE_FORMATS",
    "APriori",
    "Ercs",
    "FileWarning",
    "InputError",
    "Problem",
    "Source",
    "Stage",
    "Tableaux",
    "__version__",
    "build",
    "find_loci",
    "from_responses",
    "read",
    "read_apriori",
    "read_priors",
    "read_schedule",
    "read_strategy",
    "read_values",
    "write",
    "write_apriori",
]
