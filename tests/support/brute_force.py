"""Naive reference implementations of OT evaluation, for use as test oracles."""

import itertools

import numpy as np


def find_optima(tableaux, order):
    """Return a mask of the optimal candidates under `order`, a total ranking of column indices."""
    rows = [tuple(row) for row in tableaux.violations[:, list(order)].tolist()]
    is_optimal = []
    for start, end in itertools.pairwise(tableaux.offsets):
        minimum = min(rows[start:end])
        is_optimal += [row == minimum for row in rows[start:end]]
    return np.array(is_optimal)


def iter_total_orders(strata):
    """Yield every total ranking that refines `strata`."""
    for ordered_strata in itertools.product(*map(itertools.permutations, strata)):
        yield [column for stratum in ordered_strata for column in stratum]
