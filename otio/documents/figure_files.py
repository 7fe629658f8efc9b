"""Selecting the figure that a file name requests."""

import re

from otio.documents.blocks import Document, Figure, Scatter
from otio.errors import InputError
from otio.text import format_list
lazy from otio.documents.figures import get_figure_name, render_image

_DESCRIPTIONS = {
    "hasse": "Hasse diagram",
    "t-order": "t-order diagram",
    "curves": "learning curves",
    "heatmap": "heat map",
    "fit": "plot of observed against predicted",
}
# "fit" and "t-order" need a word boundary: they also occur in "benefit" and "constraint_order".
_FIGURE_NAME = re.compile(
    r"hasse|curves|heatmap|(?<![a-z])t[-_ ]?order|(?<![a-z])fit(?![a-z])", re.IGNORECASE
)


class MissingFigureError(InputError):
    """The document lacks the requested figure. `figure_name` is empty if none was named."""

    def __init__(self, message: str, figure_name: str = "") -> None:
        super().__init__(message)
        self.figure_name = figure_name


def render_figure_file(document: Document, stem: str, suffix: str, warnings: list[str]) -> bytes:
    """Render the figure that `stem` names, or the first one if it names none.

    Raises:
        MissingFigureError: The named figure does not exist, or has no form for `suffix`.
    """
    matches = _match_figures(_list_figures(document), stem.lower())
    if suffix != ".dot":
        return render_image(matches[0], suffix[1:], warnings, dpi=300).content
    for figure in matches:
        if isinstance(figure, Figure) and figure.dot:
            return figure.dot().encode()
    raise MissingFigureError(
        "This figure is not a diagram, so it has no .dot form. Choose .svg or .png."
    )


def find_figure(document: Document, name: str) -> Figure | Scatter:
    """Return the figure called `name`, or the first one if `name` is empty.

    Raises:
        MissingFigureError: There is no such figure.
    """
    figures = _list_figures(document)
    figure = _match_figures(figures, name.lower())[0]
    if name and not get_figure_name(figure).lower().endswith(
        _parse_figure_name(name.lower()) or name
    ):
        names = format_list(list(map(get_figure_name, figures)))
        raise MissingFigureError(f"No figure is called '{name}'. The figures are: {names}.")
    return figure


def _list_figures(document: Document) -> list[Figure | Scatter]:
    blocks = [block for section in document.sections for block in section.blocks]
    return [block for block in blocks if isinstance(block, Figure | Scatter)]


def _match_figures(figures: list[Figure | Scatter], stem: str) -> list[Figure | Scatter]:
    """Return the figure that `stem` names, or all `figures` if it names none. Never empty."""
    names = [get_figure_name(figure).lower() for figure in figures]
    if suffixes := [name for name in names if stem.endswith(name)]:
        return [figures[names.index(max(suffixes, key=len))]]
    requested = _parse_figure_name(stem)
    if figures and not requested:
        return figures
    if requested in names:
        return [figures[names.index(requested)]]
    description = _DESCRIPTIONS.get(requested, "figure")
    # A comparison prefixes a figure's name with its learner, as in "gla_curves".
    if prefixed := [name for name in names if name.endswith(f"_{requested}")]:
        if stem == requested and len(prefixed) == 1:
            return [figures[names.index(prefixed[0])]]
        message = (
            f"To select the {description}, end the file name in one of: {format_list(prefixed)}."
        )
    elif figures:
        message = f"This result has no {description}. Its figures are: {format_list(names)}."
    else:
        message = f"This result has no {description}{', and no other figure' if requested else ''}."
    raise MissingFigureError(message, requested)


def _parse_figure_name(stem: str) -> str:
    """Return the last standard figure name in the lower-case `stem`, or an empty string."""
    words: list[str] = _FIGURE_NAME.findall(stem)
    if not words:
        return ""
    return "t-order" if words[-1].endswith("order") else words[-1]
