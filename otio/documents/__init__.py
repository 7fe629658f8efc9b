"""Format-independent report documents, and functions that render them to files and strings."""

from otio.documents.blocks import (
    Annotated,
    Block,
    Bullets,
    Comparative,
    Document,
    Figure,
    Heading,
    Scatter,
    ScatterPoints,
    Section,
    Style,
    Table,
    Text,
)
from otio.documents.rendering import SUFFIXES, render, to_html, to_text, write
from otio.documents.selection import validate_style
from otio.grids.cells import CellValue

__all__ = [
    "SUFFIXES",
    "Annotated",
    "Block",
    "Bullets",
    "CellValue",
    "Comparative",
    "Document",
    "Figure",
    "Heading",
    "Scatter",
    "ScatterPoints",
    "Section",
    "Style",
    "Table",
    "Text",
    "render",
    "to_html",
    "to_text",
    "validate_style",
    "write",
]
