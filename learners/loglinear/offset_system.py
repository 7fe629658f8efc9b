"""The Hessian with respect to the random offsets, factorized by block elimination.

The offsets of the largest grouping column ("primary") form a block-diagonal matrix D, as no
tableau has two of its levels. Eliminating them leaves a dense Schur complement for the other
("secondary") offsets, so the cost is linear in the number of primary levels (Bates et al. 2025,
Mixed-model log-likelihood evaluation via a blocked Cholesky factorization):

    H = | D   B |        S = C - B' D⁻¹ B
        | B'  C |
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from scipy.linalg import cho_solve, cholesky, lapack
lazy from scipy.sparse import csr_array

from learners.errors import Unsuitable
from otio.arrays import Floats, Ints
from otio.covariates import Levels

MAX_SECONDARY_OFFSETS = 4_000

_MIN_DENSITY = 0.05  # B is stored as a sparse matrix below this proportion of nonzero entries.
_CHUNK_SIZE = 1 << 22  # The entries of D⁻¹ B S⁻¹ that are held at a time.


class OffsetLayout:
    """The indices of all offsets in one vector, and the sparsity pattern of their Hessian.

    Args:
        columns: The grouping column of each random term.
        levels: The levels of each term's column.

    Attributes:
        indices: Terms × tableaux: the index of the offset that applies.
        primary_terms: The indices of the terms of the primary column.
        secondary_terms: The indices of the other terms.
        pair_levels: With `pair_offsets`, the distinct pairs of a primary level and a secondary
            offset that share a tableau, sorted by level.
        pair_indices: Secondary terms × tableaux: the index of the pair.
    """

    def __init__(self, columns: Sequence[str], levels: Sequence[Levels]) -> None:
        offset_counts: Counter[str] = Counter()
        for column, term_levels in zip(columns, levels, strict=True):
            offset_counts[column] += len(term_levels.labels)
        primary_column, self.primary_size = offset_counts.most_common(1)[0]
        self.size = offset_counts.total()
        self.secondary_size = self.size - self.primary_size
        if self.secondary_size > MAX_SECONDARY_OFFSETS:
            raise Unsuitable(
                f"The grouping columns other than '{primary_column}' have {self.secondary_size:,} "
                f"random offsets. The limit is {MAX_SECONDARY_OFFSETS:,}."
            )
        is_primary = np.array([column == primary_column for column in columns])
        self.primary_terms = np.flatnonzero(is_primary)
        self.secondary_terms = np.flatnonzero(~is_primary)
        self.block_size = len(self.primary_terms)
        self.level_count = self.primary_size // self.block_size
        self.primary_levels = levels[self.primary_terms[0]].indices

        self.indices = np.array([term_levels.indices for term_levels in levels])
        self.indices[is_primary] *= self.block_size
        self.indices[is_primary] += np.arange(self.block_size)[:, None]
        start = self.primary_size
        for term in self.secondary_terms.tolist():
            self.indices[term] += start
            start += len(levels[term].labels)
        self.secondary_indices = self.indices[~is_primary] - self.primary_size
        keys = self.primary_levels * self.size + self.secondary_indices
        pair_keys, self.pair_indices = np.unique(keys, return_inverse=True)
        self.pair_levels, self.pair_offsets = np.divmod(pair_keys, self.size)
        self.pair_rows = self.pair_levels[:, None] * self.block_size + np.arange(self.block_size)

    def sum_by_offset(self, values: Floats) -> Floats:
        """Sum `values`, of shape terms × tableaux, over the tableaux of each offset."""
        return _sum_by_index(self.indices, values, self.size)

    def build_cross_matrix(self, pair_values: Floats) -> Any:
        """Expand `pair_values` (pairs × primary terms) to a dense or sparse matrix shaped as B."""
        shape = self.primary_size, self.secondary_size
        columns = np.broadcast_to(self.pair_offsets[:, None], self.pair_rows.shape)
        if pair_values.size < _MIN_DENSITY * shape[0] * shape[1]:
            coordinates = self.pair_rows.ravel(), columns.ravel()
            return csr_array((pair_values.ravel(), coordinates), shape=shape)
        matrix = np.zeros(shape)
        matrix[self.pair_rows, columns] = pair_values
        return matrix


class OffsetSystem:
    """The factorization of H: the identity plus each tableau's contribution.

    Args:
        layout: The indices of the offsets.
        curvatures: Terms × terms × tableaux: each tableau's Hessian for its own offsets.
    """

    def __init__(self, layout: OffsetLayout, curvatures: Floats) -> None:
        self._layout = layout
        primary, secondary = layout.primary_terms, layout.secondary_terms
        blocks = _sum_blocks(
            layout.primary_levels, curvatures[np.ix_(primary, primary)], layout.level_count
        )
        blocks += np.eye(layout.block_size)
        self._block_inverses = np.linalg.inv(blocks)
        self.log_determinant = float(np.linalg.slogdet(blocks).logabsdet.sum())
        if not secondary.size:
            return
        pair_count, size = len(layout.pair_levels), layout.secondary_size
        cross = np.column_stack(
            [
                _sum_by_index(layout.pair_indices, curvatures[term, secondary], pair_count)
                for term in primary
            ]
        )
        self._pair_multipliers = np.einsum(
            "pij,pj->pi", self._block_inverses[layout.pair_levels], cross
        )
        self._multipliers = layout.build_cross_matrix(self._pair_multipliers)  # D⁻¹ B
        flat_indices = layout.secondary_indices[:, None] * size + layout.secondary_indices
        schur = _sum_by_index(flat_indices, curvatures[np.ix_(secondary, secondary)], size * size)
        schur[:: size + 1] += 1
        reduction = layout.build_cross_matrix(cross).T @ self._multipliers
        self._factor = cholesky(schur.reshape(size, size) - reduction, check_finite=False)
        self.log_determinant += 2 * float(np.log(self._factor.diagonal()).sum())

    def solve(self, vector: Floats) -> Floats:
        """Return H⁻¹ `vector`."""
        layout = self._layout
        head, tail = np.split(vector, [layout.primary_size])
        by_level = head.reshape(layout.level_count, -1)
        solution: Floats = np.einsum("lij,lj->li", self._block_inverses, by_level).ravel()
        if not tail.size:
            return solution
        tail = cho_solve((self._factor, False), tail - head @ self._multipliers, check_finite=False)
        return np.concatenate([solution - self._multipliers @ tail, tail])

    def compute_tableau_covariances(self) -> Floats:
        """Return the entries of H⁻¹ among each tableau's offsets: terms × terms × tableaux."""
        layout = self._layout
        primary, secondary = layout.primary_terms, layout.secondary_terms
        covariances = np.empty((len(layout.indices), *layout.indices.shape))
        blocks = self._block_inverses
        if secondary.size:
            upper = lapack.dpotri(self._factor)[0]
            schur_inverse = upper + np.triu(upper, 1).T
            cross = self._compute_pair_covariances(schur_inverse)
            products = self._pair_multipliers.T[:, None] * cross.T
            blocks = blocks - _sum_blocks(layout.pair_levels, products, layout.level_count)
            by_tableau = cross[layout.pair_indices]
            covariances[np.ix_(primary, secondary)] = by_tableau.transpose(2, 0, 1)
            covariances[np.ix_(secondary, primary)] = by_tableau.transpose(0, 2, 1)
            indices = layout.secondary_indices
            covariances[np.ix_(secondary, secondary)] = schur_inverse[indices[:, None], indices]
        covariances[np.ix_(primary, primary)] = blocks[layout.primary_levels].transpose(1, 2, 0)
        return covariances

    def _compute_pair_covariances(self, schur_inverse: Floats) -> Floats:
        """Return -D⁻¹ B S⁻¹ at the nonzero entries of B, as pairs × primary terms."""
        layout = self._layout
        covariances = np.empty(layout.pair_rows.shape)
        levels_per_chunk = max(_CHUNK_SIZE // (layout.secondary_size * layout.block_size), 1)
        for first_level in range(0, layout.level_count, levels_per_chunk):
            level_range = np.array([first_level, first_level + levels_per_chunk])
            pairs = slice(*layout.pair_levels.searchsorted(level_range))
            first_row, last_row = level_range * layout.block_size
            product = self._multipliers[first_row:last_row] @ schur_inverse
            rows = layout.pair_rows[pairs] - first_row
            covariances[pairs] = -product[rows, layout.pair_offsets[pairs, None]]
        return covariances


def _sum_by_index(indices: Ints, values: Floats, size: int) -> Floats:
    return np.asarray(np.bincount(indices.ravel(), values.ravel(), size), dtype=np.float64)


def _sum_blocks(indices: Ints, blocks: Floats, count: int) -> Floats:
    """Sum the matrices `blocks[:, :, i]` by `indices[i]`, into an array of `count` matrices."""
    sums = [[_sum_by_index(indices, entries, count) for entries in row] for row in blocks]
    return np.array(sums).transpose(2, 0, 1)
