"""Random lexicons with planted exceptions, for testing the learners of indexed constraints."""

from typing import NamedTuple

import numpy as np

from otio import Tableaux
from otio.arrays import Bools, Floats, Ints

_RANKING_SAMPLE_SIZE = 4000


class Lexicon(NamedTuple):
    """One tableau per word, the words generated as exceptions, and any true ranking values."""

    tableaux: Tableaux
    exceptions: set[str]
    values: Floats = np.empty(0)


def generate_spirantization_lexicon(
    seed: int,
    word_count: int,
    planted: bool = True,
    median_tokens: int = 20,
    exception_factor: int = 1,
) -> Lexicon:
    """Generate lexicon A, with the Hebrew tableaux. Two thirds of its stops are postvocalic.

    If `planted`, 8% of those always spirantize and 4% never do. The others do so 60% of the time.
    The median token count of exceptions is `exception_factor` times `median_tokens`.
    """
    rng = np.random.default_rng(seed)
    is_postvocalic = rng.random(word_count) < 2 / 3
    word_class = rng.choice(3, word_count, p=[0.88, 0.08, 0.04])  # regular, always, never
    word_class = np.where(is_postvocalic & planted, word_class, 0)
    is_exception = word_class > 0
    fricative_rates = np.where(is_postvocalic, np.array([0.6, 1, 0])[word_class], 0)
    names = ["*V-Stop", "*Stop", "*Fric", "Ident"]
    violations = np.tile([[0, 1, 0, 0], [0, 0, 1, 1]], (word_count, 1, 1))  # stop, fricative
    violations[:, 0, 0] = is_postvocalic
    probabilities = np.column_stack([1 - fricative_rates, fricative_rates])
    medians = median_tokens * np.where(is_exception, exception_factor, 1)
    return _sample_lexicon(rng, names, violations, probabilities, is_exception, medians)


def generate_random_lexicon(
    seed: int,
    word_count: int,
    planted: bool = True,
    template_count: int = 20,
    constraint_count: int = 8,
) -> Lexicon:
    """Generate lexicon B, under a Stochastic OT grammar with noise 2 and values 2 apart.

    Each word has one of `template_count` random tableaux of 4 candidates. If `planted`, two of
    the five lowest constraints are each undominated for 5% of the words, unless that changes the
    word's distribution by a total variation distance below 0.25.
    """
    rng = np.random.default_rng(seed)
    templates = rng.integers(0, 3, (template_count, 4, constraint_count))
    values = 2.0 * rng.permutation(constraint_count)
    promoted = rng.choice(np.argsort(values)[:5], 2, replace=False)
    columns = np.arange(constraint_count)
    grammars = [values, *(np.where(columns == column, 1000, values) for column in promoted)]
    # Grammars x templates x candidates. Grammar 0 is the regular one.
    distributions = np.array(
        [_sample_distributions(rng, templates, grammar) for grammar in grammars]
    )
    template_index = rng.integers(template_count, size=word_count)
    grammar_index = rng.choice(3, word_count, p=[0.9, 0.05, 0.05])
    changes = distributions[grammar_index, template_index] - distributions[0, template_index]
    is_exception = (np.abs(changes).sum(axis=1) / 2 >= 0.25) & planted
    probabilities = distributions[np.where(is_exception, grammar_index, 0), template_index]
    names = [f"C{i + 1}" for i in columns]
    violations = templates[template_index]
    lexicon = _sample_lexicon(rng, names, violations, probabilities, is_exception, 20)
    return lexicon._replace(values=values)


def add_neutral_words(tableaux: Tableaux, word_count: int) -> Tableaux:
    """Prepend words of 100 tokens whose only losing candidate is harmonically bounded."""
    violations = np.zeros((2 * word_count, tableaux.n_constraints))
    violations[1::2, 0] = 1
    return Tableaux(
        constraints=tableaux.constraints,
        inputs=[*(f"neutral{i + 1}" for i in range(word_count)), *tableaux.inputs],
        candidates=[*("a", "b") * word_count, *tableaux.candidates],
        offsets=np.concatenate([2 * np.arange(word_count), 2 * word_count + tableaux.offsets]),
        violations=np.vstack([violations, tableaux.violations]),
        frequencies=np.concatenate([np.tile([100, 0], word_count), tableaux.frequencies]),
    )


def _sample_distributions(rng: np.random.Generator, templates: Ints, values: Floats) -> Floats:
    """Estimate each template's Stochastic OT output distribution by Monte Carlo sampling."""
    noisy_values = values + rng.normal(0, 2, (_RANKING_SAMPLE_SIZE, len(values)))
    # With at most 2 violations per cell, strict domination equals weighting by powers of 3.
    weights = 3.0 ** noisy_values.argsort(axis=1).argsort(axis=1)
    distributions = []
    for violations in templates:
        penalties = violations @ weights.T
        is_winner = penalties == penalties.min(axis=0)
        distributions.append((is_winner / is_winner.sum(axis=0)).mean(axis=1))
    return np.array(distributions)


def _sample_lexicon(
    rng: np.random.Generator,
    constraints: list[str],
    violations: Ints,
    probabilities: Floats,
    is_exception: Bools,
    median_tokens: int | Ints,
) -> Lexicon:
    """Draw a log-normal token count per word, and its outputs from `probabilities`."""
    word_count, candidate_count = probabilities.shape
    token_counts = rng.lognormal(np.log(median_tokens), 1, word_count).round()
    token_counts = np.maximum(1, token_counts).astype(int)
    normalized = probabilities / probabilities.sum(axis=1, keepdims=True)
    inputs = [f"word{i + 1}" for i in range(word_count)]
    tableaux = Tableaux(
        constraints=constraints,
        inputs=inputs,
        candidates=list("abcd"[:candidate_count]) * word_count,
        offsets=np.arange(word_count + 1) * candidate_count,
        violations=violations.reshape(-1, len(constraints)),
        frequencies=rng.multinomial(token_counts, normalized).ravel(),
    )
    return Lexicon(tableaux, {inputs[i] for i in np.flatnonzero(is_exception)})
