"""Expanding directories and wildcards, and pairing tableau files with their frequency files."""

import glob
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from otio import InputError, Problem
from otio.grids.input_file import InputFile
from otio.reading import read_frequency_file
from otio.text import format_list

# Each (pattern, replacement) derives the name of a frequency file from that of a tableau file.
_PRAAT_NAME_RULES = (
    (r"\.OTGrammar(\.txt)?$", r".PairDistribution\1"),
    (r"\.OTGrammar(\.txt)?$", r".Distributions\1"),
)
_JAROSZ_NAME_RULES = ((r"\.txt$", "_dist.txt"), (r"_grammar\.txt$", "_dist.txt"))


def expand_paths(paths: Iterable[Path]) -> tuple[list[Path], list[Problem]]:
    """Replace each directory by its files, and expand wildcards, which Windows shells do not.

    Only `*` and `?` are wildcards; brackets are literal. Hidden files and Excel's lock files are
    skipped.

    Returns:
        The distinct files, and a warning for each directory that has subdirectories.

    Raises:
        InputError: A directory or a wildcard pattern has no files.
    """
    files_by_real_path: dict[Path, Path] = {}
    warnings = []
    for path in paths:
        if path.is_dir():
            matches = _select_visible_files(path.iterdir())
            if subdirectories := sorted(item.name for item in path.glob("[!.]*") if item.is_dir()):
                message = f"Subdirectories are not read: {format_list(subdirectories)}."
                warnings.append(Problem("warning", str(path), message))
        elif not path.exists() and any(wildcard in str(path) for wildcard in "*?"):
            pattern = str(path).replace("[", "[[]")
            matches = _select_visible_files(map(Path, glob.glob(pattern)))  # noqa: PTH207
        else:
            matches = [path]
        if not matches:
            raise InputError([*warnings, Problem("error", str(path), "There are no files here.")])
        for file in matches:
            files_by_real_path.setdefault(file.resolve(), file)
    return list(files_by_real_path.values()), warnings


def find_companion_files(paths: Sequence[Path]) -> dict[Path, Path | None]:
    """Pair each tableau file in `paths` with the frequency file in `paths` that is named after it.

    `x.OTGrammar` pairs with `x.PairDistribution` or `x.Distributions`. `x.txt` and `x_grammar.txt`
    pair with `x_dist.txt` if that parses as frequencies, since the name alone does not show it.

    Returns:
        For each path that is not itself a companion, its companion; None if it has none, or
        several.
    """
    available = set(paths)
    companions: dict[Path, Path | None] = {}
    for path in paths:
        matches = _find_siblings(path, _PRAAT_NAME_RULES, available)
        matches += filter(_has_frequencies, _find_siblings(path, _JAROSZ_NAME_RULES, available))
        companions[path] = matches[0] if len(matches) == 1 else None
    frequency_files = set(companions.values())
    return {path: companions[path] for path in paths if path not in frequency_files}


def _find_siblings(
    path: Path, name_rules: Iterable[tuple[str, str]], available: set[Path]
) -> list[Path]:
    """Return the members of `available` whose names `name_rules` derive from `path`."""
    names = [re.sub(pattern, replacement, path.name) for pattern, replacement in name_rules]
    siblings = [path.with_name(name) for name in names if name != path.name]
    return [sibling for sibling in siblings if sibling in available]


def _has_frequencies(path: Path) -> bool:
    try:
        read_frequency_file(InputFile(path))
    except InputError:
        return False
    return True


def _select_visible_files(paths: Iterable[Path]) -> list[Path]:
    return sorted(
        path for path in paths if path.is_file() and not path.name.startswith((".", "~$"))
    )
