"""Transitive reduction, layout and rendering of diagrams."""

import itertools
import random

import numpy as np
import pytest
from matplotlib.transforms import Bbox

from otio.documents import Document, Section, render
from otio.documents.diagrams import Edge, Node, build_diagram
from otio.documents.diagrams.drawing import build_edge_path
from otio.documents.diagrams.sugiyama import compute_layout
from otio.graphs import compute_transitive_reduction


def generate_acyclic_edges(rng, node_count):
    order = rng.sample(range(node_count), node_count)
    edge_probability = rng.uniform(1, 4) / node_count
    return [pair for pair in itertools.combinations(order, 2) if rng.random() < edge_probability]


def compute_reachability(pairs, node_count):
    reach = np.zeros((node_count, node_count), bool)
    for pair in pairs:
        reach[pair] = True
    for k in range(node_count):
        reach |= reach[:, [k]] & reach[[k]]
    return reach.tolist()


def render_figure(figure, suffix):
    return render(Document("", [Section("", [figure])]), f"graph{suffix}")[0]


@pytest.mark.parametrize("seed", range(20))
def test_transitive_reduction_is_minimal_and_preserves_reachability(seed):
    pairs = generate_acyclic_edges(random.Random(seed), 12)
    reduced = compute_transitive_reduction(pairs)
    assert compute_reachability(reduced, 12) == compute_reachability(pairs, 12)
    assert all(
        compute_reachability(set(reduced) - {pair}, 12) != compute_reachability(pairs, 12)
        for pair in reduced
    )


@pytest.mark.parametrize("seed", range(12))
def test_layout_has_no_overlaps_and_solid_edges_point_down(seed):
    rng = random.Random(seed)
    node_count = rng.randint(2, 22)
    edges = [Edge(*pair) for pair in generate_acyclic_edges(rng, node_count)]
    edges += [Edge(*rng.sample(range(node_count), 2), dashed=True) for _ in range(seed % 4)]
    sizes = [(rng.uniform(20, 120), rng.choice([14, 20, 45])) for _ in range(node_count)]
    label_sizes = {edge: (25, 10) for edge in edges[::2] if seed % 2}
    (width, height), centers, routes, labels = compute_layout(sizes, edges, label_sizes)
    label_boxes = {e: Bbox.from_bounds(x - 12, y - 4, 24, 8) for e, (x, y) in labels.items()}
    assert label_boxes.keys() == label_sizes.keys()
    corners = [np.subtract(centers[i], np.divide(sizes[i], 2)) for i in range(node_count)]
    boxes = [Bbox.from_bounds(*corners[i], *sizes[i]).padded(-0.01) for i in range(node_count)]
    assert all(0 < b.x0 < b.x1 < width and 0 < b.y0 < b.y1 < height for b in boxes)
    assert not any(
        a.overlaps(b) for a, b in itertools.combinations([*boxes, *label_boxes.values()], 2)
    )
    for edge in edges:
        route = routes[edge]
        assert boxes[edge.source].padded(0.1).contains(*route[0])
        assert boxes[edge.target].padded(0.1).contains(*route[-1])
        assert edge.dashed or route[0][1] < route[-1][1]
        assert not any(build_edge_path(route).intersects_bbox(box, filled=False) for box in boxes)
        crossed = [
            e
            for e, box in label_boxes.items()
            if build_edge_path(route).intersects_bbox(box, False)
        ]
        assert crossed == [edge] * (edge in label_boxes)


@pytest.mark.parametrize("seed", range(8))
def test_layout_of_shuffled_tree_has_no_crossings(seed):
    rng = random.Random(seed)
    node_ids = rng.sample(range(25), 25)
    edges = [Edge(node_ids[rng.randrange(i)], node_ids[i]) for i in range(1, 25)]
    routes = compute_layout([(40, 20)] * 25, edges, {}).routes
    for a, b in itertools.combinations(edges, 2):
        assert not build_edge_path(routes[a]).intersects_path(
            build_edge_path(routes[b]), filled=False
        )


def test_diagram_escapes_labels_in_every_format():
    nodes = ['"a\\N', "$x^$ <b>&lt;", "two\nlines", Node("or", junction=True), ""]
    figure = build_diagram(
        "g", "", nodes, [Edge(0, 3, dashed=True), Edge(3, 1, label='0.9"'), Edge(1, 2)]
    )
    assert render_figure(figure, ".dot").decode().splitlines()[2:] == [
        '  n0 [label="\\"a\\\\N"];',
        '  n1 [label="$x^$ <b>&amp;lt;"];',
        '  n2 [label="two\\nlines"];',
        '  n3 [label="or", shape=plain];',
        '  n4 [label=""];',
        "  n0 -> n3 [style=dashed, arrowhead=none];",
        '  n3 -> n1 [label="0.9\\""];',
        "  n1 -> n2;",
        "}",
    ]
    assert render_figure(figure, ".png").startswith(b"\x89PNG")
    assert render_figure(figure, ".pdf").startswith(b"%PDF")
    assert b"<b>" not in render_figure(figure, ".svg") and b"<svg" in render_figure(figure, ".svg")
