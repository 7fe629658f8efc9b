"""Converting one file, or many files into a directory."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from otio import WRITE_FORMATS, InputError, Problem, Tableaux
from otio.files import check_target
from otio.formats.praat import drop_parameter_notes
from otio.text import format_list
from otio.writing import infer_format, render_files, write_outputs
from otsuite.input_files import find_companion_files


class Conversion(NamedTuple):
    """The outcome for one source file. `written_files` is empty if it was refused."""

    source: Path
    written_files: Sequence[str]
    problems: Sequence[Problem]

    def to_dict(self) -> dict[str, object]:
        return {
            "file": str(self.source),
            "written": list(self.written_files),
            "problems": [problem._asdict() for problem in self.problems],
        }


def convert_file(
    source: Path,
    read_tableaux: Callable[[], Tableaux],
    target: Path,
    format_name: str | None,
    *,
    force: bool,
    protected_paths: Sequence[Path],
    exact_labels: bool = False,
) -> Conversion:
    """Convert one file. An `InputError` is returned in the result's `problems`, not raised.

    Args:
        source: The path of the input, for the result.
        read_tableaux: Reads the input. It is called only if `target` can be written.
        target: The output path, or "-" for standard output.
        format_name: A key of `WRITE_FORMATS`; None to infer it from `target`.
        force: Whether to replace existing files.
        protected_paths: Files that are never replaced, even with `force`.
        exact_labels: As for `otio.write`.
    """
    problems: list[Problem] = []
    try:
        if str(target) != "-":
            check_target(target, force=force, inputs=protected_paths)
        tableaux = read_tableaux()
        if infer_format(target, format_name) == "praat":  # which keeps the parameters
            tableaux = drop_parameter_notes(tableaux)
        problems += tableaux.problems
        files, losses = render_files(tableaux, target, format_name, exact_labels=exact_labels)
        write_outputs(files, force=force, inputs=protected_paths)
    except InputError as error:
        return Conversion(source, (), [*problems, *error.problems])
    return Conversion(source, list(files), [*problems, *losses])


def convert_files(
    sources: Sequence[Path],
    read_tableaux: Callable[[Path, Path | None], Tableaux],
    output_directory: Path,
    format_name: str,
    *,
    force: bool,
    exact_labels: bool = False,
) -> Iterator[Conversion]:
    """Convert each of `sources` into `output_directory`, continuing after a refused file.

    Args:
        sources: Tableau files, and the frequency files that belong to them.
        read_tableaux: Reads a tableau file, given its path and that of its frequency file or None.
        output_directory: Created if it does not exist.
        format_name: A key of `WRITE_FORMATS`.
        force: Whether to replace existing files.
        exact_labels: As for `otio.write`.
    """
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = f"Cannot create this directory: {error.strerror}."
        raise InputError(message, str(output_directory)) from None
    companions = find_companion_files(sources)
    suffix = WRITE_FORMATS[format_name].suffix
    targets = {source: output_directory / (source.stem + suffix) for source in companions}
    source_names_by_target = defaultdict(list)  # case-insensitive, like Windows and macOS
    for source, target in targets.items():
        source_names_by_target[target.name.casefold()].append(source.name)
    protected_paths = list(sources)
    for source, target in targets.items():
        source_names = source_names_by_target[target.name.casefold()]
        if len(source_names) > 1:
            message = f"{format_list(source_names)} would all become {target}. Rename all but one."
            yield Conversion(source, (), [Problem("error", str(source), message)])
            continue
        companion = companions[source]
        read_source = partial(read_tableaux, source, companion)
        conversion = convert_file(
            source,
            read_source,
            target,
            format_name,
            force=force,
            protected_paths=protected_paths,
            exact_labels=exact_labels,
        )
        if companion:
            note = Problem("note", str(source), f"The frequencies are taken from {companion.name}.")
            conversion = conversion._replace(problems=[note, *conversion.problems])
        protected_paths += map(Path, conversion.written_files)
        yield conversion
