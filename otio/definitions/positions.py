"""The position of a candidate's segments in the input, at which directional loci are compared.

Loci are located relative to the input (Eisner 2000, COLING; Lamont 2022, Directional Harmonic
Serialism), so that an insertion or a deletion does not move the other loci. Segment i of the input
has the position 2i + 1, and segments that are inserted just before it share the position 2i.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from operator import eq
from typing import NamedTuple

from otio.errors import InputError

BOUNDARIES = "()[]{}<>⟨⟩.ˈˌ|‖"
"""The symbols of prosodic structure, which have no position of their own."""
MAX_CORRESPONDENCES = 10_000

_BOUNDARY_DELETIONS = dict.fromkeys(map(ord, BOUNDARIES))

type Positions = tuple[int, ...]


class Alignment(NamedTuple):
    """How the candidates of one tableau correspond to its input.

    Attributes:
        skips_boundaries: Whether `BOUNDARIES` are skipped in numbering segments.
        positions: For each candidate, the position of each segment. With None, segment i of every
            candidate corresponds to segment i of the input.
    """

    skips_boundaries: bool = False
    positions: Sequence[Positions] | None = None


def remove_boundaries(form: str) -> str:
    return form.translate(_BOUNDARY_DELETIONS)


def find_sequential_alignment(forms: Sequence[str]) -> Alignment | None:
    """Align `forms` segment by segment. Return None if their segment counts differ."""
    text = "".join(forms)
    has_boundaries = any(symbol in text for symbol in BOUNDARIES)
    if has_boundaries and len({len(remove_boundaries(form)) for form in forms}) == 1:
        return Alignment(skips_boundaries=True)
    return Alignment() if len(set(map(len, forms))) == 1 else None


def list_positions(start: int, end: int) -> Positions:
    """Return the positions of the input segments with indices from `start` up to `end`."""
    return tuple(range(2 * start + 1, 2 * end, 2))


def align_segments(source: str, target: str, offset: int) -> list[Positions]:
    """List the best correspondences of `target` to `source`, which starts at index `offset`.

    A best one preserves order, inserts or deletes no more than the difference in length, and pairs
    as many identical segments as possible. Neither argument may contain boundaries.

    Example:
        >>> align_segments("pt", "pət", 0), align_segments("ai", "e", 0)
        ([(1, 2, 3)], [(1,), (3,)])
    """
    shorter, longer = sorted((source, target), key=len)
    if math.comb(len(longer), len(shorter)) > MAX_CORRESPONDENCES:
        raise InputError(f"It has over {MAX_CORRESPONDENCES:,} possible correspondences.")
    scores = {
        indices: sum(map(eq, shorter, map(longer.__getitem__, indices), strict=True))
        for indices in combinations(range(len(longer)), len(shorter))
    }
    max_score = max(scores.values())
    best = [indices for indices, score in scores.items() if score == max_score]
    if len(target) <= len(source):
        return [tuple(2 * (offset + index) + 1 for index in indices) for indices in best]
    return [
        tuple(
            2 * (offset + sum(paired < index for paired in indices)) + (index in indices)
            for index in range(len(target))
        )
        for indices in best
    ]
