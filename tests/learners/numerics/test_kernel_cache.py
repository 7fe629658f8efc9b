"""Recovery from a corrupt or unwritable compile cache."""

import errno

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from learners.numerics.jit import _build_dispatcher


@pytest.fixture(autouse=True)
def use_temporary_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def add_constant(number):
    return number + 0x12345678


def count_cache_hits():
    """Call the kernel through a new dispatcher, as a new process would."""
    dispatcher = _build_dispatcher.__wrapped__(add_constant)
    assert dispatcher(1) == 0x12345679
    return dispatcher.stats.cache_hits.total()


CORRUPTIONS = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "changed constant": lambda content: content.replace(b"\x78\x56\x34\x12", b"\0\0\0\1"),
}


@pytest.mark.parametrize(
    ("suffix", "corruption"),
    [*(("nbc", name) for name in CORRUPTIONS), ("nbi", "empty"), ("nbi", "truncated")],
)
def test_kernel_corrupt_cache_is_rebuilt(tmp_path, suffix, corruption):
    assert count_cache_hits() == 0
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(CORRUPTIONS[corruption](path.read_bytes()))
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


@pytest.mark.parametrize("has_corrupt_index", [False, True])
def test_kernel_full_disk_runs_uncached(tmp_path, monkeypatch, has_corrupt_index):
    def fail_write(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    if has_corrupt_index:
        count_cache_hits()
        next(tmp_path.rglob("*.nbi")).write_bytes(b"corrupt")
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", fail_write)
    assert [count_cache_hits(), count_cache_hits()] == [0, 0]
