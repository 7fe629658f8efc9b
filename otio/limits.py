"""Limits on the size of inputs and the magnitude of their numbers."""

from otio.errors import InputError

MAX_CANDIDATES = 5_000_000
MAX_CONSTRAINTS = 5_000
MAX_CELLS = 250_000_000
MAX_BYTES = 2_000_000_000
MAX_MAGNITUDE = 1e50
"""The bound on a frequency, tableau weight or violation count.

Learners sum the squares of products of all three. Under this bound, each square is finite.
"""
MIN_LARGEST_COUNT = 1e-100
"""If all counts are smaller, their squares underflow and a fit stops at its initial weights."""
MIN_VIOLATION = 1e-300
"""The reciprocal of a much smaller nonzero violation count is not finite."""


def format_overflow_error(quantity: str, value: float) -> str:
    """Return the error message for a `value` beyond `MAX_MAGNITUDE`."""
    return (
        f"The {quantity} {value:g} exceeds the limit of {MAX_MAGNITUDE:g} in magnitude, beyond "
        "which sums and products may not be finite. Correct it, or rescale the data."
    )


def check_size(candidate_count: int, constraint_count: int, location: str) -> None:
    """Raise `InputError` at `location` if tableaux of these dimensions exceed a limit."""
    for size, limit, unit in (
        (constraint_count, MAX_CONSTRAINTS, "constraints"),
        (candidate_count, MAX_CANDIDATES, "candidates"),
        (candidate_count * constraint_count, MAX_CELLS, "violation cells"),
    ):
        if size > limit:
            raise InputError(f"There are more than {limit:,} {unit}. Split the file.", location)


def check_byte_count(size: int, location: str) -> None:
    """Raise `InputError` at `location` if `size` exceeds `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise InputError(f"The content is larger than {MAX_BYTES / 1e9:g} GB. Split it.", location)
