"""Plain-text tableaux under a ranking, sorted and formatted as in OTSoft."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from otio import Ercs, Tableaux
from otio.arrays import Ints, Violations
from otio.grids.cells import format_cell


class TableauFormatter:
    """Sorts constraints by stratum and candidates by their violations, and formats the result.

    Args:
        ercs: Provides the tableaux and each input's winner.
        strata: The ranking, as column indices, highest stratum first.
    """

    def __init__(self, ercs: Ercs, strata: Sequence[Sequence[int]]) -> None:
        self._tableaux = ercs.tableaux
        self._winner_by_input = ercs.winner_by_input
        self._stratum_by_column = {
            column: index for index, stratum in enumerate(strata) for column in stratum
        }
        self._columns = self._sort_columns(range(self._tableaux.n_constraints))

    def sort_tableaux(self) -> Tableaux:
        """Return the tableaux with sorted rows and columns. Each row keeps its frequency."""
        tableaux = self._tableaux.select_constraints(self._columns)
        rows = np.concatenate([self._sort_rows(index) for index in range(tableaux.n_inputs)])
        return tableaux.replace(
            candidates=[tableaux.candidates[row] for row in rows.tolist()],
            overt=tableaux.overt and [tableaux.overt[row] for row in rows.tolist()],
            frequencies=tableaux.frequencies[rows],
            violations=tableaux.compact_violations[rows],
        )

    def format_full_tableaux(self) -> Iterator[str]:
        """Yield the tableau of each input that has a winner."""
        for index in np.flatnonzero(self._winner_by_input >= 0).tolist():
            yield from self._format_tableau(self._sort_rows(index), self._columns, mark_fatal=True)

    def format_mini_tableaux(self, pairs: Ercs) -> Iterator[str]:
        """Yield a tableau per winner-loser pair, with the constraints that either one violates."""
        for rows in np.column_stack([pairs.winners, pairs.losers]):
            violated = np.flatnonzero(self._tableaux.compact_violations[rows].any(axis=0)).tolist()
            yield from self._format_tableau(rows, self._sort_columns(violated), mark_fatal=False)

    def _sort_columns(self, columns: Iterable[int]) -> list[int]:
        """Sort by stratum with OTSoft's unstable exchange sort, to reproduce its column order."""
        order = list(columns)
        for i in range(len(order)):
            for j in range(i + 1, len(order)):
                if self._stratum_by_column[order[j]] < self._stratum_by_column[order[i]]:
                    order[i], order[j] = order[j], order[i]
        return order

    def _sort_rows(self, tableau_index: int) -> Ints:
        """Return a tableau's rows: the winner, if any, then the others by decreasing harmony."""
        row_slice = self._tableaux.get_row_slice(tableau_index)
        rows = np.arange(row_slice.start, row_slice.stop)
        is_loser = rows != self._winner_by_input[tableau_index]
        # The last key of `lexsort` is the primary one.
        keys = self._tableaux.compact_violations[row_slice][:, self._columns[::-1]].T
        return rows[np.lexsort([*keys, is_loser])]

    def _format_tableau(self, rows: Ints, columns: list[int], *, mark_fatal: bool) -> Iterator[str]:
        """Yield the lines of one tableau, whose winner is `rows[0]`."""
        tableaux = self._tableaux
        violations = tableaux.compact_violations[rows][:, columns]
        labels = [tableaux.candidates[row] for row in rows.tolist()]
        names = [tableaux.short_names[column] for column in columns]
        widths = [
            max(len(name), *(len(_format_count(count, 0, mark_fatal)) for count in set(counts)))
            for name, counts in zip(names, violations.T.tolist(), strict=True)
        ]
        strata = [self._stratum_by_column[column] for column in columns]
        separators = ["¦" if left == right else "|" for left, right in pairwise(strata)]
        label_width = max(map(len, labels)) + 2
        template = f"{{:{label_width}}}" + "{}".join(["", *separators, ""])
        fatal_indices = _find_fatal_indices(violations) if mark_fatal else [-1] * len(rows)

        yield from ("", f"/{tableaux.tableau_labels[tableaux.tableau_index[rows[0]]]}/: ")
        yield template.format("", *map(str.ljust, names, widths, strict=False))
        for index, (counts, fatal) in enumerate(
            zip(violations.tolist(), fatal_indices, strict=True)
        ):
            cells = list(map(_format_count, counts, widths, strict=False))
            if fatal >= 0:
                cells[fatal] = _format_count(counts[fatal], widths[fatal], True)
            marker = ">" if index == 0 else " "
            yield template.format(marker + labels[index], *cells)
        yield ""


def _find_fatal_indices(violations: Violations) -> list[int]:
    """Return each row's first column with more violations than the winner in row 0, or -1."""
    is_worse = violations > violations[0]
    return list(np.where(is_worse.any(axis=1), is_worse.argmax(axis=1), -1).tolist())


@cache
def _format_count(count: float, width: int, is_fatal: bool = False) -> str:
    """Format a violation count, starting just left of the center of a cell of `width`."""
    text = format_cell(count) if count or is_fatal else ""
    if is_fatal:
        text += "!"
    left_padding = min(width // 2 - 1, width - len(text))
    return (" " * left_padding + text).ljust(width)
