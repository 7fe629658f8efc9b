"""The plain-text writer: alignment, terminal width and imports."""

import re
import subprocess
import sys

from wcwidth import wcswidth

from otio.documents import (
    Annotated,
    Document,
    Figure,
    Heading,
    Scatter,
    Section,
    Text,
    to_text,
)
from support.documents import draw_curves
from support.factories import make_tableaux


def test_plain_text_is_aligned_within_terminal_width():
    names = [f"Constraint{i}" for i in range(30)]
    rows = [(label, 1, *range(n, n + 30)) for n, label in enumerate(["t̪ʰã̰ː", "日本語", "k͡p"])]
    document = Document(
        "", [Section("", [Annotated(make_tableaux(names, ("ə̃", rows)), strata=[])])]
    )
    for width in (None, 60):
        text = to_text(document, width=width)
        assert "│" in text
        for table in text.split("\n\n"):
            lines = [line for line in table.splitlines() if re.search("[│┆┼]", line)]
            rules = {
                tuple(wcswidth(line[: rule.start()]) for rule in re.finditer("[│┆┼]", line))
                for line in lines
            }
            assert len(rules) <= 1
        assert max(map(wcswidth, text.splitlines())) <= (width or 1000)
        assert all(name in text for name in names) and " 31" in text.replace("┆", " ")


def test_plain_text_omits_section_with_only_figures():
    figures = [Heading("GLA"), Figure("curves", "", draw_curves), Scatter("Fit", [])]
    assert to_text(Document("", [Section("Curves", figures), Section("", [Text("a")])])) == "a\n"


def test_plain_text_imports_no_heavy_library():
    script = (
        "import sys; from otio.documents import *; to_text(Document('a', [Section('b', [])]));"
        "print({'matplotlib', 'xlsxwriter', 'jinja2', 'docx', 'tabulate'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
