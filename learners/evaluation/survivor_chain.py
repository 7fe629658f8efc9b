"""Stochastic OT probabilities and their gradient, by numerical integration on a `SurvivorGraph`.

A threshold descends the ranking scale, and each constraint applies when the threshold passes its
selection point. The survivor set is then a continuous-time Markov chain: all constraints that are
active in a state lie below the threshold, and each applies with the reversed hazard rate pdf / cdf
of its selection point. The Kolmogorov forward equation gives the probabilities, with one
cumulative integral per state, and the backward equation gives the gradient (Norris 1997, Markov
Chains, chapter 2).

The grid descends too. Each state is integrated on a window at its highest active constraint, so
the cost does not depend on how far apart the ranking values are.
"""

import math
from typing import NamedTuple

import numpy as np

from learners.evaluation.noise import compute_normal_cdf
from learners.evaluation.survivor_graph import SurvivorGraph
from learners.numerics.jit import compile_kernel
from otio.arrays import Floats, Ints

_UPPER_RADIUS = 6  # standard deviations of a window above its highest constraint
_MAX_Z_SCORE = 36  # the normal distribution underflows soon after this
_MIN_DIVISOR = 1e-290
_MIN_PROBABILITY = 1e-200  # a less probable candidate does not contribute to the gradient


class Resolution(NamedTuple):
    """The accuracy of the integration.

    Attributes:
        points_per_sd: The grid points per standard deviation of the noise.
        lower_radius: The standard deviations of a window below its highest constraint.
            Probabilities below about exp(-lower_radius² / 2) are truncated.
        min_mass: A state with less probability than this is not expanded.
    """

    points_per_sd: int
    lower_radius: int
    min_mass: float = 0.0


class HazardTables(NamedTuple):
    """Functions of each constraint's selection point, on the grid around its own window.

    Attributes:
        tops: The grid index at which each constraint's window starts.
        max_lag: The index of that start in each table. A constraint whose window starts more than
            this many points below the window of a state is ignored in that state.
        cdf: The distribution function.
        hazard: The reversed hazard rate, times the grid step.
        hazard_slope: The derivative of `hazard` with respect to the ranking value.
        log_cdf_slope: The same derivative of the logarithm of `cdf`.
        min_mass: As in `Resolution`.
    """

    tops: Ints
    max_lag: int
    cdf: Floats
    hazard: Floats
    hazard_slope: Floats
    log_cdf_slope: Floats
    min_mass: float


def tabulate_hazards(values: Floats, noise: Floats, resolution: Resolution) -> HazardTables:
    """Tabulate the normal selection points with means `values` and standard deviations `noise`."""
    step = noise.min() / resolution.points_per_sd
    width = math.ceil((_UPPER_RADIUS + resolution.lower_radius) * noise.max() / step)
    max_lag = math.ceil(2 * resolution.lower_radius * noise.max() / step)
    # Shortening gaps that no window spans keeps the grid indices small for any values.
    upper_ends = values + _UPPER_RADIUS * noise
    order = np.argsort(-upper_ends)
    gaps = np.minimum(-np.diff(upper_ends[order]) / step, 2 * (max_lag + width))
    depths = np.empty(len(values))
    depths[order] = np.concatenate([[0], gaps.cumsum()])
    tops = depths.astype(np.int64)
    offsets = (depths - tops)[:, None] - np.arange(-max_lag, width)
    z = (_UPPER_RADIUS + offsets * step / noise[:, None]).clip(-_MAX_Z_SCORE, 2 * _MAX_Z_SCORE)
    cdf = np.ones(z.shape)
    cdf[z < 9] = compute_normal_cdf(z[z < 9])
    mills_ratio = np.exp(-z * z / 2) / math.sqrt(2 * math.pi) / cdf
    hazard = mills_ratio * step / noise[:, None]
    hazard[z > _MAX_Z_SCORE] = 0  # subnormal numbers are slow
    slope = hazard * (z + mills_ratio) / noise[:, None]
    return HazardTables(tops, max_lag, cdf, hazard, slope, -hazard / step, resolution.min_mass)


