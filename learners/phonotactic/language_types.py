"""The five types of phonotactic language in Magri's David defeats Goliath, section 2.

A language is a set of licit forms: inputs whose faithful candidate is optimal. A partial order
of the constraints generates it if all its refinements (total orders) do. The language's type is
the lowest that permits all the dominations among faithfulness constraints in some such order.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from learners.demotion.forms import FaithfulForms
from learners.demotion.specificity import SpecificityGraph
from learners.erc.matrix import ErcMatrix
from learners.progress import Budget

LANGUAGE_TYPES = {
    1: "no ranking among faithfulness constraints",
    2: "a positional constraint above its general one",
    3: "a positional constraint above another general one",
    4: "a ranking between two positional or two general constraints",
    5: "a general constraint above a positional one",
}
"""The dominations that each type permits, in addition to those of the lower types."""

TYPE_LABELS = {1: "I", 2: "II", 3: "III", 4: "IV", 5: "V", None: "unknown"}

type Domination = tuple[int, int]
"""The column of the dominating constraint, then that of the dominated constraint."""


def classify_language(
    forms: FaithfulForms,
    licit: Collection[int],
    specificity: SpecificityGraph,
    apriori: Iterable[Domination],
    budget: Budget,
) -> int:
    """Return the type, from 1 to 5, of a language that some ranking generates.

    Args:
        forms: The inputs, with their faithful candidates.
        licit: The indices of the inputs in the language.
        specificity: For each faithfulness constraint, the constraints more general than it.
        apriori: Given dominations, which every type permits.
        budget: The limit on the number of search nodes.
    """
    constraint_count = forms.tableaux.n_constraints
    initial = _PartialOrder(forms.erc_matrix, [0] * constraint_count, [0] * constraint_count)
    for domination in apriori:
        initial = initial.with_domination(domination) or initial
    search = _PartialOrderSearch(forms, licit, budget)
    for language_type in range(1, 5):
        forbidden = [0] * constraint_count
        for higher in specificity:
            for lower in specificity:
                if lower == higher or initial.dominated[higher] >> lower & 1:
                    continue
                if _classify_domination(higher, lower, specificity) > language_type:
                    forbidden[higher] |= 1 << lower
        if search.has_generating_extension(initial._replace(forbidden=forbidden)):
            return language_type
    return 5


def _classify_domination(higher: int, lower: int, specificity: SpecificityGraph) -> int:
    """Return the lowest type that permits faithfulness constraint `higher` to dominate `lower`."""
    if lower in specificity[higher]:
        return 2
    higher_is_positional, lower_is_positional = bool(specificity[higher]), bool(specificity[lower])
    if higher_is_positional == lower_is_positional and higher not in specificity[lower]:
        return 4
    return 3 if higher_is_positional and not lower_is_positional else 5


class _PartialOrder(NamedTuple):
    """A partial order of the constraints.

    Attributes:
        erc_matrix: The ERCs of the faithful candidates, followed by one ERC per domination.
        dominated: For each constraint, a bitmask of those it dominates, transitively closed.
        forbidden: For each constraint, a bitmask of those it must not dominate.
    """

    erc_matrix: ErcMatrix
    dominated: list[int]
    forbidden: list[int]

    @property
    def domination_mask(self) -> int:
        """The rows of `erc_matrix` that encode the dominations."""
        return self.erc_matrix.all_mask ^ self.erc_matrix.data_mask

    def compute_closure(self, higher: int, lower: int) -> list[int] | None:
        """Return `dominated` with one more domination; None if that is forbidden or cyclic."""
        added_mask = self.dominated[lower] | 1 << lower
        closure = list(self.dominated)
        for column, dominated_mask in enumerate(self.dominated):
            if column == higher or dominated_mask >> higher & 1:
                if added_mask & (self.forbidden[column] | 1 << column):
                    return None
                closure[column] |= added_mask
        return closure

    def with_domination(self, domination: Domination) -> _PartialOrder | None:
        """Return a copy that includes `domination`; None if that is forbidden or cyclic."""
        closure = self.compute_closure(*domination)
        if closure is None:
            return None
        erc_matrix = self.erc_matrix.with_dominations([domination])
        return _PartialOrder(erc_matrix, closure, list(self.forbidden))

    def is_dominated_by_any(self, lower: int, higher_columns: Iterable[int]) -> bool:
        return any(self.dominated[higher] >> lower & 1 for higher in higher_columns)


class _PartialOrderSearch:
    """Backtracking search for a partial order that generates the language `licit`.

    While some refinement generates another language, the search branches on the dominations
    that could eliminate that refinement.
    """

    def __init__(self, forms: FaithfulForms, licit: Collection[int], budget: Budget) -> None:
        self._budget = budget
        self._licit_mask = forms.build_pair_mask(licit)
        preferences = forms.ercs.preferences
        # By ERC row, the constraints that prefer the faithful candidate (W) and its rival (L).
        self._w_columns: dict[int, list[int]] = {}
        self._l_columns: dict[int, list[int]] = {}
        self._rows_by_illicit_form: list[list[int]] = []
        # Each requirement says that one of some Ws must dominate an L.
        requirements: set[tuple[tuple[int, ...], int]] = set()
        for form in forms.form_indices:
            rows = forms.find_essential_pairs(form)
            if form not in licit:
                self._rows_by_illicit_form.append(rows)
            for row in rows:
                self._w_columns[row] = w_columns = np.flatnonzero(preferences[row] > 0).tolist()
                self._l_columns[row] = l_columns = np.flatnonzero(preferences[row] < 0).tolist()
                if form in licit:
                    requirements.update((tuple(w_columns), l_column) for l_column in l_columns)
        self._requirements = sorted(requirements)

    def has_generating_extension(self, initial: _PartialOrder) -> bool:
        """Test whether dominations can be added to `initial` so that it generates the language."""
        stack = [initial]
        while stack:
            order = stack.pop()
            self._budget.spend()
            if not order.erc_matrix.is_consistent(order.domination_mask | self._licit_mask):
                continue
            alternatives = self._choose_alternatives(order)
            if alternatives is None:
                return True
            branches = []
            for higher, lower in alternatives:
                if branch := order.with_domination((higher, lower)):
                    branches.append(branch)
                order.forbidden[higher] |= 1 << lower  # This makes the branches disjoint.
            stack += reversed(branches)
        return False

    def _choose_alternatives(self, order: _PartialOrder) -> list[Domination] | None:
        """Return the smallest set of permitted branches; None if `order` generates the language."""
        smallest: list[Domination] | None = None
        for alternatives in self._iter_alternatives(order):
            permitted = [pair for pair in alternatives if order.compute_closure(*pair)]
            if smallest is None or len(permitted) < len(smallest):
                smallest = permitted
            if len(smallest) <= 1:
                break
        return smallest

    def _iter_alternatives(self, order: _PartialOrder) -> Iterator[list[Domination]]:
        """For each error of some refinement, yield dominations of which one is necessary."""
        # Undergeneration: a licit form loses in some refinement.
        for w_columns, l_column in self._requirements:
            if not order.is_dominated_by_any(l_column, w_columns):
                yield [(w_column, l_column) for w_column in w_columns]

        # Overgeneration: an illicit form wins in some refinement.
        for rows in self._rows_by_illicit_form:
            form_mask = sum(1 << row for row in rows)
            demotion = order.erc_matrix.demote(pairs=order.domination_mask | form_mask)
            if demotion.unranked:
                continue
            # The form wins as long as the highest W of each ERC can dominate its Ls. To make
            # that cyclic, one of those Ls must dominate one of those Ws.
            ranking = (column for stratum in demotion.strata for column in stratum)
            rank = {column: index for index, column in enumerate(ranking)}
            highest_ws, undominated_ls = set(), set()
            for row in rows:
                for l_column in self._l_columns[row]:
                    if not order.is_dominated_by_any(l_column, self._w_columns[row]):
                        highest_ws.add(min(self._w_columns[row], key=rank.__getitem__))
                        undominated_ls.add(l_column)
            yield [
                (l_column, w_column)
                for l_column in sorted(undominated_ls)
                for w_column in sorted(highest_ws)
                if rank[w_column] < rank[l_column]
            ]
