"""Rendering a single figure to an image or DOT file."""

from otio.documents import (
    Document,
    Figure,
    Section,
    render,
    write,
)
from support.documents import build_document


def test_write_selects_figure_by_file_stem(tmp_path):
    for name, start in {"a.PNG": b"\x89PNG", "a.pdf": b"%PDF", "a.dot": b"digraph"}.items():
        assert write(build_document(), tmp_path / name) == ()
        assert (tmp_path / name).read_bytes().startswith(start)
    first, fit = (render(build_document(), name)[0].decode() for name in ("a.svg", "my_Fit.svg"))
    assert "nonsense" in first and "mathdefault" not in first and "Observed" in fit


def test_render_warns_on_missing_glyph():
    figure = Figure("a", "", lambda figure: figure.text(0, 0, "\U0010fffd"))
    (problem,) = render(Document("", [Section("", [figure])]), ".png")[1]
    assert "No font" in problem.message