class Observations(NamedTuple):
    """The counts whose log likelihood is differentiated. All indices are rows of the violations.

    Attributes:
        offsets: Each row's range in `outcomes` and `shares`.
        outcomes: The observed outcomes to which a row contributes.
        shares: The fraction of the row's probability that goes to each of these.
        counts: The count of each outcome.
    """

    offsets: Ints
    outcomes: Ints
    shares: Floats
    counts: Floats


_NO_OBSERVATIONS = Observations(
    np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(0)
)


def solve_chain(
    graph: SurvivorGraph,
    tables: HazardTables,
    out: Floats,
    observations: Observations = _NO_OBSERVATIONS,
) -> Floats:
    """Write each contender's probability to `out[row]`.

    Returns:
        The gradient of the log likelihood of `observations` with respect to the ranking values.
    """
    width = tables.cdf.shape[1] - tables.max_lag
    max_states = int(np.diff(graph.state_offsets).max())
    flows, products = np.empty((max_states, 2 * width)), np.empty((max_states, width))
    rewards = np.empty((max_states if observations.counts.size else 0, 2 * width))
    scratch = np.empty(width), np.empty(max_states, np.int64), np.zeros(len(observations.counts))
    terms = np.zeros(tables.cdf.shape)
    _solve_sets(graph, tables, observations, flows, products, rewards, *scratch, out, terms)
    return np.asarray(terms.sum(axis=1))


