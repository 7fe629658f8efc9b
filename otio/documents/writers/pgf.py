"""Rendering of figures as inline PGF drawings, so that a .tex report is a single file.

Matplotlib's own PGF backend runs LaTeX to measure text. This renderer uses Matplotlib's font
metrics instead, so LaTeX need not be installed.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from otio.documents.blocks import Figure, Scatter
from otio.documents.figures import draw_figure, get_figure_name
from otio.documents.writers.latex_escaping import escape_latex
from otio.text import escape_control_characters, uses_shell_options

_MAX_DRAWING_CHARACTERS = 800_000  # XeTeX runs out of memory at about twice this per page
_PATH_COMMANDS = {
    Path.MOVETO: r"\pgfpathqmoveto",
    Path.LINETO: r"\pgfpathqlineto",
    Path.CURVE4: r"\pgfpathqcurveto",
}


def render_pgf(
    block: Figure | Scatter, warnings: list[str], escape_text: Callable[[str], str]
) -> str:
    """Render a `pgfpicture` environment or, if that is too large, a reference to a PDF file."""
    # Missing-glyph warnings are discarded, because LaTeX's fonts set the text.
    with draw_figure(block, warnings=[]) as figure:
        figure.set_dpi(72)  # one pixel is one TeX big point (bp)
        figure.patch.set_visible(False)
        for image in (image for axes in figure.axes for image in axes.images):
            image.set_interpolation("none")
        renderer = _PgfRenderer(figure.bbox.width, figure.bbox.height, escape_text)
        figure.draw(renderer)
    frame = rf"\pgfpathrectangle{{\pgfpointorigin}}{{\pgfqpoint{_format_lengths(renderer.size)}}}"
    lines = [r"\begin{pgfpicture}", frame + r"\pgfusepath{use as bounding box}", *renderer.lines]
    drawing = "%\n".join([*lines, r"\end{pgfpicture}"])
    if len(drawing) <= _MAX_DRAWING_CHARACTERS:
        return drawing

    file_name = f"{get_figure_name(block)}.pdf"
    request = f"-o {file_name}" if uses_shell_options() else f"write(document, {file_name!r})"
    hint = f"Write it with {request}, and put that beside the .tex file."
    warnings.append(f"The figure '{block.caption}' is too detailed to draw in LaTeX. {hint}")
    placeholder = rf"\fbox{{{escape_latex(f'This figure is too detailed to draw here. {hint}')}}}"
    return rf"\IfFileExists{{{file_name}}}{{\includegraphics{{{file_name}}}}}{{{placeholder}}}"


class _PgfRenderer(RendererBase):
    """A Matplotlib renderer that appends PGF commands to `lines`.

    Method and parameter names are those of `RendererBase`, which reduces markers and collections
    to calls of `draw_path`.
    """

    def __init__(self, width: float, height: float, escape_text: Callable[[str], str]) -> None:
        super().__init__()
        self._escape_text = escape_text
        self.size = width, height
        self.lines: list[str] = []

    def flipy(self) -> bool:
        return False

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.size

    def option_scale_image(self) -> bool:
        return True

    def draw_path(self, gc: Any, path: Path, transform: Any, rgbFace: Any = None) -> None:
        """Fill `path` with `rgbFace`, if given, and stroke it as the graphics context `gc` says."""
        is_filled = rgbFace is not None
        is_stroked = gc.get_linewidth() > 0 and gc.get_rgb()[3] > 0
        clip = None if is_filled else (0, 0, *self.size)
        commands = list(_iter_path_commands(path, transform, clip))
        if not commands or not (is_stroked or is_filled):
            return
        self.lines.append(r"\begin{pgfscope}")
        if (box := gc.get_clip_rectangle()) is not None:
            corners = "".join(rf"{{\pgfqpoint{_format_lengths(xy)}}}" for xy in (box.p0, box.p1))
            self.lines.append(rf"\pgfpathrectanglecorners{corners}\pgfusepathqclip")
        operation = ""
        if is_filled:
            operation += "fill"
            alpha = gc.get_alpha() if gc.get_forced_alpha() else None
            self.lines.append(_format_color("fill", to_rgba(rgbFace, alpha)))
        if is_stroked:
            operation += "stroke"
            self.lines.append(_format_stroke_style(gc))
        self.lines += [*commands, rf"\pgfusepathq{operation}\end{{pgfscope}}"]

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        """Set the string `s` in the document's font, in a box of the width Matplotlib measured."""
        width = self.get_text_width_height_descent(s, prop, False)[0]
        # \makebox takes "l", "c" or "r".
        alignment = mtext.get_horizontalalignment()[0] if mtext and not angle else "c"
        color = ",".join(f"{channel:.3f}" for channel in gc.get_rgb()[:3])
        font_size = _format_lengths([prop.get_size()] * 2)
        font = rf"\color[rgb]{{{color}}}\fontsize{font_size}\selectfont"
        position = rf"base,left,at=\pgfqpoint{_format_lengths([x, y])},rotate={angle:.1f}"
        text = self._escape_text(escape_control_characters(s))
        box = rf"\makebox[{width:.2f}bp][{alignment}]{{{text}}}"
        self.lines.append(rf"\pgftext[{position}]{{{font}{box}}}")

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        """Draw the RGBA array `im`, such as a heat map, as one filled rectangle per pixel."""
        no_stroke = GraphicsContextBase()
        no_stroke.set_linewidth(0)
        row_count, column_count = im.shape[:2]
        for row, column in np.ndindex(row_count, column_count):
            to_image = Affine2D().translate(column, row).scale(1 / column_count, 1 / row_count)
            to_canvas = to_image + transform + Affine2D().translate(x, y)
            self.draw_path(no_stroke, Path.unit_rectangle(), to_canvas, im[row, column] / 255)


def _iter_path_commands(path: Path, transform: Any, clip: Any) -> Iterator[str]:
    current_point = np.zeros(2)
    for vertices, code in path.iter_segments(transform, clip=clip, simplify=None):
        if code == Path.CURVE3:  # degree elevation from a quadratic to a cubic Bézier curve
            control, end = vertices[:2], vertices[2:]
            vertices = np.r_[(current_point + 2 * control) / 3, (2 * control + end) / 3, end]
            code = Path.CURVE4
        if code in _PATH_COMMANDS:
            yield _PATH_COMMANDS[code] + _format_lengths(vertices)
        else:
            yield r"\pgfpathclose"
        current_point = vertices[-2:]


def _format_lengths(values: Any) -> str:
    """Format each number as a braced TeX argument in big points."""
    return "".join(f"{{{value:.2f}bp}}" for value in np.ravel(values))


def _format_color(operation: str, color: Any) -> str:
    """Return the commands that set the color and opacity for "fill" or "stroke"."""
    red, green, blue, alpha = to_rgba(color)
    commands = rf"\definecolor{{ot}}{{rgb}}{{{red:.3f},{green:.3f},{blue:.3f}}}"
    commands += rf"\pgfset{operation}color{{ot}}"
    if alpha < 1:
        commands += rf"\pgfset{operation}opacity{{{alpha:.2f}}}"
    return commands


def _format_stroke_style(gc: Any) -> str:
    commands = _format_color("stroke", gc.get_rgb())
    commands += rf"\pgfsetlinewidth{_format_lengths(gc.get_linewidth())}\pgfsetroundjoin"
    _, dashes = gc.get_dashes()
    if dashes is not None:
        commands += rf"\pgfsetdash{{{_format_lengths(dashes)}}}{{0bp}}"
    return commands
