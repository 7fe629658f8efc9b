"""Matching the tableaux of several models by label, and checking that their data are the same."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping

import numpy as np

from otio import InputError, Tableaux
from otio.arrays import Ints
from otio.text import normalize_label

type _RowKey = tuple[Hashable, ...]


def require_same_observations(models: Mapping[str, Tableaux]) -> None:
    """Raise `InputError` unless all models have the same count for each attested output.

    The order of tableaux and candidates is irrelevant, and so are unattested candidates.
    """
    (first_name, first), *others = models.items()
    expected = _index_observations(first)
    for name, tableaux in others:
        actual = _index_observations(tableaux)
        for key in expected | actual:
            counts = [
                float(data.overt_counts[rows[key]]) if key in rows else 0.0
                for data, rows in ((first, expected), (tableaux, actual))
            ]
            if math.isclose(*counts):
                continue
            data, row = (tableaux, actual[key]) if key in actual else (first, expected[key])
            output = (data.overt or data.candidates)[row]
            raise InputError(
                "The models have different observations, so their likelihoods are not "
                f"comparable: {data.tableau_labels[data.tableau_index[row]]} → {output} has the "
                f"frequency {counts[0]:g} in {first_name}, and {counts[1]:g} in {name}.",
                data.format_location(row),
            )


def match_candidates(first: Tableaux, second: Tableaux) -> Ints | None:
    """Return the row of `second` for each row of `first`; None if their candidates differ.

    Both must hold only attested inputs.
    """
    if first.n_candidates != second.n_candidates:
        return None
    if (
        (first.tableau_labels, first.candidates) == (second.tableau_labels, second.candidates)
        and np.array_equal(first.offsets, second.offsets)
        and np.array_equal(first.overt_counts, second.overt_counts)
    ):
        return np.arange(first.n_candidates)
    first_keys, second_keys = (
        _number_repeats(zip(_list_output_keys(data), data.candidates, strict=True))
        for data in (first, second)
    )
    row_by_key = {key: row for row, key in enumerate(second_keys)}
    if row_by_key.keys() != set(first_keys):
        return None
    rows = np.array([row_by_key[key] for key in first_keys], dtype=np.int64)
    return rows if np.allclose(first.overt_counts, second.overt_counts[rows], atol=0) else None


def _number_repeats(keys: Iterable[Hashable]) -> list[_RowKey]:
    """Make `keys` distinct, by pairing each with its number of occurrences so far."""
    counts: Counter[Hashable] = Counter()
    numbered: list[_RowKey] = []
    for key in keys:
        counts[key] += 1
        numbered.append((key, counts[key]))
    return numbered


def _list_output_keys(tableaux: Tableaux) -> list[_RowKey]:
    """Identify each row by its tableau, and by its overt form or label."""
    tableau_keys = _number_repeats(map(normalize_label, tableaux.tableau_labels))
    rows = zip(tableaux.tableau_index.tolist(), tableaux.overt or tableaux.candidates, strict=True)
    return [(tableau_keys[index], normalize_label(label)) for index, label in rows]


def _index_observations(tableaux: Tableaux) -> dict[_RowKey, int]:
    """Map a key for each attested output to its row."""
    keys, rows = _list_output_keys(tableaux), np.flatnonzero(tableaux.overt_counts).tolist()
    return dict(zip(_number_repeats(keys[row] for row in rows), rows, strict=True))
