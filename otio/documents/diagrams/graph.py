"""The nodes and edges of a diagram, and their serialization as Graphviz DOT."""

from collections.abc import Sequence
from typing import NamedTuple

from otio.text import escape_preserving_newlines

MAX_EDGES = 600
"""A diagram with more edges is illegible and slow to draw, so callers should omit it."""

_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})


class Node(NamedTuple):
    """A box with a label of one or more lines.

    A `junction` is a small connective such as "or". Edges that end at it have no arrowhead.
    """

    label: str
    junction: bool = False


class Edge(NamedTuple):
    """An arrow between two node indices. It points downward unless it closes a cycle."""

    source: int
    target: int
    dashed: bool = False
    label: str = ""


def format_dot(name: str, nodes: Sequence[Node], edges: Sequence[Edge]) -> str:
    """Return the DOT source of a digraph called `name`."""
    statements = ["node [shape=box, style=rounded]"]
    for index, node in enumerate(nodes):
        shape = ", shape=plain" if node.junction else ""
        statements.append(f"n{index} [label={_quote_string(node.label)}{shape}]")
    for edge in edges:
        attributes = []
        if edge.dashed:
            attributes.append("style=dashed")
        if edge.label:
            attributes.append(f"label={_quote_string(edge.label)}")
        if nodes[edge.target].junction:
            attributes.append("arrowhead=none")
        attribute_list = f" [{', '.join(attributes)}]" if attributes else ""
        statements.append(f"n{edge.source} -> n{edge.target}{attribute_list}")
    body = "".join(f"  {statement};\n" for statement in statements)
    return f"digraph {_quote_string(name)} {{\n{body}}}\n"


def _quote_string(text: str) -> str:
    return f'"{escape_preserving_newlines(text).translate(_DOT_ESCAPES)}"'
