"""Atomic file output, with targets validated before any computation starts."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from otio.errors import InputError
from otio.text import format_option

type PathLike = str | os.PathLike[str]

_SURROGATE = re.compile("[\ud800-\udfff]")


def replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot encode, with U+FFFD.

    Python represents each undecodable byte of a file name or argument as one (PEP 383).
    """
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def check_target(path: PathLike, *, force: bool = False, inputs: Iterable[PathLike] = ()) -> None:
    """Raise `InputError` if `path` is in `inputs`, exists without `force`, or is not writable."""
    target = Path(path)
    with _translate_write_errors(path):
        if target.is_dir():
            raise InputError("This is a directory. Name a file to write.", str(path))
        if not target.parent.is_dir():
            raise InputError(f"The directory {target.parent} does not exist.", str(path))
        if target.exists():
            if any(Path(source).exists() and target.samefile(source) for source in inputs):
                raise InputError("This file is an input, and is never replaced.", str(path))
            if not target.is_file():
                raise InputError("This is a device or pipe. Name a regular file.", str(path))
            if not force:
                raise FileExistsError
            target.open("r+b").close()
        probe = _make_temporary_path(target.resolve())
        try:
            probe.touch(exist_ok=False)
        finally:
            _remove_file(probe)


def write_files[P: PathLike](
    contents: Mapping[P, bytes], *, force: bool, inputs: Iterable[PathLike] = ()
) -> None:
    """Write each path's bytes, after repeating `check_target` for every path.

    All contents are staged in temporary files before the first target changes. On an error or
    interrupt, the temporary files and the newly created targets are removed. Without `force`,
    targets are created atomically, so a file that another process creates is never replaced.
    """
    inputs = list(inputs)
    for path in contents:
        check_target(path, force=force, inputs=inputs)
    with ExitStack() as cleanup, ExitStack() as rollback:
        staged = []
        for path, content in contents.items():
            with _translate_write_errors(path):
                target = Path(path).resolve()
                temporary = _make_temporary_path(target)
                cleanup.callback(_remove_file, temporary)
                temporary.write_bytes(content)
            staged.append((path, temporary, target))
        for path, temporary, target in staged:
            with _translate_write_errors(path):
                try:
                    _create_target(temporary, target, rollback)
                except FileExistsError:
                    if not force:
                        raise
                    with suppress(OSError):  # FAT and some network shares have no modes
                        shutil.copymode(target, temporary)
                    temporary.replace(target)
        rollback.pop_all()


def _create_target(temporary: Path, target: Path, rollback: ExitStack) -> None:
    """Give `target` the content of `temporary`, or raise `FileExistsError` if it exists."""
    try:
        target.hardlink_to(temporary)
    except FileExistsError:
        raise
    except OSError, NotImplementedError:
        # No hard links (FAT, exFAT, some network shares): reserve the name with O_EXCL.
        target.touch(exist_ok=False)
        rollback.callback(_remove_file, target)
        temporary.replace(target)
    else:
        rollback.callback(_remove_file, target)


def write_stdout(content: str | bytes) -> None:
    """Write and flush standard output. A full disk or closed pipe raises `InputError`."""
    with _translate_write_errors("standard output"):
        if sys.stdout is None:
            raise OSError("the stream is closed")
        if isinstance(content, str):
            sys.stdout.write(content)
        else:
            sys.stdout.flush()
            sys.stdout.buffer.write(content)
        sys.stdout.flush()


def _remove_file(path: Path) -> None:
    """Remove `path` during clean-up, where an error must not mask the original one."""
    with suppress(OSError):
        path.unlink()


@contextmanager
def _translate_write_errors(path: PathLike) -> Iterator[None]:
    """Convert an `OSError` in the block to an `InputError` about `path`."""
    try:
        yield
    except FileExistsError:
        message = f"This file exists. Use {format_option('force', True)} to replace it."
        raise InputError(message, str(path)) from None
    except OSError as error:
        hint = " If it is open in Excel, close it." if isinstance(error, PermissionError) else ""
        message = f"Cannot write this file: {error.strerror or error}.{hint}"
        raise InputError(message, str(path)) from None


def _make_temporary_path(target: Path) -> Path:
    """Return a random path in the directory of `target`, so that renaming it is atomic."""
    return target.with_name(f".part-{os.urandom(6).hex()}{target.suffix}")
