"""Reports and figures of an analysis, from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, Unpack

lazy import matplotlib.figure

from learners.errors import SettingError
from learners.result import Result
from otio import InputError, Problem, Tableaux
from otio.documents import Style
from otio.documents.figure_files import MissingFigureError, find_figure
from otio.documents.figures import draw_figure
from otio.documents.rendering import prepare_document
from otio.files import PathLike, check_target, write_files
from otio.text import split_labels
from otsuite.outputs import Analysis, build_report
lazy from learners.model_comparison.result import ModelComparison
lazy from learners.runs import Runs
lazy from learners.serial.prediction import SerialPrediction
lazy from otsuite.praat_export import write_praat_grammar

type Names = str | Sequence[str]
"""Names, or one string in which commas separate them."""


class TableauOptions(TypedDict, total=False):
    """The keywords of `write_report` that switch on a field of `Style`."""

    numbers: bool
    comparative: bool
    fragment: bool
    sort_candidates: bool
    small_caps: bool
    switch_axes: bool
    tex_labels: bool


def write_report(
    result: Analysis,
    path: PathLike,
    *,
    sections: Names = (),
    show_inputs: Names = (),
    show_constraints: Names = (),
    force: bool = False,
    **options: Unpack[TableauOptions],
) -> tuple[Problem, ...]:
    """Write the report that a command writes with `-o`, and return the warnings about the file.

    Args:
        result: What a learner or analysis returned, such as `compare`, `repeat` or `typology`.
        path: The output file. Its suffix selects the format, and its stem a figure.
        sections: The sections to write, such as "tableaux"; by default the whole report.
        show_inputs: The inputs whose tableaux are shown; by default all.
        show_constraints: The constraints whose columns are shown; by default all.
        force: Whether an existing file is replaced. The file of the data never is.
        **options: `numbers`, `comparative`, `fragment`, `sort_candidates`, `small_caps`,
            `switch_axes` and `tex_labels`, as in `otio.documents.Style`.

    Raises:
        InputError: `path` exists or has an unknown suffix, or a label or figure is unknown.
        SettingError: A section or keyword is unknown.

    Example:
        >>> import learners, otio
        >>> from tempfile import TemporaryDirectory
        >>> result = learners.rcd(otio.read("sample_tableaux/nasals.txt"))
        >>> with TemporaryDirectory() as directory:
        ...     write_report(result, Path(directory, "a.tex"), sections="tableaux", fragment=True)
        ()
    """
    if unknown_keys := sorted(options.keys() - TableauOptions.__optional_keys__):
        known_keys = ", ".join(sorted(TableauOptions.__optional_keys__))
        raise SettingError(f"write_report has no keyword {unknown_keys[0]!r}. Use {known_keys}.")
    if Path(path).suffix.lower() == ".otgrammar" and isinstance(result, Result):
        return write_praat_grammar(result, path, force=force)
    style = Style(_list_names(show_inputs), _list_names(show_constraints), **options)
    report = build_report(result).with_sections(_list_names(sections), style)
    sources = [tableaux.source for tableaux in _list_input_tableaux(result)]
    names = [name for source in sources for name in (source.name, source.responses)]
    input_paths = [Path(name) for name in names if name]
    check_target(Path(path), force=force, inputs=input_paths)
    content, problems = report.render_file(Path(path), style)
    write_files({path: content}, force=force)
    return tuple(problems)


def _list_input_tableaux(analysis: Analysis) -> list[Tableaux]:
    match analysis:
        case Runs():
            return [analysis.results[0].tableaux]
        case ModelComparison():
            return [model.result.tableaux for model in analysis.models.values()]
        case SerialPrediction():
            return [analysis.steps.tableaux]
        case _:
            return [analysis.tableaux]


def _list_names(names: Names) -> Sequence[str]:
    return split_labels(names) if isinstance(names, str) else names


def plot_figure(result: Analysis, name: str = "") -> matplotlib.figure.Figure:
    """Draw one figure of a report on a new Matplotlib figure, to adjust, show or save.

    Args:
        result: What a learner or analysis returned, such as `compare`, `repeat` or `typology`.
        name: "fit", "hasse", "curves", "t-order", "heatmap" or "models"; by default the first.

    Raises:
        InputError: The report has no such figure.

    Example:
        >>> import learners, otio
        >>> result = learners.maxent(otio.read("sample_tableaux/t_deletion.txt"))
        >>> plot_figure(result, "fit").axes[0].get_xlabel()
        'Predicted'
    """
    report = build_report(result)
    document, _ = prepare_document(report.build_document(), Style())
    try:
        block = find_figure(document, name)
    except MissingFigureError as error:
        if reason := report.missing_figure_reasons.get(error.figure_name):
            raise InputError(f"{error.reason} That is because {reason}.") from None
        raise
    with draw_figure(block, warnings=[]) as figure:
        return figure
