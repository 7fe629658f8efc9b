"""Per-word log likelihoods and deviations, for deciding which words are exceptions."""

from functools import cached_property

import numpy as np

from learners.grammars.indexed import WordIndex
from learners.preprocessing import scale_to_tokens
from learners.token_counts import has_integer_counts
from otio import Tableaux
from otio.arrays import Bools, Floats, Ints, find_first_occurrences

MIN_DEVIATION = 0.2
"""A word is deviant if one of its tableaux is at this total variation distance from prediction."""
GRAMMAR_PSEUDO_WORD_COUNT = 5
"""The weight of the grammar's prediction in `shrink_towards_peers`, as a number of words."""
_LAPSE_RATE = 0.01  # the probability of a uniformly random output, for robustness to outliers
_MIXTURE_WEIGHTS = (0.25, 0.5, 0.75, 0.9, 0.99)


def resolve_token_counts(tableaux: Tableaux, tokens: int | None) -> Floats | None:
    """Return each overt form's token count, on its first parse, or None if that is unknown.

    `tokens` is the number of observations per input. Without it, the frequencies must be integers,
    and some word must have more than 2, since smaller totals merely mark the winners.
    """
    if tokens:
        return scale_to_tokens(tableaux, tokens).overt_counts
    counts = tableaux.overt_counts
    has_repeated_tokens = WordIndex(tableaux).sum_by_word(counts).max() > 2
    return counts if has_integer_counts(counts) and has_repeated_tokens else None


class WordLikelihood:
    """Scores predictions against each word's tokens.

    `counts` and all predictions have one element per candidate: an overt form's value is on its
    first parse, and its other parses have 0.
    """

    def __init__(self, words: WordIndex, counts: Floats) -> None:
        tableaux = self.tableaux = words.tableaux
        self.words, self.counts = words, counts
        self.is_first_parse = tableaux.outcome_index == np.arange(tableaux.n_candidates)
        self.observed = tableaux.sum_by_outcome(tableaux.observed)
        form_counts = tableaux.reduce_by_tableau(self.is_first_parse.astype(np.float64))
        self._lapse_probabilities = _LAPSE_RATE / form_counts[tableaux.tableau_index]

    def compute_log_likelihoods(self, predicted: Floats) -> Floats:
        """Compute each word's log likelihood, with a small lapse rate."""
        probabilities = (1 - _LAPSE_RATE) * predicted + self._lapse_probabilities
        return self.words.sum_by_word(self.counts * np.log(probabilities))

    def maximize_over_mixtures(self, first: Floats, second: Floats) -> Floats:
        """Compute each word's highest log likelihood on a grid of mixtures of two predictions."""
        log_likelihoods = [
            self.compute_log_likelihoods(weight * second + (1 - weight) * first)
            for weight in _MIXTURE_WEIGHTS
        ]
        return np.asarray(np.max(log_likelihoods, axis=0))

    def find_deviant_words(self, predicted: Floats) -> Bools:
        """Find the words whose observed proportions are at least `MIN_DEVIATION` from these."""
        distances = self.tableaux.reduce_by_tableau(np.abs(self.observed - predicted)) / 2
        return self.words.reduce_any_by_word(distances >= MIN_DEVIATION - 1e-9)

    def shrink_towards_peers(self, predicted: Floats, is_regular: Bools) -> Floats:
        """Average `predicted` with the proportions of other regular words with the same tableau."""
        is_counted = self.is_first_parse & is_regular[self.words.word_by_candidate]
        peer_sums = self._sum_over_peers(is_counted * self.observed)
        peer_counts = self._sum_over_peers(is_counted.astype(np.float64))
        weighted_sums = peer_sums + GRAMMAR_PSEUDO_WORD_COUNT * predicted
        return np.asarray(
            self.is_first_parse * weighted_sums / (peer_counts + GRAMMAR_PSEUDO_WORD_COUNT)
        )

    def _sum_over_peers(self, values: Floats) -> Floats:
        """For each overt form, sum `values` over the equivalent forms of all other words."""
        classes, word_classes = self._form_classes, self._form_classes_by_word
        totals = np.bincount(classes, values)[classes]
        return np.asarray(totals - np.bincount(word_classes, values)[word_classes])

    @cached_property
    def _form_classes(self) -> Ints:
        """Each overt form's equivalence class: no ranking can treat its members differently.

        Equivalent forms have the same violation profiles and the same competitors, in any order,
        after shared violations are cancelled.
        """
        tableaux = self.tableaux
        minima = tableaux.reduce_by_tableau(tableaux.compact_violations, np.minimum)
        uncancelled = tableaux.compact_violations - minima[tableaux.tableau_index]
        profiles = np.unique(uncancelled, axis=0, return_inverse=True)[1].tolist()
        parse_profiles: list[list[int]] = [[] for _ in profiles]
        for first_parse, profile in zip(tableaux.outcome_index.tolist(), profiles, strict=True):
            parse_profiles[first_parse].append(profile)
        form_keys = [frozenset(profile_list) for profile_list in parse_profiles]
        tableau_keys = [
            frozenset(form_keys[tableaux.get_row_slice(index)])
            for index in range(tableaux.n_inputs)
        ]
        return find_first_occurrences(
            (tableau_keys[index], form_key)
            for index, form_key in zip(tableaux.tableau_index.tolist(), form_keys, strict=True)
        )

    @cached_property
    def _form_classes_by_word(self) -> Ints:
        """The same classes, subdivided by word."""
        keys = self._form_classes * len(self.words) + self.words.word_by_candidate
        return np.asarray(np.unique(keys, return_inverse=True)[1])
