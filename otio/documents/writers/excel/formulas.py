"""Excel formulas that recompute weighted tableaux when the user edits a weight.

Harmony here is the weighted sum of violations, so lower is better. MaxEnt formulas subtract the
minimum harmony before exponentiating (the log-sum-exp shift), so they cannot overflow.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from otio.arrays import Floats, Ints
from otio.documents.annotation import TableauGroup
from otio.documents.evaluation import TIE_TOLERANCE, find_maxima
from otio.documents.styled_table import Column, ColumnRole
from otio.text import ERROR_MARKER, OPTIMUM_MARKER

_MAX_FUNCTION_ARGUMENTS = 200  # Excel allows 255


class Formula(NamedTuple):
    """A formula, and the value to store for programs that do not recalculate."""

    text: str
    cached_value: float | str


type _CellFormula = tuple[int, ColumnRole, Formula]
"""The index of a candidate within its tableau, the role of a column, and that cell's formula."""


def supports_formulas(group: TableauGroup) -> bool:
    """Check that `group` is evaluated by weights, and shows constraints and whole tableaux."""
    block, tableaux = group.block, group.block.tableaux
    shows_all_candidates = all(
        len(rows) == tableaux.sizes[tableaux.tableau_index[rows[0]]]
        for rows in group.candidate_rows
    )
    shows_constraints = any(column.role == "constraint" for column in group.tables[0].columns)
    is_weighted = block.weights is not None and block.strata is None
    return is_weighted and shows_all_candidates and shows_constraints


class _Addresses(NamedTuple):
    """The A1 references of one tableau, whose first candidate is in sheet row `first_row`."""

    column_by_role: dict[ColumnRole, int]
    first_row: int
    candidate_count: int

    def format_cell(self, role: ColumnRole, candidate: int) -> str:
        return f"{xl_col_to_name(self.column_by_role[role])}{self.first_row + candidate + 1}"

    def format_range(self, role: ColumnRole, candidates: range | None = None) -> str:
        """Format the range of `candidates`, by default all, in one column."""
        candidates = candidates or range(self.candidate_count)
        letter = xl_col_to_name(self.column_by_role[role])
        first, last = self.first_row + candidates.start + 1, self.first_row + candidates.stop
        return f"{letter}${first}:{letter}${last}"


