"""Data and helpers for the tests of Expectation Driven Learning and indexing."""

from support.factories import make_tableaux
from support.paths import SAMPLES


def make_random_tableaux(rng, input_count, values):
    words = [
        (f"w{i}", [(f"c{j}", int(j == 0), *rng.choice(values, 4)) for j in range(size)])
        for i, size in enumerate(rng.integers(1, 7, input_count))
    ]
    return make_tableaux("A B C D", *words)


HEBREW_PATH = SAMPLES / "hebrew_reconstructed.txt"
EXCEPTIONS = ["/makar/", "/ʃabar/", "/sapar/", "/dakar/"]


def collect_indexed_words(result):
    return {word for constraint in result.indexed for word in constraint.inputs}
