"""Compiling kernels, and invalidating their disk cache."""

import os
import subprocess
import sys


def test_kernel_cache_is_invalidated_by_helper_and_is_optional(tmp_path):
    helper = (
        "from learners.numerics.jit import inline_kernel\n"
        "@inline_kernel\ndef get_factor(): return {}\n"
    )
    (tmp_path / "kernel.py").write_text(
        "from helper import get_factor\nfrom learners import watching\n"
        "from learners.numerics.jit import compile_kernel\n"
        "@compile_kernel\ndef scale(x): return x * get_factor()\n"
        "with watching(lambda task, *_: print(task.split()[0])): print(scale(2), scale(2.0))\n"
    )

    def run_kernel(**environment):
        inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
        command = [sys.executable, "-B", "kernel.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=inherited | environment).split()

    (tmp_path / "helper.py").write_text(helper.format(1))
    assert run_kernel() == [b"Compiling", b"2", b"2.0"]
    assert run_kernel() == [b"2", b"2.0"]
    (tmp_path / "helper.py").write_text(helper.format(4))
    assert run_kernel() == [b"Compiling", b"8", b"8.0"]

    # A file where each cache directory would be: unwritable even for an administrator.
    (tmp_path / "__pycache__").rename(tmp_path / "moved")
    (blocked := tmp_path / "__pycache__").touch()
    assert run_kernel(HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == [
        b"Compiling",
        b"8",
        b"8.0",
    ]
