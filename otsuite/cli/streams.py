"""Preparing the standard streams, and releasing those that fail."""

import io
import os
import sys
from pathlib import Path


def configure_streams() -> None:
    """Select UTF-8 output, and substitute the null device for a closed stdin or stderr."""
    if sys.stdin is None:
        sys.stdin = Path(os.devnull).open(encoding="utf-8")  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    if isinstance(getattr(sys.stdout, "buffer", None), io.FileIO):
        # Under `python -u`, a short write to a full disk would truncate the output silently.
        sys.stdout = os.fdopen(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def discard_unwritable_output() -> None:
    """Redirect each failed stream to the null device, so Python's final flush reports nothing.

    See "Note on SIGPIPE" in the documentation of the `signal` module.
    """
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
