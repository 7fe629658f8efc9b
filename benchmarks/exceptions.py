"""Reproduce the results in docs/reference/published.md and validation.md.

    python benchmarks/exceptions.py hebrew [--neutral N]
    python benchmarks/exceptions.py lexicons [--neutral N] [--match REGEX]
    python benchmarks/exceptions.py hidden GRAMMAR DISTRIBUTION [--learner NAME] [--online]

The method was developed on seeds below 100; the reported results use seeds from 5000 up.
"""

import argparse
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from lexicons import (
    Lexicon,
    add_neutral_words,
    generate_random_lexicon,
    generate_spirantization_lexicon,
)

import learners
import otio

type LexiconGenerator = Callable[[int], Lexicon]
"""A function from a seed to a lexicon."""

FIRST_SEED = 5000
HEBREW_PATH = Path(__file__).parent.parent / "sample_tableaux" / "hebrew_reconstructed.txt"

# The inputs of the Hebrew file, by how often their stop spirantizes. Each has two candidates:
# the stop, then the fricative.
ALWAYS, NEVER, VARIABLE, NOT_POSTVOCALIC = slice(0, 3), slice(3, 4), slice(4, 8), slice(8, 12)
EXCEPTIONAL, REGULAR = slice(0, 4), slice(4, 12)


def collect_indexed_words(result: Any) -> set[str]:
    return {word for constraint in result.indexed for word in constraint.inputs}


def run_hebrew_experiment(seeds: range, criterion: str, neutral_count: int = 0) -> dict[str, float]:
    """Run EDL with indexation on the reconstructed Hebrew data. Return means over `seeds`."""
    tableaux = otio.read(HEBREW_PATH)
    nonce_words = tableaux.replace(inputs=[f"wug{i}" for i in range(tableaux.n_inputs)])
    training_data = add_neutral_words(tableaux, neutral_count)
    runs = []
    for seed in seeds:
        result = learners.edl(training_data, index=True, criterion=criterion, seed=seed)
        is_indexed = np.isin(tableaux.inputs, list(collect_indexed_words(result)))
        fricative_rates = result.grammar.predict(tableaux)[1::2]
        nonce_rates = result.grammar.predict(nonce_words)[1::2]
        runs.append(
            {
                "iterations to 5% error": result.inner.steps_to_small_error or np.nan,
                "exceptions indexed": is_indexed[EXCEPTIONAL].mean(),
                "always indexed": is_indexed[ALWAYS].mean(),
                "never indexed": is_indexed[NEVER].mean(),
                "others indexed": is_indexed[REGULAR].mean(),
                "variable indexed": is_indexed[VARIABLE].mean(),
                "stop, not after a vowel": 1 - fricative_rates[NOT_POSTVOCALIC].mean(),
                "Ident indexed": any(c.constraint.startswith("Ident") for c in result.indexed),
                "new word's fricative, after a vowel": nonce_rates[VARIABLE].mean(),
                "new word's fricative, elsewhere": nonce_rates[NOT_POSTVOCALIC].mean(),
            }
        )
    return {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}


def measure_recovery(
    generate_lexicon: LexiconGenerator,
    seeds: range,
    use_rcd: bool = False,
    neutral_count: int = 0,
    **settings: Any,
) -> dict[str, float]:
    """Return precision and recall for the planted exceptions, pooled over a lexicon per seed."""
    true_positives = planted_count = word_count = 0
    false_positives = []
    for seed in seeds:
        tableaux, exceptions, _ = generate_lexicon(seed)
        learner = learners.rcd if use_rcd else partial(learners.edl, seed=seed)
        result = learner(add_neutral_words(tableaux, neutral_count), index=True, **settings)
        indexed_words = collect_indexed_words(result)
        true_positives += len(indexed_words & exceptions)
        false_positives.append(len(indexed_words - exceptions))
        planted_count += len(exceptions)
        word_count += tableaux.n_inputs
    counts = {
        "words": word_count,
        "false": sum(false_positives),
        "most false in one lexicon": max(false_positives),
    }
    if not planted_count:
        return counts
    precision = true_positives / max(1, true_positives + sum(false_positives))
    return {"precision": precision, "recall": true_positives / planted_count, **counts}


