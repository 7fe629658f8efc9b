"""The public functions that render a `Document`. Each writer is imported on first use."""

from pathlib import Path

from otio.documents.blocks import Document, Style
from otio.documents.figure_files import render_figure_file
from otio.documents.labels import decode_document, list_tableaux
from otio.documents.selection import validate_style
from otio.errors import InputError, Problem
from otio.files import PathLike, write_files
lazy from otio.documents.writers.excel.workbook import render_workbook
lazy from otio.documents.writers.html import render_html
lazy from otio.documents.writers.latex import render_latex
lazy from otio.documents.writers.markdown import render_markdown
lazy from otio.documents.writers.plain_text import render_plain_text
lazy from otio.documents.writers.word import render_word

SUFFIXES = (".xlsx", ".html", ".md", ".txt", ".tex", ".docx", ".svg", ".png", ".pdf", ".dot")
_DEFAULT_STYLE = Style()


def to_text(document: Document, style: Style = _DEFAULT_STYLE, width: int | None = None) -> str:
    """Render a document as plain text, without its figures.

    Args:
        document: The document to render.
        style: Which tableaux to show, and how.
        width: The terminal width to which text and tables are fitted; None for no limit.

    Example:
        >>> from otio.documents import Section, Text
        >>> print(to_text(Document("Coda", [Section("", [Text("Max dominates Dep.")])])), end="")
        Coda
        ====
        <BLANKLINE>
        Max dominates Dep.
    """
    document, style = prepare_document(document, style)
    return render_plain_text(document, style, width)


def to_html(document: Document, style: Style = _DEFAULT_STYLE, fragment: bool = False) -> str:
    """Render a document as a self-contained HTML page.

    Args:
        document: The document to render.
        style: Which tableaux to show, and how.
        fragment: Return a fragment for a notebook, with scoped styles and no script.

    Example:
        >>> "<h1>Coda</h1>" in to_html(Document("Coda", []))
        True
    """
    document, style = prepare_document(document, style)
    return render_html(document, style, warnings=[], fragment=fragment)


def render(
    document: Document, path: PathLike, style: Style = _DEFAULT_STYLE
) -> tuple[bytes, tuple[Problem, ...]]:
    """Return the bytes that `write` would store at `path`, and the warnings. Nothing is written.

    Args:
        document: The document to render.
        path: A file name or a bare suffix. The suffix, one of `SUFFIXES`, selects the format.
        style: Which tableaux to show, and how.

    Raises:
        InputError: The suffix, a label in `style`, or the requested figure is unknown.

    Example:
        >>> render(Document("Coda", []), ".md")
        (b'# Coda\\n', ())
    """
    stem, dot, extension = Path(path).name.rpartition(".")
    suffix = dot + extension.lower()
    location = str(path)
    if suffix not in SUFFIXES:
        raise InputError(f"A report's name must end in one of {', '.join(SUFFIXES)}.", location)
    document, style = prepare_document(document, style, is_tex=suffix == ".tex")
    warnings: list[str] = []
    try:
        content = _render_by_suffix(document, stem, suffix, style, warnings)
    except InputError as error:
        error.problems = tuple(
            problem._replace(where=problem.where or location) for problem in error.problems
        )
        raise
    return content, tuple(Problem("warning", location, text) for text in dict.fromkeys(warnings))


def write(
    document: Document, path: PathLike, style: Style = _DEFAULT_STYLE, *, force: bool = True
) -> tuple[Problem, ...]:
    """Write a document to a file atomically, and return the warnings.

    Args:
        document: The document to write.
        path: The output file. Its suffix, one of `SUFFIXES`, selects the format. An image or
            `.dot` file gets the figure that its stem names, or else the first figure.
        style: Which tableaux to show, and how.
        force: Whether an existing file is replaced. If False, it is an error.

    Example:
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as directory:
        ...     write(Document("Coda", []), Path(directory, "coda.txt"))
        ()
    """
    content, problems = render(document, path, style)
    write_files({path: content}, force=force)
    return problems


def _render_by_suffix(
    document: Document, stem: str, suffix: str, style: Style, warnings: list[str]
) -> bytes:
    """Call the writer for `suffix`, which appends its messages to `warnings`."""
    match suffix:
        case ".xlsx":
            return render_workbook(document, style, warnings)
        case ".docx":
            return render_word(document, style, warnings)
        case ".html":
            return render_html(document, style, warnings).encode()
        case ".md":
            return render_markdown(document, style, warnings).encode()
        case ".tex":
            return render_latex(document, style, warnings, label_prefix=stem).encode()
        case ".txt":
            return render_plain_text(document, style).encode()
        case _:
            return render_figure_file(document, stem, suffix, warnings)


def prepare_document(
    document: Document, style: Style, is_tex: bool = False
) -> tuple[Document, Style]:
    """Decode trigraphs, unless labels are LaTeX, and validate the labels that `style` names."""
    if not (is_tex and style.tex_labels):
        document, style = decode_document(document, style)
    validate_style(style, list_tableaux(document))
    return document, style
