"""Selecting the figure to write by the stem of the file name."""

import pytest

from otio.documents import Document, Figure, Section, render
from otio.documents.figure_files import MissingFigureError


def render_diagram(stem, *names):
    figures = [Figure(name, "", print, name.__str__) for name in names]
    return render(Document("", [Section("", figures)]), f"{stem}.dot")[0].decode()


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("benefits", "heatmap"),
        ("constraint_order", "heatmap"),
        ("Hasse diagram 2", "hasse"),
        ("curves", "gla_curves"),
        ("x_gla_curves", "gla_curves"),
    ],
)
def test_render_stem_selects_figure(stem, expected):
    assert render_diagram(stem, "heatmap", "hasse", "gla_curves") == expected


@pytest.mark.parametrize("stem", ["hasse", "hasse_v2", "x-fit", "t_order", "nhg_curves"])
def test_render_missing_figure_is_not_substituted(stem):
    with pytest.raises(MissingFigureError):
        render_diagram(stem, "heatmap", "gla_curves")
