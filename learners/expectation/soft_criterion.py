"""Indexing by soft inconsistency: a word is exceptional if it prefers the opposite ranking.

Nazarov, Learning Both Variability and Exceptionality in Probabilistic OT Grammars (abstract).
Details that the abstract does not specify are marked "implementation choice".
"""

import numpy as np

from learners.expectation.training import PSEUDOCOUNT, EdlState
from otio.arrays import Bools

MIN_LEXICON_PROBABILITY = 0.6
"""A ranking is the lexicon's preference if all words together give it this probability."""
MAX_EXCEPTION_PROBABILITY = 0.4
"""A word is inconsistent with that ranking if it alone gives it at most this probability."""


def apply_soft_update(state: EdlState) -> None:
    """Update from the pooled wins of all words, then index the most inconsistent pair's exceptions.

    Implementation choices: any attested output counts as a win, however rare; a word's
    probability excludes the prior; a pair's inconsistency is the sum over its exceptions.
    """
    data, constraint_count = state.data, state.tableaux.n_constraints
    word_by_datum = state.words.word_by_tableau[data.tableau_index]
    is_eligible = _find_eligible_words(state)
    updates = []
    max_inconsistency, best = 0.0, None
    for pairs, wins in state.iter_conditional_wins():
        for index in range(len(pairs)):
            pair, datum_wins = pairs[index : index + 1], wins[data.outcome, index]
            sums = [np.bincount(word_by_datum, condition_wins) for condition_wins in datum_wins.T]
            word_wins = np.column_stack(sums) + PSEUDOCOUNT
            posterior = state.compute_posterior(pair, word_wins.sum(axis=0))
            updates.append((pair, posterior))

            lexicon_probability = max(posterior[0], 1 - posterior[0])
            if lexicon_probability < MIN_LEXICON_PROBABILITY or pair.max() >= constraint_count:
                continue
            # An exception needs the constraint that the lexicon ranks lower to dominate.
            preferred_order = 1 if posterior[0] < 0.5 else 0
            dominated = int(pair[0, 1 - preferred_order])
            word_probabilities = word_wins[:, preferred_order] / word_wins.sum(axis=1)
            exceptions = (word_probabilities <= MAX_EXCEPTION_PROBABILITY) & is_eligible[
                :, dominated
            ]
            inconsistency = float((lexicon_probability - word_probabilities[exceptions]).sum())
            if inconsistency > max_inconsistency:
                max_inconsistency, best = inconsistency, (dominated, exceptions)
    state.set_probabilities(updates)
    if best is not None:
        column, exceptions = best
        state.set_indexed_words(column, exceptions | state.indexed_words.get(column, False))


def _find_eligible_words(state: EdlState) -> Bools:
    """Return a mask of shape (words, constraints): the word may be indexed to the constraint.

    Implementation choice: the constraint must prefer an attested output of the word to an
    unattested one, and the word must not be indexed to it yet.
    """
    tableaux, is_attested = state.tableaux, state.data.is_attested[:, None]
    attested_violations = np.where(is_attested, tableaux.violations, np.inf)
    unattested_violations = np.where(is_attested, -np.inf, tableaux.violations)
    min_attested = tableaux.reduce_by_tableau(attested_violations, np.minimum)
    max_unattested = tableaux.reduce_by_tableau(unattested_violations, np.maximum)
    prefers_attested = min_attested < max_unattested
    is_eligible = np.column_stack(
        [state.words.reduce_any_by_word(column) for column in prefers_attested.T]
    )
    for column, word_mask in state.indexed_words.items():
        is_eligible[word_mask, column] = False
    return is_eligible