class FormulaBuilder:
    """Builds the formulas of a `TableauGroup` whose editable weights are in row `weights_row`.

    Attributes:
        weights_range: The absolute A1 reference of the editable weights.
        recomputes_predictions: Whether predictions are a function of the harmonies. If not, as in
            Noisy HG, only harmonies get formulas.
        log_likelihood: The sum of the log-likelihood terms built so far.
    """

    def __init__(self, group: TableauGroup, columns: Sequence[Column], weights_row: int) -> None:
        self._block = group.block
        self._tableaux = group.block.tableaux
        self._column_by_role = {column.role: index for index, column in enumerate(columns)}
        letters = [
            xl_col_to_name(index)
            for index, column in enumerate(columns)
            if column.role == "constraint"
        ]
        self._first_letter, self._last_letter = letters[0], letters[-1]
        self.weights_range = f"${letters[0]}${weights_row + 1}:${letters[-1]}${weights_row + 1}"
        self.recomputes_predictions = all(map(self._is_function_of_harmony, group.candidate_rows))
        self.log_likelihood = 0.0

    def build_tableau(self, rows: Ints, first_row: int) -> dict[tuple[int, int], Formula]:
        """Build one tableau's formulas, keyed by (index in `rows`, sheet column).

        Args:
            rows: The candidate rows of the tableau, with the parses of an overt form adjacent.
            first_row: The sheet row of the first candidate.
        """
        addresses = _Addresses(self._column_by_role, first_row, len(rows))
        harmonies = self._compute_harmonies(rows)
        formulas = list(self._iter_harmonies(addresses, harmonies))
        if self.recomputes_predictions:
            if "predicted" in self._column_by_role and self._block.predicted is not None:
                formulas += self._iter_predictions(addresses, rows, self._block.predicted[rows])
                formulas += self._iter_markers(addresses, self._tableaux.counts[rows])
            if self._block.maxent:
                formulas += self._iter_log_likelihoods(addresses, rows, harmonies)
        return {(index, self._column_by_role[role]): formula for index, role, formula in formulas}

    def _compute_harmonies(self, rows: Ints) -> Floats:
        weights = np.asarray(self._block.weights, np.float64)
        return np.asarray(self._tableaux.compact_violations[rows] @ weights)

    def _is_function_of_harmony(self, rows: Ints) -> bool:
        """Check whether one tableau's predictions are those of MaxEnt or of noiseless HG."""
        if self._block.maxent or self._block.predicted is None:
            return True
        if self._block.sample_size:
            return False
        is_optimal = find_maxima(-self._compute_harmonies(rows))
        return np.allclose(self._block.predicted[rows], is_optimal / is_optimal.sum())

    def _find_parses(self, rows: Ints, index: int) -> range:
        """Return the indices in `rows` of all parses of the overt form of `rows[index]`."""
        outcomes = self._tableaux.outcome_index[rows]
        matches = np.flatnonzero(outcomes == outcomes[index])
        return range(matches[0], matches[-1] + 1)

    def _iter_harmonies(self, addresses: _Addresses, harmonies: Floats) -> Iterator[_CellFormula]:
        for index, harmony in enumerate(harmonies.tolist()):
            row_number = addresses.first_row + index + 1
            violations = f"{self._first_letter}{row_number}:{self._last_letter}{row_number}"
            text = f"SUMPRODUCT({self.weights_range},{violations})"
            if "hidden_harmony" in self._column_by_role:
                text += f"+{addresses.format_cell('hidden_harmony', index)}"
            yield index, "harmony", Formula(text, harmony)

    def _iter_predictions(
        self, addresses: _Addresses, rows: Ints, predicted: Floats
    ) -> Iterator[_CellFormula]:
        """Yield the softmax of the negated harmonies or, in HG, equal shares for the optima."""
        harmonies = addresses.format_range("harmony")
        minimum = f"MIN({harmonies})"
        tolerance = f"{TIE_TOLERANCE:G}*ABS({minimum})"
        for index, probability in enumerate(predicted.tolist()):
            harmony = addresses.format_cell("harmony", index)
            if self._block.maxent:
                text = f"EXP({minimum}-{harmony})/SUMPRODUCT(EXP({minimum}-{harmonies}))"
            else:
                optimum_count = f"SUMPRODUCT(--({harmonies}-{minimum}<={tolerance}))"
                text = f"IF({harmony}-{minimum}<={tolerance},1/{optimum_count},0)"
            yield index, "predicted", Formula(text, float(probability))
            if "overt_predicted" in self._column_by_role:
                parses = self._find_parses(rows, index)
                if index == parses.start:
                    text = f"SUM({addresses.format_range('predicted', parses)})"
                    yield index, "overt_predicted", Formula(text, float(predicted[parses].sum()))

    def _iter_log_likelihoods(
        self, addresses: _Addresses, rows: Ints, harmonies: Floats
    ) -> Iterator[_CellFormula]:
        """Yield count * ln p(overt form) for attested rows, adding each to `log_likelihood`."""
        counts = self._tableaux.counts[rows]
        log_normalizer = np.logaddexp.reduce(-harmonies)
        normalizer_text = _format_log_sum_exp(addresses.format_range("harmony"))
        for index in np.flatnonzero(counts).tolist():
            parses = self._find_parses(rows, index)
            if len(parses) == 1:
                score_text = f"-{addresses.format_cell('harmony', index)}"
            else:
                score_text = _format_log_sum_exp(addresses.format_range("harmony", parses))
            text = f"{addresses.format_cell('count', index)}*({score_text}-{normalizer_text})"
            value = float(
                counts[index] * (np.logaddexp.reduce(-harmonies[parses]) - log_normalizer)
            )
            self.log_likelihood += value
            yield index, "log_likelihood", Formula(text, value)

    def _iter_markers(self, addresses: _Addresses, counts: Floats) -> Iterator[_CellFormula]:
        """Yield the formula equivalents of `find_optima` and `find_mispredicted`."""
        overt_role: ColumnRole = (
            "overt_predicted" if "overt_predicted" in self._column_by_role else "predicted"
        )
        tie_factor = f"(1-{TIE_TOLERANCE:G})"
        max_probability = f"MAX({addresses.format_range('predicted')})*{tie_factor}"
        max_overt_probability = f"MAX({addresses.format_range(overt_role)})*{tie_factor}"
        most_frequent = np.flatnonzero(find_maxima(counts) & (counts > 0)).tolist()
        most_frequent_cells = ",".join(
            addresses.format_cell(overt_role, index)
            for index in most_frequent[:_MAX_FUNCTION_ARGUMENTS]
        )
        for index, count in enumerate(counts.tolist()):
            is_optimal = f"{addresses.format_cell('predicted', index)}>={max_probability}"
            text = f'IF({is_optimal},"{OPTIMUM_MARKER}","")'
            if count:
                is_error = f"{addresses.format_cell(overt_role, index)}=0"
                if index in most_frequent:
                    is_error = f"OR({is_error},MAX({most_frequent_cells})<{max_overt_probability})"
                text += f'&IF({is_error},"{ERROR_MARKER}","")'
            yield index, "marker", Formula(text, "")


def _format_log_sum_exp(harmonies: str) -> str:
    """Format ln(sum(exp(-h))) over the range `harmonies`."""
    return f"(LN(SUMPRODUCT(EXP(MIN({harmonies})-{harmonies})))-MIN({harmonies}))"
