"""The LaTeX writer, checked by compiling its output."""

import io
import re
import subprocess
import unicodedata

import docx
import numpy as np
import pytest
from wcwidth import wcswidth

from otio.documents import (
    Annotated,
    Document,
    Scatter,
    Section,
    Style,
    Table,
    Text,
    render,
)
from support.documents import LABELS, build_document
from support.external import find_program
from support.factories import make_tableaux


def compile_latex(engine, directory, source):
    (directory / "paper.tex").write_text(source, encoding="utf-8")
    command = [find_program(engine), "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    process = subprocess.run(command, cwd=directory, capture_output=True)
    return process.returncode, (directory / "paper.log").read_text(
        encoding="utf-8", errors="replace"
    )


@pytest.mark.parametrize("engine", ["lualatex", "xelatex"])
@pytest.mark.parametrize("fragment", [False, True])
def test_latex_compiles_with_every_glyph(engine, fragment, tmp_path):
    source = render(build_document(), ".tex", Style(fragment=fragment))[0].decode()
    if fragment:  # twice, into a paper whose font has no IPA
        packages = re.search(r"% (\\usepackage.*)", source)[1]
        source = (
            rf"\documentclass{{article}}{packages}\begin{{document}}{source * 2}\end{{document}}"
        )
    status, log = compile_latex(engine, tmp_path, source)
    assert status == 0, log[-3000:]
    assert "Missing character" not in log
    assert "Overfull" not in log
    command = [find_program("pdftotext"), "-raw", "-enc", "UTF-8", tmp_path / "paper.pdf", "-"]
    pdf_text = subprocess.run(command, capture_output=True, encoding="utf-8").stdout
    for label in [*(label for label in LABELS if label.isascii()), "ʔa.t", "ː", "μ", "☞", "*!"]:
        assert label in pdf_text.replace(" ", "")


def test_latex_and_word_fit_long_names_and_tables_to_page(tmp_path):
    name = "Align(Foot,Right,ProsodicWord,Right)/*[+voice]&" + "σ̆" * 25
    tableaux = make_tableaux([name, name.upper()], ("a", [("b", 1, 0, 1), ("c", 0, 1, 0)]))
    rows = [[i, *[1.0] * 6, "ba, ab, za, az, apza, absa, abza, azpa, asba"] for i in range(30)]
    table = Table(["Language", *["Grammars"] * 6, "Forms"], rows, ["", *[".1%"] * 6])
    document = Document("", [Section("", [Annotated(tableaux, strata=[[0], [1]]), table])])
    word = docx.Document(io.BytesIO(render(document, ".docx")[0]))
    lines = word.tables[0].cell(0, 3).text.split("\n")
    assert "".join(lines) == name and max(map(wcswidth, lines)) <= 24
    assert not any(unicodedata.combining(line[0]) for line in lines)
    status, log = compile_latex("xelatex", tmp_path, render(document, ".tex")[0].decode())
    assert status == 0 and "Overfull" not in log


def test_latex_fails_on_glyph_missing_from_all_fonts(tmp_path):
    content, problems = render(Document("", [Section("", [Text("a\U0010fffd")])]), "a.tex")
    assert "no font" in problems[0].message
    status, log = compile_latex("xelatex", tmp_path, content.decode())
    assert status and "No known font" in log


def test_latex_refers_to_pdf_when_figure_is_too_detailed(tmp_path):
    scatter = Scatter("Fit", [("a", *np.random.default_rng(0).random((2, 1_500)))])
    content, (problem,) = render(Document("", [Section("", [scatter])]), "a.tex")
    assert "write(document, 'fit.pdf')" in problem.message
    assert compile_latex("xelatex", tmp_path, content.decode())[0] == 0