@compile_kernel
def _solve_sets(
    graph: SurvivorGraph,
    tables: HazardTables,
    observations: Observations,
    flows: Floats,
    products: Floats,
    rewards: Floats,
    density: Floats,
    state_tops: Ints,
    outcome_probabilities: Floats,
    out: Floats,
    gradient_terms: Floats,
) -> None:
    """Run the forward pass on each set and, unless `rewards` is empty, the backward pass.

    A row of `flows` or `rewards` has two halves: the grid above the state's window, and the window.
    `flows` holds the density of entering the state. Once the state is expanded, the window's
    density moves to the first half, and the second holds the probability of being in the state.
    `products` is the probability that all its active constraints lie below the threshold.
    `rewards` is the derivative of the log likelihood with respect to the density: the backward pass
    is the exact adjoint of the forward pass. Cumulative integrals
    use the trapezoid rule with the Euler-Maclaurin end correction. Unsigned indices let the inner
    loops compile to SIMD instructions.
    """
    tops, max_lag, cdf, hazard, hazard_slope, log_cdf_slope, min_mass = tables
    width = len(density)
    points, window = np.uint64(width), np.uint64(width)
    for set_index in range(len(graph.row_offsets) - 1):
        first_row, base = graph.row_offsets[set_index], graph.state_offsets[set_index]
        size = graph.row_offsets[set_index + 1] - first_row
        state_count = graph.state_offsets[set_index + 1] - base
        for state in range(state_count):
            top = 1 << 60
            for column in range(len(tops)):
                if graph.children[base + state, column] >= 0 and tops[column] < top:
                    top = tops[column]
            state_tops[state] = top
            for point in range(points + points):
                flows[state, point] = 0.0
        flows[size, 0] = 1.0

        total = 0.0
        for position in range(state_count):
            state = graph.order[base + position]
            top, cumulative, mass = state_tops[state], 0.0, 0.0
            for point in range(points):
                cumulative += flows[state, point]
                mass += flows[state, window + point]
                products[state, point] = 1.0
            if state < size:
                out[graph.rows[first_row + state]] = cumulative
                total += cumulative
                continue
            if cumulative + mass <= min_mass:
                products[state, 0] = -1.0  # marks the state as not expanded
                continue
            for column in range(len(tops)):
                if graph.children[base + state, column] >= 0 and tops[column] - top <= max_lag:
                    start = np.uint64(max_lag - tops[column] + top)
                    for point in range(points):
                        products[state, point] *= cdf[column, start + point]
            for point in range(points):
                if products[state, point] < _MIN_DIVISOR:
                    products[state, point] = _MIN_DIVISOR
                flows[state, point] = flows[state, window + point]
                density[point] = flows[state, point] / products[state, point]
            for index in range(width):
                previous = density[index - (index > 0)]
                following = density[index + (index < width - 1)]
                integral = cumulative + density[index] / 2 - (following - previous) / 24
                flows[state, width + index] = integral * products[state, index] * (integral > 0)
                cumulative += density[index]
            for point in range(points):
                density[point] = flows[state, window + point]
            for column in range(len(tops)):
                child = graph.children[base + state, column]
                if child >= 0 and tops[column] - top <= max_lag:
                    start = np.uint64(max_lag - tops[column] + top)
                    lag = state_tops[child] - top
                    target = np.uint64(width - lag if lag < width else 0)
                    for point in range(points):
                        flows[child, target + point] += (
                            density[point] * hazard[column, start + point]
                        )
        for index in range(first_row, first_row + size):
            out[graph.rows[index]] /= total
        if not len(rewards):
            continue

        offsets, outcomes, shares, counts = observations
        token_count = 0.0
        for index in range(first_row, first_row + size):
            row = graph.rows[index]
            for entry in range(offsets[row], offsets[row + 1]):
                if out[row] > _MIN_PROBABILITY:
                    is_first_parse = outcome_probabilities[outcomes[entry]] == 0
                    token_count += is_first_parse * counts[outcomes[entry]]
                    outcome_probabilities[outcomes[entry]] += shares[entry] * out[row]
        for position in range(state_count):
            state = graph.order[base + state_count - 1 - position]
            top, reward = state_tops[state], -token_count
            if state < size:
                row = graph.rows[first_row + state]
                for entry in range(offsets[row], offsets[row + 1]):
                    probability = outcome_probabilities[outcomes[entry]]
                    if probability > 0:
                        reward += shares[entry] * counts[outcomes[entry]] / probability
            if state < size or products[state, 0] < 0:
                reward /= total
                for point in range(points + points):
                    rewards[state, point] = reward
                continue
            for point in range(points):
                density[point] = 0.0
            for column in range(len(tops)):
                child = graph.children[base + state, column]
                if child >= 0 and tops[column] - top <= max_lag:
                    start = np.uint64(max_lag - tops[column] + top)
                    lag = state_tops[child] - top
                    source = np.uint64(width - lag if lag < width else 0)
                    for point in range(points):
                        child_reward = rewards[child, source + point]
                        density[point] += hazard[column, start + point] * child_reward
                        gradient_terms[column, start + point] += (
                            hazard_slope[column, start + point]
                            * flows[state, window + point]
                            * child_reward
                        )
            for point in range(points):
                rewards[state, point] = density[point] * flows[state, window + point]
                density[point] *= products[state, point]
            cumulative = 0.0
            for step in range(width):
                index = width - 1 - step
                previous, following = density[index + (step > 0)], density[index - (index > 0)]
                integral = cumulative + density[index] / 2 - (following - previous) / 24
                rewards[state, width + index] = integral / products[state, index]
                cumulative += density[index]
            for point in range(points):  # the derivative with respect to log(products)
                inflow = flows[state, point] * rewards[state, window + point]
                density[point] = rewards[state, point] - inflow
                rewards[state, point] = cumulative
            for column in range(len(tops)):
                if graph.children[base + state, column] >= 0 and tops[column] - top <= max_lag:
                    start = np.uint64(max_lag - tops[column] + top)
                    for point in range(points):
                        gradient_terms[column, start + point] += (
                            log_cdf_slope[column, start + point] * density[point]
                        )
