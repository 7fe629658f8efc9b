"""The mutable stratified hierarchy of error-driven demotion (Tesar & Smolensky 2000)."""

from collections.abc import Iterable, Sequence

from learners.grammars.ranking import group_into_strata


class Hierarchy:
    """A stratified ranking that always respects some a priori rankings.

    Args:
        levels: The initial stratum number of each constraint; 0 is the top.
        dominations: The a priori rankings, as acyclic (higher, lower) column pairs.
    """

    def __init__(self, levels: Iterable[int], dominations: Sequence[tuple[int, int]]) -> None:
        self.levels = list(levels)
        self._dominations = dominations
        self._enforce_dominations()

    @property
    def strata(self) -> list[list[int]]:
        """Column indices, top stratum first."""
        return group_into_strata(self.levels)

    def demote(self, w_columns: Sequence[int], l_columns: Sequence[int]) -> tuple[list[int], int]:
        """Move each L of one ERC that is not below its highest W to the level just below that W.

        Returns:
            The demoted columns, and the column of the highest W.
        """
        highest_w = min(w_columns, key=self.levels.__getitem__)
        demoted = [c for c in l_columns if self.levels[c] <= self.levels[highest_w]]
        for column in demoted:
            self.levels[column] = self.levels[highest_w] + 1
        self._enforce_dominations()
        return demoted, highest_w

    def _enforce_dominations(self) -> None:
        """Demote constraints until every a priori ranking holds."""
        levels = self.levels
        while violated := [
            (higher, lower)
            for higher, lower in self._dominations
            if levels[higher] >= levels[lower]
        ]:
            for higher, lower in violated:
                levels[lower] = max(levels[lower], levels[higher] + 1)
