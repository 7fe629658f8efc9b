"""Splitting comma-separated lists of labels."""

from otio.text import split_labels


def test_split_labels_ignores_bracketed_and_escaped_commas():
    assert split_labels(r"Align(Ft, R), *[+cont,-sib],a\,b") == [
        "Align(Ft, R)",
        "*[+cont,-sib]",
        "a,b",
    ]
