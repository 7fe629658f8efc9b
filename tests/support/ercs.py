"""Brute-force oracles and data generators for tests of ERCs.

An ERC row is a list with an entry per constraint: 1 for W, -1 for L and 0 for e.
"""

import itertools
import random
from functools import cache
from typing import NamedTuple

import numpy as np

from otio import Tableaux
from otio.documents import to_text
from otsuite.reports.result import build_result_document
from support.factories import make_tableaux


def satisfies_rows(order, rows):
    """Test whether, in each ERC row, the first nonzero entry in the column `order` is no L."""
    return all(next((row[c] for c in order if row[c]), 0) >= 0 for row in rows)


def find_consistent_orders(rows, constraint_count):
    """Find the total rankings that satisfy the ERC `rows`, by enumerating all of them."""
    orders = itertools.permutations(range(constraint_count))
    return {order for order in orders if satisfies_rows(order, rows)}


def is_minimal_conflict(rows, constraint_count):
    """Test whether `rows` are inconsistent, and consistent without any one of them."""
    return not find_consistent_orders(rows, constraint_count) and all(
        find_consistent_orders(subset, constraint_count)
        for subset in itertools.combinations(rows, len(rows) - 1)
    )


def make_erc_row(upper, lower, names):
    """Make the ERC row that is W on the names in `upper`, and L on those in `lower`."""
    return [(name in upper) - (name in lower) for name in names]


def list_erc_rows(ercs, apriori):
    """List the ERC rows of `ercs`, then those of the `apriori` (higher, lower) name pairs."""
    names = ercs.tableaux.constraints
    apriori_rows = [make_erc_row([higher], [lower], names) for higher, lower in apriori]
    return ercs.preferences.tolist() + apriori_rows


class RankingProblem(NamedTuple):
    tableaux: Tableaux
    apriori: list[tuple[str, str]]
    consistent_orders: set[tuple[int, ...]]


def _generate_problem(seed):
    """Generate dense or sparse data that mostly follow one ranking, often with a priori ones."""
    rng = random.Random(seed)
    constraint_count = rng.randint(2, 6)
    columns = range(constraint_count)
    names = [f"C{column}" for column in columns]
    true_order = rng.sample(columns, constraint_count)
    violation_counts = [0] * rng.randint(1, 4) + [1, 1, 2]
    is_noisy = rng.random() < 0.4
    inputs = []
    for index in range(rng.randint(1, 6)):
        rows = [rng.choices(violation_counts, k=constraint_count) for _ in range(rng.randint(2, 4))]
        winner = min(rows, key=lambda row: [row[c] for c in true_order])
        if is_noisy and rng.random() < 0.3:
            winner = rng.choice(rows)
        inputs.append((f"i{index}", [(f"o{j}", row is winner, *row) for j, row in enumerate(rows)]))
    order = rng.sample(columns, constraint_count) if rng.random() < 0.3 else true_order
    rank_pairs = [sorted(rng.sample(columns, 2)) for _ in range(rng.choice([0, 0, 1, 3]))]
    apriori = [(names[order[higher]], names[order[lower]]) for higher, lower in rank_pairs]
    tableaux = make_tableaux(names, *inputs)
    orders = find_consistent_orders(list_erc_rows(tableaux.ercs(), apriori), constraint_count)
    return RankingProblem(tableaux, apriori, orders)


@cache
def generate_problems():
    """Generate 300 seeded problems, of which a substantial share is inconsistent."""
    problems = [_generate_problem(seed) for seed in range(300)]
    assert 50 < sum(not problem.consistent_orders for problem in problems) < 150
    return problems


def generate_consistent_problems():
    return [problem for problem in generate_problems() if problem.consistent_orders]


def make_tableaux_from_differences(differences, names=None):
    """Make a two-candidate tableau per row of loser-minus-winner violation `differences`."""
    differences = np.array(differences)
    inputs = [
        (f"i{index}", [("w", 1, *(-row).clip(0)), ("l", 0, *row.clip(0))])
        for index, row in enumerate(differences)
    ]
    return make_tableaux(names or [f"C{c}" for c in range(differences.shape[1])], *inputs)


def make_tableaux_from_arguments(constraint_count, arguments):
    """Make a pair per (upper, lower) argument of column indices. The last column is named Max."""
    differences = np.zeros((len(arguments), constraint_count), dtype=int)
    for row, (upper, lower) in zip(differences, arguments, strict=True):
        row[list(upper)], row[list(lower)] = 1, -1
    names = [f"C{column}" for column in range(constraint_count - 1)] + ["Max"]
    return make_tableaux_from_differences(differences, names)


def make_chain_differences(constraint_count, factor=2):
    """Make rows under which each constraint must outweigh `factor` violations of the next."""
    identity = np.eye(constraint_count, dtype=int)
    return identity[:-1] - factor * identity[1:]


def render_report(result):
    return to_text(build_result_document(result))


def render_unwrapped_report(result):
    """Render the text report with each run of whitespace collapsed to one space."""
    return " ".join(render_report(result).split())
