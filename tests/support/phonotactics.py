"""Small random phonotactic typologies, and their languages by brute force."""

import itertools
import random

from support.brute_force import find_optima
from support.factories import make_tableaux


def generate_typology(seed, constraint_count=5):
    """Generate tableaux whose first candidates are faithful. Max0 is often positional to Max1."""
    rng = random.Random(seed)
    faithfulness_count = rng.randint(2, constraint_count - 1)
    names = [
        f"Max{column}" if column < faithfulness_count else f"*M{column}"
        for column in range(constraint_count)
    ]
    has_positional_pair = rng.random() < 0.7
    inputs = []
    for index in range(rng.randint(2, 7)):
        rows = [[rng.choice([0, 0, 1, 1, 2]) for _ in names] for _ in range(rng.randint(1, 4))]
        rows[0][:faithfulness_count] = [0] * faithfulness_count
        if has_positional_pair:
            for row in rows:
                row[0] = min(row[:2])
        label = f"f{index}"
        inputs.append((label, [(label + "'" * primes, 0, *row) for primes, row in enumerate(rows)]))
    return make_tableaux(names, *inputs)


def sample_forms(tableaux, seed):
    """Choose one or two inputs as training data."""
    rng = random.Random(seed)
    return rng.sample(tableaux.inputs, rng.randint(1, 2))


def compute_language(tableaux, order):
    """Return the inputs whose first candidate is optimal under the total order `order`."""
    is_licit = find_optima(tableaux, order)[tableaux.offsets[:-1]]
    return frozenset(itertools.compress(tableaux.inputs, is_licit))


def map_orders_to_languages(tableaux, apriori=()):
    """Return the language of each total order that respects the column pairs in `apriori`."""
    return {
        order: compute_language(tableaux, order)
        for order in itertools.permutations(range(tableaux.n_constraints))
        if all(order.index(higher) < order.index(lower) for higher, lower in apriori)
    }


def convert_pairs_to_names(tableaux, column_pairs):
    names = tableaux.constraints
    return [(names[higher], names[lower]) for higher, lower in column_pairs]


def join_notes(result):
    return " ".join(note.message for note in result.notes)
