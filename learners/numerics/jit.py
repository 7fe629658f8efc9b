"""Decorators that compile numerical kernels with Numba and cache them on disk.

Importing this module imports Numba, which is slow: import modules of kernels with `lazy import`.
"""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

from learners.numerics.kernel_cache import RecoveringCache
from learners.progress import CompileEvent, report_progress

type _Function = Callable[..., Any]

_NUMBA_OPTIONS = {"error_model": "numpy", "nogil": True}
_COMPILE_EVENT = CompileEvent(
    "Compiling for this computer, which takes some seconds the first time"
)


def inline_kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Mark a helper that is inlined into the kernels that call it. Python cannot call it.

    Kernels must refer to it by an unqualified global name, so that its source file is hashed.
    """
    helper = numba.njit(forceinline=True, no_cpython_wrapper=True, **_NUMBA_OPTIONS)(function)
    return cast(Callable[P, R], helper)


def compile_kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Mark a kernel that Python calls. It is compiled on its first call and cached on disk.

    Each combination of argument types is compiled separately; read-only arrays are distinct types.
    """

    @wraps(function)
    def call_kernel(*args: P.args, **kwargs: P.kwargs) -> R:
        with event.install_listener("numba:compile", _compile_listener):
            return cast(R, _build_dispatcher(function)(*args, **kwargs))

    return call_kernel


@cache
def _build_dispatcher(function: _Function) -> _Function:
    # Numba invalidates its cache only when the kernel's own file changes. The cache file is named
    # after __qualname__, so a digest in that name invalidates it when a helper's file changes too.
    source = b"".join(path.read_bytes() for path in sorted(_find_source_files(function)))
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(source).hexdigest()[:12]}"
    dispatcher = numba.njit(**_NUMBA_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # no cache directory is writable
        dispatcher._cache = RecoveringCache(function)  # as `cache=True` does with Numba's class
    return cast(_Function, dispatcher)


def _find_source_files(function: _Function) -> set[Path]:
    """Return the files that define `function` and, recursively, the helpers that it calls."""
    paths = {Path(inspect.getfile(function))}
    for name in function.__code__.co_names:
        if helper := getattr(function.__globals__.get(name), "py_func", None):
            paths |= _find_source_files(helper)
    return paths


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Reports the first compilation in this process. Numba emits the event only on a cache miss."""

    has_reported = False

    def on_start(self, _: object) -> None:
        if not self.has_reported:
            self.has_reported = True
            report_progress(_COMPILE_EVENT, 0)

    def on_end(self, _: object) -> None:
        pass


_compile_listener = _CompileListener()
