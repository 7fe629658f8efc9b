"""The state and the update rules of Expectation Driven Learning (Jarosz 2015)."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from learners.erc.matrix import resolve_apriori_columns
from learners.evaluation.ranking_counts import OutcomeCounter
from learners.evaluation.sampled_rankings import sample_rankings
from learners.expectation.settings import EdlSettings
from learners.grammars.indexed import WordIndex
from learners.progress import report_progress
from otio import Tableaux
from otio.arrays import Bools, Floats, Ints
from otio.graphs import compute_transitive_closure

PSEUDOCOUNT = 0.0001
"""Added to each count of wins, so that a posterior is always defined."""
BIASED_PROBABILITY = 0.9
"""The initial probability of a favoured ranking, and of a new indexed constraint over others."""
_PROBABILITY_MARGIN = 1e-6  # learned probabilities stay this far from 0 and 1
_ERROR_SAMPLE_SIZE = 1000  # rankings sampled to estimate the error rates
_CHUNK_CELLS = 1 << 22  # the approximate size of the largest array for one chunk of pairs


class ErrorRates(NamedTuple):
    """Means over inputs: the probability of unattested outputs, and total variation distance."""

    unattested: float
    total_variation: float


class AttestedForms:
    """The training data: one datum per attested overt form, which any of its parses produces.

    Attributes:
        is_attested: For each candidate, whether it is a parse of a datum.
        counter: Counts wins, with one outcome per datum and one for the rest of each tableau.
        tableau_index: Each datum's tableau.
        outcome: Each datum's outcome index in `counter`.
        weights: Each datum's proportion of all tokens.
        observed: Each datum's proportion of the tokens of its tableau.
    """

    def __init__(self, tableaux: Tableaux) -> None:
        counts, row_count = tableaux.overt_counts, tableaux.n_candidates
        self.is_attested = counts[tableaux.outcome_index] > 0
        # Attested rows get the sentinel `row_count`, so that the minimum is an unattested row.
        unattested_rows = np.where(self.is_attested, row_count, np.arange(row_count))
        first_unattested = tableaux.reduce_by_tableau(unattested_rows, np.minimum)
        representative_rows = np.where(
            self.is_attested, tableaux.outcome_index, first_unattested[tableaux.tableau_index]
        )
        self.counter = OutcomeCounter(tableaux, representative_rows)
        rows = np.flatnonzero(counts)
        self.tableau_index = tableaux.tableau_index[rows]
        self.outcome = self.counter.outcome[rows]
        self.weights = counts[rows] / counts.sum()
        self.observed = counts[rows] / tableaux.totals[self.tableau_index]


class EdlState:
    """The grammar during learning. Every one of the tableaux must have an attested output.

    Attributes:
        matrix: `matrix[a, b]` is the probability of a >> b. The constraints of `tableaux` come
            first, followed by one indexed constraint per item of `indexed_words`.
        indexed_words: For each constraint that has an indexed version, a mask over the words.
        data: The training data, including the columns of the indexed constraints.
        samples: The number of rankings sampled for each order of a constraint pair.
        paired: Whether both orders of a pair use common random numbers.
    """

    def __init__(self, tableaux: Tableaux, settings: EdlSettings) -> None:
        self.tableaux, self.data = tableaux, AttestedForms(tableaux)
        self.samples, self.paired = settings.samples or 1, settings.indexes_by_likelihood
        self.rng = np.random.default_rng(settings.seed)
        self.matrix = _build_initial_matrix(tableaux, settings)
        self.indexed_words: dict[int, Bools] = {}

    @cached_property
    def words(self) -> WordIndex:
        """The grouping of tableaux into words."""
        return WordIndex(self.tableaux)

    def build_indexed_tableaux(self, indexed_words: Mapping[int, Bools]) -> Tableaux:
        """Build the tableaux with a column for each indexed constraint in `indexed_words`."""
        constraints = self.words.build_indexed_constraints(indexed_words.items())
        return self.words.add_indexed_columns(constraints)

    def set_indexed_words(self, column: int, word_mask: Bools) -> None:
        """Create or change the indexed version of a constraint; an all-False mask deletes it."""
        if column not in self.indexed_words:
            self.matrix = np.pad(self.matrix, (0, 1), constant_values=0.5)
            self.matrix[-1, :-1] = BIASED_PROBABILITY
            self.matrix[:-1, -1] = 1 - BIASED_PROBABILITY
        elif np.array_equal(word_mask, self.indexed_words[column]):
            return
        self.indexed_words[column] = word_mask
        if not word_mask.any():
            index = self.tableaux.n_constraints + list(self.indexed_words).index(column)
            self.matrix = np.delete(np.delete(self.matrix, index, axis=0), index, axis=1)
            del self.indexed_words[column]
        self.data = AttestedForms(self.build_indexed_tableaux(self.indexed_words))

    def find_free_pairs(self) -> Ints:
        """Find the pairs (a, b), with a < b, that no a priori ranking fixes."""
        return np.argwhere(np.triu((self.matrix > 0) & (self.matrix < 1), 1))

    def iter_conditional_wins(
        self, tableau: int | None = None, *, samples: int | None = None, paired: bool = False
    ) -> Iterator[tuple[Ints, Floats]]:
        """Sample rankings conditional on each order of each free pair (the E-step).

        Args:
            tableau: The only tableau to evaluate, or None for all.
            samples: The rankings per order of a pair, if not as in the settings.
            paired: Use common random numbers for both orders, whatever the settings.

        Yields:
            A chunk of pairs (a, b), and win counts of shape (outcomes, pairs, 2). The last axis
            is the condition: a >> b, then b >> a.
        """
        all_pairs, counter = self.find_free_pairs(), self.data.counter
        samples, paired = samples or self.samples, paired or self.paired
        cells_per_pair = 2 * max(counter.outcome_count, samples * len(self.matrix))
        chunk_size = 1 + _CHUNK_CELLS // cells_per_pair
        for start in range(0, len(all_pairs), chunk_size):
            if start:
                report_progress("Ranking pairs of constraints", start, len(all_pairs))
            pairs = all_pairs[start : start + chunk_size]
            conditions = np.hstack([pairs, pairs[:, ::-1]]).reshape(-1, 2)
            # The two conditions of a pair alternate, as paired sampling requires.
            condition_indices = np.tile(np.arange(len(conditions)).reshape(-1, 2), samples).ravel()
            rankings = sample_rankings(
                self.matrix, len(condition_indices), self.rng, conditions[condition_indices], paired
            )
            wins = counter.count_wins(rankings, condition_indices, tableau)
            yield pairs, wins.reshape(-1, len(pairs), 2)

    def compute_posterior(self, pairs: Ints, wins: Floats) -> Floats:
        """Compute P(a >> b | datum) by Bayes' rule, from wins under the two conditions."""
        prior = self.matrix[*pairs.T]
        joint_above, joint_below = wins[..., 0] * prior, wins[..., 1] * (1 - prior)
        return np.asarray(joint_above / (joint_above + joint_below))

    def set_probabilities(self, updates: list[tuple[Ints, Floats]]) -> None:
        """Apply chunks of (pairs, probabilities), which were all computed from the old matrix."""
        for pairs, probabilities in updates:
            a, b = pairs.T
            self.matrix[a, b] = np.clip(probabilities, _PROBABILITY_MARGIN, 1 - _PROBABILITY_MARGIN)
            self.matrix[b, a] = 1 - self.matrix[a, b]

    def apply_batch_update(self) -> None:
        """Set each probability to the frequency-weighted mean of its posteriors (the M-step)."""
        data, updates = self.data, []
        weights = np.bincount(data.outcome, data.weights, minlength=data.counter.outcome_count)
        for pairs, wins in self.iter_conditional_wins():
            posteriors = self.compute_posterior(pairs, wins + PSEUDOCOUNT)
            updates.append((pairs, (weights[:, None] * posteriors).sum(axis=0)))
        self.set_probabilities(updates)

    def apply_online_update(self, rate: float) -> None:
        """Sample one datum by frequency, and move each probability towards its posterior."""
        data, updates = self.data, []
        datum = self.rng.choice(len(data.weights), p=data.weights)
        for pairs, wins in self.iter_conditional_wins(int(data.tableau_index[datum])):
            posterior = self.compute_posterior(pairs, wins[data.outcome[datum]] + PSEUDOCOUNT)
            updates.append((pairs, (1 - rate) * self.matrix[*pairs.T] + rate * posterior))
        self.set_probabilities(updates)

    def predict_data(self, ranking_count: int) -> Floats:
        """Estimate the probability of each datum from `ranking_count` rankings."""
        rankings = sample_rankings(self.matrix, ranking_count, self.rng)
        return self.data.counter.compute_outcome_shares(rankings)[self.data.outcome]

    def compute_error_rates(self, predicted: Floats | None = None) -> ErrorRates:
        """Compare the data with `predicted`, or else with a new sample from the grammar."""
        if predicted is None:
            predicted = self.predict_data(_ERROR_SAMPLE_SIZE)
        # For each input, the total variation distance is 1 - sum(min(predicted, observed)).
        overlap, input_count = np.minimum(predicted, self.data.observed), self.tableaux.n_inputs
        return ErrorRates(
            unattested=max(0.0, 1 - float(predicted.sum()) / input_count),
            total_variation=max(0.0, 1 - float(overlap.sum()) / input_count),
        )


def _build_initial_matrix(tableaux: Tableaux, settings: EdlSettings) -> Floats:
    """Start at 0.5 or the requested bias, and at 1 or 0 where a priori rankings entail an order."""
    names = tableaux.constraints
    ranking_values = np.zeros(len(names))
    if settings.bias:
        ranking_values -= tableaux.faithfulness
    elif isinstance(settings.initial, Mapping):
        ranking_values += [settings.initial.get(name, 0) for name in names]
    matrix = 0.5 + (BIASED_PROBABILITY - 0.5) * np.sign(ranking_values[:, None] - ranking_values)
    dominates = np.zeros(matrix.shape, dtype=bool)
    for higher, lower in resolve_apriori_columns(settings.apriori, names):
        dominates[higher, lower] = True
    dominates = compute_transitive_closure(dominates)
    matrix[dominates], matrix[dominates.T] = 1, 0
    return np.asarray(matrix)
