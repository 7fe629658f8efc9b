"""The types of file content, and their encoding as bytes."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from otio import InputError, Problem, Tableaux
from otio.formats.losses import LossyConversion, sanitize_text_label
from otio.formats.tabular import encode_for_otsoft, warn_about_formula_labels
from otio.grids.delimited import format_delimited
from otio.writing import render_files
from otsuite.outputs import Rendered

type Row = Sequence[str | int | float]


class TextFile(NamedTuple):
    """A plain-text file."""

    lines: Iterable[str]


class TsvFile(NamedTuple):
    """A tab-delimited file."""

    rows: Iterable[Row]


type FileContents = dict[str, TextFile | TsvFile | Tableaux]
"""The content of each file, by suffix. `Tableaux` are written in OTSoft's input format."""


def encode_files(
    contents: FileContents, paths: Mapping[str, Path], tableaux: Tableaux
) -> dict[Path, Rendered]:
    """Return the bytes and the problems of each file to write.

    Args:
        contents: The files that this run produced.
        paths: By suffix, the path of each file that this kind of run can produce. An existing
            file without new content is emptied, so that it is not mistaken for a current result.
        tableaux: The input, whose labels are checked for spreadsheet formulas.
    """
    output_directory = next(iter(paths.values())).parent
    conversion = LossyConversion(tableaux, "OTSoft", str(output_directory))
    warn_about_formula_labels(conversion)
    files: dict[Path, Rendered] = {}
    for suffix, path in paths.items():
        match contents.get(suffix):
            case Tableaux() as content:
                files[path] = _encode_tableaux(content, path)
            case TextFile(lines):
                files[path] = encode_for_otsoft(_format_lines(lines), conversion), conversion.losses
            case TsvFile(rows):
                files[path] = encode_for_otsoft(_format_rows(rows), conversion), conversion.losses
            case None if path.exists():
                note = Problem("note", str(path), "Emptied: this run has no such result.")
                files[path] = b"", [note]
    return files


def _encode_tableaux(tableaux: Tableaux, path: Path) -> Rendered:
    try:
        files, problems = render_files(tableaux, path, "otsoft")
    except InputError as error:
        return b"", [Problem("warning", str(path), f"Left empty. {error}")]
    return files[str(path)], problems


def _format_lines(lines: Iterable[str]) -> str:
    return "".join(["\t".join(map(_sanitize_text, line.split("\t"))) + "\r\n" for line in lines])


def _format_rows(rows: Iterable[Row]) -> str:
    sanitized_rows = (
        [_sanitize_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return format_delimited(sanitized_rows, "\t")


def _sanitize_text(text: str) -> str:
    """Remove line breaks and control characters, but preserve the indentation."""
    if text.isprintable():
        return text
    indent_width = len(text) - len(text.lstrip(" "))
    return " " * indent_width + sanitize_text_label(text)
