"""Layered drawings of directed graphs, such as Hasse diagrams. Graphviz is not required."""

from otio.documents.diagrams.drawing import build_diagram
from otio.documents.diagrams.graph import MAX_EDGES, Edge, Node

__all__ = ["MAX_EDGES", "Edge", "Node", "build_diagram"]
