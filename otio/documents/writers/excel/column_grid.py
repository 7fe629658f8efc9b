"""A grid of sheet columns on which stacked tables each keep their own column widths.

Excel has one width per column. The grid has a boundary wherever some table needs one, and a
table's cell merges the grid columns between its own boundaries.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from otio.documents.writers.excel.sheet import ColumnSpan

_TOLERANCE = 0.5  # all widths are in characters
_MIN_GRID_WIDTH = 2
_MIN_SLACK = 4
_RELATIVE_SLACK = 0.4


class ColumnGrid:
    """The column boundaries of one sheet.

    Args:
        fixed_widths: The widths of the leading columns, which are never split. They belong to
            content that must not be merged: formulas, and long tables that users sort.
    """

    def __init__(self, fixed_widths: Sequence[float]) -> None:
        self._boundaries = [0.0, *accumulate(fixed_widths)]
        self._fixed_extent = self._boundaries[-1]

    @property
    def widths(self) -> list[float]:
        """The width of each grid column."""
        return [right - left for left, right in pairwise(self._boundaries)]

    def add_table(self, widths: Sequence[float]) -> list[float]:
        """Return boundaries for columns of at least `widths`, reusing those that are near."""
        boundaries = [0.0]
        for width in widths:
            target = boundaries[-1] + width
            index = bisect_left(self._boundaries, target - _TOLERANCE)
            max_position = target + max(_MIN_SLACK, _RELATIVE_SLACK * width)
            is_reused = index < len(self._boundaries) and (
                self._boundaries[index] <= max(max_position, self._fixed_extent)
            )
            if not is_reused:
                position = max(target, self._boundaries[index - 1] + _MIN_GRID_WIDTH)
                self._boundaries.insert(index, position)
            boundaries.append(self._boundaries[index])
        return boundaries

    def find_spans(self, boundaries: Sequence[float]) -> list[ColumnSpan]:
        """Return the grid columns of each column of a table.

        Call it after the last `add_table`, since that shifts the indices.
        """
        indices = [bisect_left(self._boundaries, position) for position in boundaries]
        return [
            ColumnSpan(start, stop - 1, self._boundaries[stop] - self._boundaries[start])
            for start, stop in pairwise(indices)
        ]
