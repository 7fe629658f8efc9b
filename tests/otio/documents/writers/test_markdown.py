"""The Markdown writer, checked with a CommonMark parser."""

from markdown_it import MarkdownIt

from otio.documents import (
    render,
)
from support.documents import LABELS, build_document, extract_texts


def test_markdown_escapes_labels():
    labels = [*LABELS, "1. a", "- a", "# a", "> a", "+", "---", "`a`", "~~a~~", "![a](b)", "a\\"]
    source = render(build_document(labels), ".md")[0].decode()
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)
    assert all(set(labels) <= texts for texts in extract_texts(page))
    assert page.count('<img src="data:image/png') == 2
    assert "=1+1 ≫" in source
