"""Properties of `render` and `write` that hold for all formats."""

import io
import re
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from otio import InputError
from otio.documents import (
    SUFFIXES,
    Annotated,
    Bullets,
    Comparative,
    Document,
    Scatter,
    Section,
    Table,
    Text,
    render,
    write,
)
from support.documents import build_document, remove_figures
from support.factories import make_tableaux


@given(st.lists(st.text(st.characters(exclude_categories=())), min_size=3, max_size=3))
def test_render_escapes_control_characters(labels):
    document = remove_figures(build_document([f"{label}\x1b[2J\r\u202e" for label in labels]))
    for suffix in (".txt", ".md", ".html", ".tex"):
        text = render(document, suffix)[0].decode()
        assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e]", text)
        assert "x1b" in text


@pytest.mark.parametrize("suffix", [".xlsx", ".docx"])
def test_render_keeps_office_xml_well_formed_with_control_characters(suffix):
    content = render(build_document(["a\0", "\ud800\x0b", "\uffff"]), suffix)[0]
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        trees = [etree.fromstring(archive.read(n)) for n in archive.namelist() if n[-4:] == ".xml"]
    assert any(r"a\x00" in text for tree in trees for text in tree.itertext())


@pytest.mark.parametrize("suffix", SUFFIXES[:6])
def test_render_accepts_empty_and_ragged_blocks(suffix):
    single_candidate = make_tableaux("A", ("x", [("y", 0, 0)]))
    tables = [Table([], []), Table(["a"], []), Table(["a"], [[], [np.inf, np.nan, np.int8(1)]])]
    blocks = [
        *tables,
        Bullets([]),
        Text(""),
        Comparative(single_candidate.ercs()),
        Annotated(single_candidate),
    ]
    blocks += [Annotated(single_candidate, weights=np.ones(1), maxent=True), Scatter("", [])]
    assert render(Document("", [Section("", blocks), Section("", [])]), suffix)[0]
    assert render(Document("", []), suffix)[1] == ()


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.svg", "no figure"), ("a.odt", "must end in"), ("xlsx", "must end in")],
)
def test_write_leaves_no_file_on_error(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write(remove_figures(build_document()), tmp_path / name)
    assert not list(tmp_path.iterdir())
