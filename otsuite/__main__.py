"""The entry point: process set-up, signal handling, and exit statuses for system errors."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from otsuite.cli.signals import is_interrupted, run_interruptibly
from otsuite.cli.streams import configure_streams, discard_unwritable_output
lazy from otsuite.app import dispatch_command
lazy from otsuite.interactive import run_interactive


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit.

    The status is 0 if it ran, 1 for invalid input or a system error, 2 for a usage error, and
    128 + N after signal N.
    """
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    status = run_interruptibly(lambda: _run_command(arguments))
    discard_unwritable_output()
    sys.exit(status)


def start_workbench() -> None:
    """Run `otsuite serve`. As a GUI script, this opens no console window on Windows."""
    main(["serve", *sys.argv[1:]])


def _run_command(arguments: list[str]) -> int:
    # Single-threaded BLAS starts faster, and makes results independent of the core count. NumPy
    # reads these variables when it loads, which is why `otsuite.app` is imported lazily.
    for library in ("OPENBLAS", "MKL", "OMP"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    # Joblib's resource tracker, a child process, warns of what it cleans up after an interrupt.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    # Garbage collection passes over newly imported modules, and at exit, slow short commands.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    configure_streams()
    try:
        if not arguments and sys.stdin.isatty():
            return run_interactive(dispatch_command)
        return dispatch_command(arguments)
    except MemoryError:
        message = "There is not enough memory. Use a smaller input, or a smaller --jobs."
    except OSError as error:
        location = f"{error.filename}: " if error.filename else ""
        message = f"{location}{error.strerror or error}"
    except ImportError as error:  # also a shared library that does not fit in memory
        reason = str(error).strip().rpartition("\n")[2]
        message = f"Cannot load a required library: {reason}"
    if not is_interrupted():
        with suppress(OSError):
            print(f"error: {message}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    main()
