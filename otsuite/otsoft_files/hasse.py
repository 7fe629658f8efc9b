"""`Hasse.txt`: Graphviz source with numbered nodes and, as in OTSoft, no transitive reduction."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

import numpy as np

from learners.erc.fred import Argument
from learners.grammars.noisy import CERTAIN_RANKING_PROBABILITY, FIRM_RANKING_PROBABILITY
from otio.arrays import Floats

type _Edge = tuple[int, int, str]  # the higher column, the lower column and extra DOT attributes


def format_argument_graph(arguments: Iterable[Argument], names: Sequence[str]) -> Iterator[str]:
    """Draw a solid edge for each domination, and a dotted edge for each disjunct of an argument."""
    is_required: dict[tuple[int, int], bool] = {}
    for any_of, dominated in arguments:
        for pair in product(any_of, dominated):
            is_required[pair] = is_required.get(pair, False) or len(any_of) == 1
    edges = [
        (higher, lower, "" if required else ',style=dotted,label="or"')
        for (higher, lower), required in sorted(is_required.items())
    ]
    return _format_dot(names, edges)


def format_probability_graph(
    values: Floats, probabilities: Floats, names: Sequence[str]
) -> Iterator[str]:
    """Draw an edge for each pair of constraints that is adjacent, or whose order is uncertain.

    Args:
        values: The ranking values of a Stochastic OT grammar.
        probabilities: At `[i, j]`, the probability that constraint i outranks j; the edge label.
        names: The node labels.
    """
    order = np.argsort(-values, kind="stable").tolist()
    edges = []
    for (higher_rank, higher), (lower_rank, lower) in combinations(enumerate(order), 2):
        probability = float(probabilities[higher, lower])
        if probability < CERTAIN_RANKING_PROBABILITY or lower_rank == higher_rank + 1:
            style = ",style=dotted" if probability < FIRM_RANKING_PROBABILITY else ""
            edges.append((higher, lower, f"{style},label={round(probability, 3):g}"))
    return _format_dot(names, edges)


def _format_dot(names: Sequence[str], edges: Iterable[_Edge]) -> Iterator[str]:
    yield "digraph G {"
    for number, name in enumerate(names, 1):
        # Graphviz does not support cp1252, so non-ASCII characters become XML entities.
        single_line = " ".join(name.replace("&", "&amp;").split())
        label = json.dumps(single_line.encode("ascii", "xmlcharrefreplace").decode())
        yield f"   {number} [label={label},fontsize = 14]"
    for higher, lower, attributes in edges:
        yield f"   {higher + 1} -> {lower + 1} [fontsize=11{attributes}]"
    yield "}"
