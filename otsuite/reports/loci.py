"""The report section that shows where in each candidate its violations lie."""

from itertools import groupby

from otio import Tableaux
from otio.documents import Section, Table, Text
from otio.generation.loci import find_loci


def build_loci_sections(tableaux: Tableaux) -> list[Section]:
    """Tabulate each candidate's violations of each pattern constraint, with the loci marked."""
    groups = groupby(find_loci(tableaux), lambda locus: locus[:4])
    rows = [
        [form, candidate, constraint, "  ".join(locus.marked_form for locus in loci)]
        for (_, form, candidate, constraint), loci in groups
    ]
    note = Text("Each violation of a constraint with a pattern is between ‹ and ›.", "note")
    table = Table(["Input", "Candidate", "Constraint", "Loci"], rows, input_column=0)
    return [Section("Violation loci", [note, table], name="loci")]
