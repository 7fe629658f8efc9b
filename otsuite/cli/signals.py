"""Terminating on Ctrl-C, SIGTERM or SIGHUP, with clean-up and without a traceback."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType

_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_CLEANUP_TIMEOUT_SECONDS = 5.0
_RETRY_DELAY_SECONDS = 0.05

_received_signals: list[int] = []


def is_interrupted() -> bool:
    """Whether this process has received a termination signal."""
    return bool(_received_signals)


def run_interruptibly(command: Callable[[], int]) -> int:
    """Return the exit status of `command`, or 128 + N if signal N terminated it.

    The first signal raises `KeyboardInterrupt`, so `finally` blocks stop workers and remove
    temporary files; further signals do not interrupt that clean-up. A signal that the parent
    process ignores, as under `nohup`, stays ignored. Call this once, in the main thread.
    """
    available = [getattr(signal, name) for name in _SIGNAL_NAMES if hasattr(signal, name)]
    handled_signals = [number for number in available if signal.getsignal(number) != signal.SIG_IGN]
    should_raise = True
    previous_hook = sys.unraisablehook

    def handle_signal(number: int, _frame: FrameType | None) -> None:
        nonlocal should_raise
        _received_signals.append(number)
        if should_raise:
            should_raise = False
            raise KeyboardInterrupt

    def handle_unraisable(event: sys.UnraisableHookArgs) -> None:
        """Python discards an interrupt inside a finalizer or C callback: raise it again later."""
        nonlocal should_raise
        if not _received_signals:
            previous_hook(event)
        elif isinstance(event.exc_value, KeyboardInterrupt):
            should_raise = True
            threading.Timer(
                _RETRY_DELAY_SECONDS, signal.raise_signal, _received_signals[:1]
            ).start()

    status = 0
    try:
        for number in handled_signals:
            signal.signal(number, handle_signal)
        sys.unraisablehook = handle_unraisable
        _start_exit_watchdog(handled_signals)
        status = command()
        should_raise = False  # the watchdog handles a signal during interpreter shutdown
    except BaseException:  # extension modules turn an interrupt into ImportError or SystemError
        should_raise = False
        if not _received_signals:
            raise
    return 128 + _received_signals[0] if _received_signals else status


def _start_exit_watchdog(signal_numbers: list[int]) -> None:
    """Force an exit after a signal, since native code (a solver) defers Python's handlers."""
    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(write_descriptor, False)
    signal.set_wakeup_fd(write_descriptor, warn_on_full_buffer=False)

    def exit_after_timeout() -> None:
        while (number := os.read(read_descriptor, 1)[0]) not in signal_numbers:
            pass
        time.sleep(_CLEANUP_TIMEOUT_SECONDS)
        os._exit(128 + number)

    threading.Thread(target=exit_after_timeout, daemon=True).start()