def run_lexicon_experiments(seeds: range, neutral_count: int, name_pattern: str) -> None:
    """Print the recovery measures for each condition whose name matches `name_pattern`."""

    def run_condition(name: str, generate_lexicon: LexiconGenerator, **settings: Any) -> None:
        if re.search(name_pattern, name):
            settings["neutral_count"] = neutral_count
            print_measures(name, measure_recovery(generate_lexicon, seeds, **settings))

    lexicon_a = partial(generate_spirantization_lexicon, word_count=2000)
    lexicon_b = partial(generate_random_lexicon, word_count=2000)
    diverse_lexicon_b = partial(lexicon_b, word_count=200, template_count=200)
    conditions = {
        "A, 2,000": lexicon_a,
        "B, 2,000": lexicon_b,
        "A, 2,000, none planted": partial(lexicon_a, planted=False),
        "B, 2,000, none planted": partial(lexicon_b, planted=False),
        "A, 200": partial(lexicon_a, word_count=200),
        "B, 200": partial(lexicon_b, word_count=200),
        "A, 2,000, median 5 tokens": partial(lexicon_a, median_tokens=5),
        "A, 2,000, exceptions 50 times as frequent": partial(lexicon_a, exception_factor=50),
        "B, 200, few alike": diverse_lexicon_b,
        "B, 200, few alike, none planted": partial(diverse_lexicon_b, planted=False),
    }
    for name, generate_lexicon in conditions.items():
        run_condition(name, generate_lexicon)
    run_condition("A, 2,000, soft criterion", lexicon_a, criterion="soft")
    run_condition("A, 2,000, rcd", lexicon_a, use_rcd=True)
    # Ablation: with this weight, the grammar's prediction outweighs the data of similar words.
    with mock.patch("learners.indexation.word_likelihood.GRAMMAR_PSEUDO_WORD_COUNT", 1e12):
        run_condition("B, 2,000, without peers", lexicon_b)
        run_condition("B, 2,000, none planted, without peers", partial(lexicon_b, planted=False))


def count_successes(
    learner_name: str, tableaux: otio.Tableaux, seeds: range, **settings: Any
) -> dict[str, int]:
    """Count the runs with an accuracy of 1 and a total variation distance of at most 0.05."""
    learner = getattr(learners, learner_name)
    predictions = [learner(tableaux, seed=seed, **settings).prediction for seed in seeds]
    success_count = sum(
        prediction is not None and prediction.accuracy == 1 and prediction.misplaced <= 0.05
        for prediction in predictions
    )
    return {"runs": len(seeds), "succeeded": success_count}


def print_measures(title: str, measures: Mapping[str, float]) -> None:
    entries = "; ".join(f"{name} {value:.5g}" for name, value in measures.items())
    print(f"{title}: {entries}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Reproduce the results on EDL and exceptions.")
    parser.add_argument("experiment", choices=["hebrew", "lexicons", "hidden"])
    parser.add_argument("files", nargs="*", help="for hidden: the tableaux, and their frequencies")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--neutral", type=int, default=0, help="neutral words to add")
    parser.add_argument("--match", default="", help="for lexicons: a regex that selects rows")
    parser.add_argument("--learner", default="edl", help="for hidden")
    parser.add_argument("--online", action="store_true", help="for hidden")
    args = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + args.runs)
    if args.experiment == "hebrew":
        for criterion in ("soft", "likelihood"):
            measures = run_hebrew_experiment(seeds, criterion, args.neutral)
            print_measures(f"Hebrew (reconstructed), {criterion}", measures)
    elif args.experiment == "lexicons":
        run_lexicon_experiments(seeds, args.neutral, args.match)
    elif len(args.files) in (1, 2):
        frequency_path = args.files[1] if len(args.files) == 2 else None
        tableaux = otio.read(args.files[0], frequencies=frequency_path)
        settings = {"online": True} if args.online else {}
        counts = count_successes(args.learner, tableaux, seeds, **settings)
        print_measures(Path(args.files[0]).name, counts)
    else:
        parser.error("hidden takes a file of tableaux and, if they have none, one of frequencies")


if __name__ == "__main__":
    main()
