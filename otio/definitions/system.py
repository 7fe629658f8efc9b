"""`Definitions`: the inputs, GEN and CON of a definition file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from otio.arrays import Ints
from otio.definitions.constraints import PatternConstraint
from otio.definitions.operations import Cost, Operation
from otio.definitions.positions import (
    Alignment,
    find_sequential_alignment,
    list_positions,
    remove_boundaries,
)
from otio.definitions.segments import Alphabet
from otio.errors import InputError
from otio.text import format_option

MAX_GROWTH = 100
"""How many segments longer than its input a generated form may be."""


class Candidate(NamedTuple):
    """An encoded form, with the faithfulness violations of the operations that lead to it."""

    form: str
    cost: Cost


class AttestedOutput(NamedTuple):
    """An encoded output form, its frequency, and the location of its cell."""

    form: str
    frequency: float
    location: str


class InputForm(NamedTuple):
    """An encoded input form, its 1-based row in the file, and its attested outputs."""

    form: str
    row: int
    location: str
    outputs: list[AttestedOutput]


@dataclass(frozen=True, eq=False, repr=False)
class Definitions:
    """A system of operations and constraints. All forms are encoded with `alphabet`.

    Attributes:
        alphabet: The encoding of forms, with one character per segment.
        inputs: The inputs, by label.
        operations: GEN.
        constraints: The names of all constraints, in column order.
        markedness: The constraints that have a pattern, by name.
        faithfulness: The names of the constraints that operations violate, in the order of a cost.
    """

    alphabet: Alphabet
    inputs: Mapping[str, InputForm]
    operations: Sequence[Operation]
    constraints: Sequence[str]
    markedness: Mapping[str, PatternConstraint]
    faithfulness: Sequence[str]

    @property
    def directional_constraints(self) -> list[str]:
        """The names of the constraints whose counts have an order but no magnitude."""
        return [name for name, constraint in self.markedness.items() if constraint.is_directional]

    def build_faithful_candidate(self, form: str) -> Candidate:
        return Candidate(form, (0,) * len(self.faithfulness))

    def list_step_candidates(self, form: str) -> list[Candidate]:
        """Return the unchanged `form`, then the distinct results of one operation on it."""
        changed = dict.fromkeys(
            Candidate(result, operation.cost)
            for operation in self.operations
            for result in operation.apply(form)
            if result != form
        )
        return [self.build_faithful_candidate(form), *changed]

    def evaluate_step(self, form: str) -> tuple[list[Candidate], Ints]:
        """Return the candidates of the serial step from `form`, and their violation matrix.

        Directional loci are located in `form`. A result that corresponds to it in several ways has
        a row for each violation vector that none of the others bounds.
        """
        candidates = self.list_step_candidates(form)
        if (alignment := self._find_sequential_alignment(candidates)) is not None:
            return candidates, self._count_aligned_violations(candidates, alignment)
        aligned = {(candidates[0], list_positions(0, len(remove_boundaries(form)))): None}
        aligned |= dict.fromkeys(
            (Candidate(result, operation.cost), positions)
            for operation in self.operations
            for result, positions in operation.iter_aligned_results(form)
            if result != form
        )
        candidates = [candidate for candidate, _ in aligned]
        alignment = Alignment(True, [positions for _, positions in aligned])
        matrix = self._count_aligned_violations(candidates, alignment)
        kept_rows: dict[Candidate, list[int]] = {candidate: [] for candidate in candidates}
        for row in np.lexsort(matrix.T).tolist():  # a vector sorts before those that it bounds
            rows = kept_rows[candidates[row]]
            if not (matrix[rows] <= matrix[row]).all(axis=1).any():
                rows.append(row)
        rows = [row for items in kept_rows.values() for row in items]
        return [candidates[row] for row in rows], matrix[rows]

    def count_violations(self, candidates: Sequence[Candidate]) -> Ints:
        """Return the violation matrix of a parallel tableau, with a column per constraint.

        Raises:
            InputError: If a constraint is directional and `candidates` differ in segment count.
        """
        if (alignment := self._find_sequential_alignment(candidates)) is None:
            name = self.directional_constraints[0]
            forms = sorted(
                (item.form for item in candidates), key=lambda form: len(remove_boundaries(form))
            )
            shortest, longest = map(self.alphabet.format_form, (forms[0], forms[-1]))
            raise InputError(
                f"{name} is directional, so parallel candidates must correspond segment by "
                f"segment, but '{shortest}' and '{longest}' differ in length. Write a placeholder "
                f"such as _ where a segment is absent, or use {format_option('serial', True)}.",
                self.markedness[name].pattern.location,
            )
        return self._count_aligned_violations(candidates, alignment)

    def _find_sequential_alignment(self, candidates: Sequence[Candidate]) -> Alignment | None:
        if not self.directional_constraints:
            return Alignment()
        return find_sequential_alignment([candidate.form for candidate in candidates])

    def _count_aligned_violations(
        self, candidates: Sequence[Candidate], alignment: Alignment
    ) -> Ints:
        forms, costs = zip(*candidates, strict=True)
        columns: dict[str, Sequence[int]] = dict(
            zip(self.faithfulness, zip(*costs, strict=True), strict=True)
        )
        for name, constraint in self.markedness.items():
            columns[name] = constraint.count_violations(forms, alignment)
        return np.array([columns[name] for name in self.constraints], dtype=np.int64).T
