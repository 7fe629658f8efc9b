"""Markedness constraints as patterns, counted by locus, by span or directionally."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from otio.definitions.patterns import Pattern
from otio.definitions.positions import Alignment, Positions, remove_boundaries

type Counting = Literal["loci", "spans", "left-to-right", "right-to-left"]

MAX_BINARY_DIGITS = 50
"""The most digits at which a directional count is exact as a floating-point number."""

_IDENTITY = Alignment()


class PatternConstraint(NamedTuple):
    """A constraint that is violated where a pattern matches.

    Directional evaluation follows Eisner (2000) and Lamont (2022, Phonology 39). A locus is the
    last segment of a match from the left, and its first segment from the right.
    """

    pattern: Pattern
    counting: Counting = "loci"

    @property
    def is_directional(self) -> bool:
        return self.counting in ("left-to-right", "right-to-left")

    def find_violations(self, form: str) -> list[tuple[int, int]]:
        """Return the (start, end) of each violation in the encoded `form`."""
        if self.counting == "spans":
            return [match.span() for match in self.pattern.find_spans(form)]
        if self.counting == "loci":
            return [match.span() for match in self.pattern.find_starts(form)]
        (mask,) = self._compute_locus_masks([form], skips_boundaries=False)
        return [(index, index + 1) for index in _list_set_bits(mask)]

    def _compute_locus_masks(self, forms: Sequence[str], skips_boundaries: bool) -> list[int]:
        """For each form, set bit i if segment i is a locus. An empty match at an edge is inside."""
        use_ends = self.counting == "left-to-right"
        masks = self.pattern.compute_edge_masks(forms, use_ends=use_ends)
        if skips_boundaries:
            masks = list(map(_renumber_edges, masks, forms, strict=True))
            forms = list(map(remove_boundaries, forms))
        if use_ends:
            return [mask >> 1 | mask & 1 for mask in masks]
        end_bits = [mask & 1 << len(form) & ~1 for mask, form in zip(masks, forms, strict=True)]
        return [mask ^ bit | bit >> 1 for mask, bit in zip(masks, end_bits, strict=True)]

    def count_violations(self, forms: Sequence[str], alignment: Alignment = _IDENTITY) -> list[int]:
        """Return the violation count of each candidate of one tableau.

        A directional count is the vector of loci as a number, with a digit for each position in
        `alignment`, and the highest at the edge where evaluation starts. Past `MAX_BINARY_DIGITS`,
        it is that number's rank.
        """
        if self.counting == "loci":
            return self.pattern.count_starts(forms)
        if self.counting == "spans":
            return [len(self.pattern.find_spans(form)) for form in forms]
        numbers = self._compute_locus_masks(forms, alignment.skips_boundaries)
        if alignment.positions is not None:
            numbers = self._encode_aligned_loci(numbers, alignment.positions)
        elif self.counting == "left-to-right":
            width = len(remove_boundaries(forms[0]) if alignment.skips_boundaries else forms[0])
            reversed_masks = {mask: int(f"{mask:0{width}b}"[::-1], 2) for mask in set(numbers)}
            numbers = [reversed_masks[mask] for mask in numbers]
        if max(numbers).bit_length() <= MAX_BINARY_DIGITS:
            return numbers
        ranks = {number: rank for rank, number in enumerate(sorted({0, *numbers}))}
        return [ranks[number] for number in numbers]

    def _encode_aligned_loci(
        self, masks: Sequence[int], position_lists: Sequence[Positions]
    ) -> list[int]:
        """Encode the loci per input position in mixed radix. A gap with no locus has no digit."""
        vectors = [
            Counter(positions[index] if positions else 0 for index in _list_set_bits(mask))
            for mask, positions in zip(masks, position_lists, strict=True)
        ]
        max_counts = Counter({item: 1 for items in position_lists for item in items if item % 2})
        for vector in vectors:
            max_counts |= vector
        digit_values, value = {}, 1
        for position in sorted(max_counts, reverse=self.counting == "left-to-right"):
            digit_values[position] = value
            value *= max_counts[position] + 1
        return [sum(map(digit_values.__getitem__, vector.elements())) for vector in vectors]


def _list_set_bits(mask: int) -> list[int]:
    return [index for index in range(mask.bit_length()) if mask >> index & 1]


def _renumber_edges(mask: int, form: str) -> int:
    """Convert a mask of indices into `form` to one of indices into it without boundaries."""
    return sum({1 << len(remove_boundaries(form[:index])) for index in _list_set_bits(mask)})
