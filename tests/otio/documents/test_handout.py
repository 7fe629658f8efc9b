"""Handout tableaux, LaTeX fragments and the markup in labels."""

import io
import re
import string
import subprocess

import docx
import numpy as np
import pytest
from lxml import html

from otio.documents import Annotated, Document, Section, Style, Text, render, to_html, to_text
from otio.documents.labels import decode_trigraphs
from otio.source import Source
from support.documents import LABELS
from support.external import find_program
from support.factories import make_tableaux

CODA = make_tableaux(
    "NoCoda Dep Max",
    ("pat", [("pat", 0, 1, 0, 0), ("pata", 0, 0, 1, 0), ("pa", 1, 0, 0, 1)]),
)
STRATA = [[0], [1], [2]]


def build_document(tableaux, strata=STRATA, **fields):
    return Document("Title", [Section("Part", [Annotated(tableaux, strata=strata, **fields)])])


def read_html_rows(document, **options):
    tree = html.fromstring(to_html(document, Style(**options)))
    return [[cell.text_content() for cell in row] for row in tree.iter("tr")]


def render_fragment(document, **options):
    return render(document, "coda.tex", Style(fragment=True, **options))[0].decode()


def compile_fragment(directory, source):
    """Compile with pdfLaTeX and the packages that `source` names, and return the PDF's text."""
    packages = re.search(r"% (\\usepackage.*)", source)[1]
    paper = rf"\documentclass{{article}}{packages}\begin{{document}}{source}\end{{document}}"
    (directory / "paper.tex").write_text(paper, encoding="ascii")
    command = [find_program("pdflatex"), "-interaction=nonstopmode", "paper.tex"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0 and "Overfull" not in process.stdout, process.stdout[-2000:]
    command = [find_program("pdftotext"), "-raw", directory / "paper.pdf", "-"]
    return subprocess.run(command, capture_output=True, encoding="utf-8").stdout


def test_handout_letters_and_sorts_candidates_without_frequencies():
    assert read_html_rows(build_document(CODA), sort_candidates=True) == [
        ["", "", "pat", "NoCoda", "Dep", "Max"],
        ["a.", "☞", "pa", "", "", "*"],
        ["b.", "", "pata", "", "*!", ""],
        ["c.", "", "pat", "*!", "", ""],
    ]


def test_sort_candidates_matches_sorted_violations():
    rng = np.random.default_rng(0)
    for _ in range(20):
        marks, order = rng.integers(3, size=(30, 4)).tolist(), rng.permutation(4).tolist()
        candidates = [(str(i), int(i == 7), *row) for i, row in enumerate(marks)]
        document = build_document(make_tableaux("A B C D", ("x", candidates)), [[i] for i in order])
        rows = read_html_rows(document, sort_candidates=True)[1:]
        expected = sorted(range(30), key=lambda i: (i != 7, [marks[i][c] for c in order]))
        assert [int(row[2]) for row in rows] == expected
        assert [row[0] for row in rows[25:28]] == ["z.", "aa.", "ab."]


def test_handout_keeps_winner_identifiable():
    tied = make_tableaux("A B C", ("x", [("a", 0, 0, 0, 1), ("b", 1, 0, 0, 1)]))
    assert [row[-1] for row in read_html_rows(build_document(tied))] == ["Attested", "", "yes"]
    variable = CODA.replace(frequencies=[1, 0, 1])
    assert [row[-1] for row in read_html_rows(build_document(variable))] == ["Frequency", *"101"]


def test_switch_axes_gives_constraints_rows():
    assert read_html_rows(build_document(CODA, [[0, 1], [2]]), switch_axes=True) == [
        ["pat", "Stratum", "a. pat", "b. pata", "c. ☞ pa"],
        ["NoCoda", "1", "*!", "", ""],
        ["Dep", "1", "", "*!", ""],
        ["Max", "2", "", "", "*"],
    ]


def test_small_caps_exclude_segments_and_features():
    document = build_document(
        CODA.replace(constraints=["*g", "Ident[Lab]", "Max"], abbreviations=None)
    )
    assert re.findall(r"\\textsc\{(.*?)\}", render_fragment(document, small_caps=True)) == [
        "Ident",
        "Max",
    ]
    word = docx.Document(io.BytesIO(render(document, ".docx", Style(small_caps=True))[0]))
    runs = word.tables[0].cell(0, 4).paragraphs[0].runs
    assert [(run.text, run.font.small_caps) for run in runs] == [("Ident", True), ("[Lab]", False)]


@pytest.mark.parametrize(("name", "is_rotated"), [("C", False), ("Constraint", True)])
def test_ten_constraints_fit_one_table(name, is_rotated):
    names = [f"{name}{index}x" for index in range(10)]
    tableaux = make_tableaux(names, ("x", [("a", 1, *[0] * 10), ("b", 0, *[2] * 10)]))
    source = render_fragment(build_document(tableaux, [list(range(10))]))
    assert (source.count(r"\begin{tabular}"), r"\rotatebox" in source) == (1, is_rotated)
    weighted = build_document(tableaux, None, weights=np.full(10, 12.5))
    assert render_fragment(weighted).count(r"\begin{tabular}") == 1
    assert len(docx.Document(io.BytesIO(render(weighted, ".docx")[0])).tables) == 1


def test_ascii_fragment_compiles_with_pdflatex(tmp_path):
    labels = [label for label in LABELS if label.isascii()] * 4  # more than LaTeX's 52 floats
    inputs = [(label, [(label, 0, 0, 0, 1), ("b", 1, 1, 0, 0)]) for label in labels]
    source = render_fragment(build_document(make_tableaux("A B C", *inputs)))
    assert len(set(re.findall(r"\\label\{(.*?)\}", source))) == len(labels)
    assert source.count(r"\caption{") == len(labels) and "section" not in source
    text = compile_fragment(tmp_path, source).replace(" ", "")
    assert all(label in text for label in ["<b>", r"\input{x}", "50%", "a|b", "a--b", "[+high]"])


@pytest.mark.parametrize(("package", "marker"), [("", "⇒"), (r"\usepackage{pifont}", "☞")])
def test_winner_marker_depends_on_pifont(tmp_path, package, marker):
    source = render_fragment(build_document(CODA)).replace(
        r"% \usepackage", rf"% {package}\usepackage"
    )
    assert marker in compile_fragment(tmp_path, source)


def test_tex_labels_pass_through_only_on_request(tmp_path):
    names = [r"\textsc{Align}($\sigma$, Right, Word, Right)", "*C#", "Max"]
    tableaux = CODA.replace(constraints=names, abbreviations=None, inputs=[r"p\'{a}t"])
    assert names[0] not in render_fragment(build_document(tableaux))
    source = render_fragment(build_document(tableaux), tex_labels=True)
    assert names[0] in source and r"\rotatebox" not in source
    text = compile_fragment(tmp_path, source)
    assert "σ" in text and "*C#" in text and "\\" not in text


@pytest.mark.parametrize(("format_name", "expected"), [("praat", "ʃák"), ("otsoft", r"\shák")])
def test_trigraphs_are_decoded_in_labels_only(format_name, expected):
    tableaux = CODA.replace(inputs=[r"\sh\a'k"], source=Source(format=format_name))
    blocks = [Text(r"C:\shared has \sh\a'k."), Annotated(tableaux, strata=STRATA)]
    text = to_text(Document("", [Section("", blocks)]), Style(inputs=[r"\sh\a'k"]))
    assert rf"C:\shared has {expected}." in text and text.count(expected) == 2


def test_decode_trigraphs_matches_praat(tmp_path):
    characters = string.ascii_letters + string.digits + string.punctuation.replace("\\", "")
    lines = [f"\\{first}{second}" for first in characters for second in characters + " "]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    script = tmp_path / "decode.praat"
    script.write_text('writeInfo: backslashTrigraphsToUnicode$ (readFile$ ("in.txt"))\n')
    command = [find_program("praat_nogui", "praat"), "--no-pref-files", "--utf8", "--run", script]
    output = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert list(map(decode_trigraphs, lines)) == output.splitlines()
