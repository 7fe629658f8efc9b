"""Rendering of `Figure` and `Scatter` blocks with Matplotlib's object API, without pyplot."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from warnings import catch_warnings, simplefilter

lazy import matplotlib.figure
lazy from matplotlib import font_manager, ticker
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg

from otio.documents.blocks import Figure, Scatter
from otio.documents.scatter import draw_scatter
from otio.text import escape_control_characters, format_list

_FALLBACK_FONTS = (
    "Charis SIL",
    "Arial Unicode MS",
    "Segoe UI Symbol",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Noto Sans CJK JP",
)
_MAX_SIDE_PIXELS = 6_000
_TRUETYPE_FONT_TYPE = 42
_METADATA_WITHOUT_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Image(NamedTuple):
    """The content of an image file, and its size in inches."""

    content: bytes
    width: float
    height: float


def render_image(
    block: Figure | Scatter, file_format: str, warnings: list[str], dpi: float = 150
) -> Image:
    """Render `block` reproducibly as "png", "svg" or "pdf", appending messages to `warnings`."""
    stream = io.BytesIO()
    with draw_figure(block, warnings) as figure:
        width, height = map(float, figure.get_size_inches())
        dpi = min(dpi, _MAX_SIDE_PIXELS / max(width, height))
        if file_format == "png":  # `savefig` would draw a figure with a layout engine twice
            figure.set_dpi(dpi)
            FigureCanvasAgg(figure).print_png(stream)  # type: ignore[no-untyped-call]
        else:
            metadata = _METADATA_WITHOUT_DATE[file_format]
            figure.savefig(stream, format=file_format, dpi=dpi, metadata=metadata)
    return Image(stream.getvalue(), width, height)


@contextmanager
def draw_figure(block: Figure | Scatter, warnings: list[str]) -> Iterator[matplotlib.figure.Figure]:
    """Draw `block` on a new Matplotlib figure, which must be saved inside the `with` statement.

    Mathtext is disabled, so labels with dollar signs stay literal. On exit, Matplotlib's warnings
    are appended to `warnings`.
    """
    installed_fonts = set(font_manager.get_font_names())
    fallback_fonts = [font for font in _FALLBACK_FONTS if font in installed_fonts]
    with matplotlib.rc_context(), catch_warnings(record=True) as caught:
        simplefilter("always", UserWarning)
        params = matplotlib.rcParams
        params["text.parse_math"] = params["text.usetex"] = False
        params["font.family"] = ["DejaVu Sans", *fallback_fonts]
        params["svg.hashsalt"] = "otsuite"  # makes element IDs reproducible
        params["pdf.fonttype"] = _TRUETYPE_FONT_TYPE
        figure = matplotlib.figure.Figure()
        if isinstance(block, Scatter):
            draw_scatter(block, figure)
        else:
            block.draw(figure)
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if isinstance(axis.get_major_formatter(), ticker.LogFormatter):  # it emits mathtext
                axis.set_major_formatter("{x:,.10g}")
                axis.set_minor_formatter(ticker.NullFormatter())
        yield figure
    warnings += _summarize_warnings(str(warning.message) for warning in caught)


def get_figure_name(block: Figure | Scatter) -> str:
    """Return the file stem that selects `block`."""
    return block.name if isinstance(block, Figure) else "fit"


def _summarize_warnings(messages: Iterable[str]) -> Iterator[str]:
    """Deduplicate Matplotlib's warnings, and merge those about missing glyphs into one."""
    missing_glyphs = []
    for message in dict.fromkeys(messages):
        if match := re.match(r"Glyph (\d+) ", message):
            missing_glyphs.append(escape_control_characters(chr(int(match[1]))))
        else:
            yield f"While drawing a figure: {message}"
    if missing_glyphs:
        yield f"No font for figures has {format_list(missing_glyphs)}, so boxes are drawn instead."
