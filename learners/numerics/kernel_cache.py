"""Numba's disk cache, made tolerant of corrupt files and failed writes."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps


class RecoveringCache(FunctionCache):  # type: ignore[misc]
    """An unreadable entry is a cache miss, and a failed write leaves the kernel uncached."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        locator = self._impl.locator
        self._cache_file = _ChecksummedFile(
            self.cache_path, self._impl.filename_base, locator.get_source_stamp()
        )

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # unpickling corrupt data can raise any exception
            try:
                self.flush()  # empties this function's cache index
            except OSError:
                self.disable()
            return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compile_result)


class _ChecksummedFile(IndexDataCacheFile):  # type: ignore[misc]
    """A cache file whose entries are verified by a SHA-256 digest. A mismatch is a cache miss.

    Corrupt machine code would unpickle without error, then crash or compute wrong numbers.
    Each entry also stores its key, since concurrent processes can assign one file to two keys.
    """

    def save(self, key: Any, data: Any) -> None:
        payload = dumps((key, data))
        super().save(key, (hashlib.sha256(payload).digest(), payload))

    def load(self, key: Any) -> Any:
        if (entry := super().load(key)) is None:
            return None
        digest, payload = entry
        if hashlib.sha256(payload).digest() != digest:
            return None
        stored_key, data = pickle.loads(payload)
        return data if stored_key == key else None
