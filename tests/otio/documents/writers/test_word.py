"""The Word writer, checked by reading its output with python-docx."""

import io

import docx

from otio.documents import (
    render,
)
from support.documents import LABELS, build_document


def test_word_writes_native_tables():
    word = docx.Document(io.BytesIO(render(build_document(), ".docx")[0]))
    assert set(LABELS) <= {paragraph.text for paragraph in word.paragraphs}
    assert [cell.text for cell in word.tables[0].columns[0].cells] == ["Label", *LABELS]
    tableau = word.tables[2]
    assert [[cell.text for cell in row.cells] for row in tableau.rows] == [
        ["", "", "=1+1", "=1+1", "-ta", "<b>"],
        ["a.", "☞", "=1+1", "", "*", ""],
        ["b.", "", "other", "*!", "", "**"],
    ]
    assert 'w:fill="D9D9D9"' in tableau.cell(2, 5)._tc.xml
    assert '<w:left w:val="dashed"' in tableau.cell(2, 5)._tc.xml
    assert len(word.inline_shapes) == 2
