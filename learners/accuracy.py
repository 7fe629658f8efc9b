"""Classifying the attested inputs of a prediction as correct, wrong, tied or undecided."""

from typing import NamedTuple

import numpy as np

from otio import Tableaux
from otio.arrays import Bools, Floats, Ints
from otio.tableaux import have_same_violations

NEAR_TIE_STANDARD_ERRORS = 3
"""Sampled probabilities that differ by at most this many standard errors are not ordered."""

_ROUNDING_TOLERANCE = 1e-9


class InputClassification(NamedTuple):
    """Indices of attested tableaux. `tied` and `undecided` are disjoint subsets of `wrong`.

    Attributes:
        wrong: The mispredicted inputs.
        tied: The only error is an unattested candidate with the winner's violations.
        undecided: A categorical grammar generates the winner, but also a loser with other
            violations.
        near_ties: Not `wrong`, but sampling error leaves the likeliest output unknown.
    """

    wrong: Ints
    tied: Ints
    undecided: Ints
    near_ties: Ints


def classify_inputs(
    tableaux: Tableaux, probabilities: Floats, sample_size: int | None, categorical: bool
) -> InputClassification:
    """Compare each attested input's winner (its most frequent output) with its rivals.

    An input is wrong if a less frequent output is at least as probable as the winner, unless that
    output is attested and has the winner's violations.

    Args:
        tableaux: The data.
        probabilities: One per candidate.
        sample_size: The Monte Carlo sample size of `probabilities`, or None if they are exact.
        categorical: Whether any unattested output with positive probability is an error too.
    """
    tableau_index = tableaux.tableau_index
    predicted, counts = tableaux.sum_by_outcome(probabilities), tableaux.overt_counts
    most_frequent = counts == tableaux.reduce_by_tableau(counts, np.maximum)[tableau_index]
    winner_probabilities = tableaux.reduce_by_tableau(predicted * most_frequent, np.maximum)

    # From here on, each array has one element per rival: a less frequent output that is predicted.
    rivals = np.flatnonzero(~most_frequent & (predicted > 0))
    rival_inputs = tableau_index[rivals]
    winner_rows = np.flatnonzero(most_frequent & (predicted == winner_probabilities[tableau_index]))
    winners = winner_rows[np.searchsorted(tableau_index[winner_rows], rival_inputs)]
    margin = predicted[winners] - predicted[rivals]
    tolerance = np.full(len(rivals), _ROUNDING_TOLERANCE)
    if sample_size:  # the variance of a difference of two multinomial proportions
        variance = (predicted[winners] + predicted[rivals] - margin**2).clip(min=0) / sample_size
        tolerance += NEAR_TIE_STANDARD_ERRORS * np.sqrt(variance)
    is_close = np.abs(margin) <= tolerance

    has_winner_violations = np.zeros(len(rivals), dtype=bool)
    has_winner_violations[is_close] = have_same_violations(
        tableaux, rivals[is_close], winners[is_close]
    )
    unattested = counts[rivals] == 0
    if has_winner_violations.any() or (categorical and unattested.any()):
        # A row that repeats an attested row is the same output, not a loser.
        first_duplicates = tableaux.first_duplicate_index
        unattested = np.bincount(first_duplicates, counts)[first_duplicates[rivals]] == 0
    is_near_tie = is_close & ~has_winner_violations
    is_error = margin < -tolerance
    if categorical:
        is_error |= unattested & ~has_winner_violations
    if not sample_size:  # exactly equal probabilities do not select the winner
        is_error |= is_near_tie

    def reduce_any_by_input(rival_mask: Bools) -> Bools:
        return np.bincount(rival_inputs[rival_mask], minlength=tableaux.n_inputs) > 0

    has_error, has_tie = (
        reduce_any_by_input(is_error),
        reduce_any_by_input(has_winner_violations & unattested),
    )
    wrong = has_error | has_tie
    return InputClassification(
        wrong=np.flatnonzero(wrong),
        tied=np.flatnonzero(has_tie & ~has_error),
        undecided=np.flatnonzero(has_error & (winner_probabilities > 0) & categorical),
        near_ties=np.flatnonzero(reduce_any_by_input(is_near_tie) & ~wrong),
    )
