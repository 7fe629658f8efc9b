"""The exceptions that learners and analyses raise."""

from otio import InputError
from otio.text import format_option


class OutOfSteps(InputError):
    """A search exceeded its step limit (see `progress.Budget`)."""


class SettingError(ValueError):
    """A setting is out of range, or conflicts with another setting."""


class WorkerError(RuntimeError):
    """A worker process or the Dask scheduler was lost.

    It does not derive from `InputError`, which callers may record as a property of one file or
    learner before they continue with the next.
    """


class Unsuitable(InputError):
    """The data do not meet this learner's requirements. Another learner may accept them."""


class ConvergenceError(InputError):
    """The optimiser did not reach the optimum, so no weights are returned."""

    @classmethod
    def from_reason(cls, reason: str) -> ConvergenceError:
        """Build the error for a MaxEnt fit; `reason` is a clause that says why it stopped."""
        return cls(
            f"The MaxEnt fit did not converge: {reason}. A prior, such as "
            f"{format_option('sigma', 10)}, keeps the weights in a range where they can be found."
        )


class PrecisionError(OutOfSteps):
    """The weights are too large, or their margins too small, for floating-point arithmetic."""


class WeightOverflowError(PrecisionError):
    """Weights that fit are proved to exist, but are too large to represent."""
