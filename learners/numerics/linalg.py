"""Null spaces, inverses, row norms and duplicate columns of dense matrices."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from otio.arrays import Bools, Floats, Ints, Violations

ZERO_TOLERANCE = 1e-9
"""A component of a unit vector below this value is treated as rounding error."""

_BLOCK_SIZE = 1 << 18  # Matrix entries that are converted to float64 at a time.
_MAX_NULL_EIGENVALUE = 1e-6  # Of a Gram matrix with unit diagonal.
_MAX_NULL_SINGULAR_VALUE = 1e-7
_MAX_NULL_RESIDUAL = 1e-12  # A trial subspace with no larger residual needs no SVD.
_MAX_GRAM_COLUMNS = 200  # Up to this many columns, the Gram method is used for any shape.
_SAMPLE_ROW_COUNT = 1000  # Columns usually differ within this many rows.


def group_equal_columns(*matrices: NDArray[Any]) -> Ints:
    """Return a group index per column. Columns that are equal in all `matrices` share a group.

    Groups are numbered in order of first occurrence.
    """
    if len(matrices[0]) > _SAMPLE_ROW_COUNT:
        groups = group_equal_columns(matrices[0][:_SAMPLE_ROW_COUNT])
        if len(set(groups.tolist())) == len(groups):  # further rows cannot merge any groups
            return groups
    # An unseen key gets the next unused index.
    group_indices: defaultdict[tuple[bytes, ...], int] = defaultdict(lambda: len(group_indices))
    # Adding 0 converts -0.0 to 0.0, so that equal columns have equal bytes.
    columns = (map(np.ndarray.tobytes, np.add(matrix.T, 0, order="C")) for matrix in matrices)
    return np.array([group_indices[key] for key in zip(*columns, strict=True)], dtype=np.int64)


def compute_row_norms(matrix: Floats) -> Floats:
    """Return the L2 norm of each row."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)))


def normalize_rows(matrix: Violations) -> Floats:
    """Return a float64 copy in which each nonzero row has unit L2 norm."""
    normalized = matrix.astype(np.float64)
    norms = compute_row_norms(normalized)
    normalized /= np.where(norms > 0, norms, 1)[:, None]
    return normalized


def find_nonzero_rows(basis: Floats) -> Bools:
    """Mark the coordinates that vary within the column span of an orthonormal `basis`."""
    return np.asarray(compute_row_norms(basis) > ZERO_TOLERANCE)


def project_rows(basis: Floats, matrix: Violations) -> Floats:
    """Return `matrix @ basis`, with exact zeros in rows orthogonal to the orthonormal `basis`."""
    rows = matrix.astype(np.float64)
    projected = rows @ basis
    projected[compute_row_norms(projected) <= ZERO_TOLERANCE * compute_row_norms(rows)] = 0
    return np.asarray(projected)


def compute_null_space(matrix: Violations, column_mask: Bools) -> Floats:
    """Find the vectors `x` with `matrix @ x == 0` that are zero outside `column_mask`.

    Returns:
        An orthonormal basis, with one row per column of `matrix` and one column per dimension.
    """
    nonzero_mask = column_mask & matrix.any(axis=0)
    zero_columns = np.flatnonzero(column_mask & ~nonzero_mask)
    submatrix = matrix if nonzero_mask.all() else matrix[:, nonzero_mask]
    row_count, column_count = submatrix.shape
    if column_count == 0:
        submatrix_basis = np.zeros((0, 0))
    elif column_count > max(2 * row_count, _MAX_GRAM_COLUMNS):
        submatrix_basis = _compute_wide_null_space(submatrix)
    else:
        submatrix_basis = _compute_tall_null_space(submatrix)
    # Each all-zero column contributes a unit vector; the null space of `submatrix` follows.
    basis = np.zeros((len(column_mask), len(zero_columns) + submatrix_basis.shape[1]))
    basis[zero_columns, np.arange(len(zero_columns))] = 1
    basis[nonzero_mask, len(zero_columns) :] = submatrix_basis
    return basis


def _compute_tall_null_space(matrix: Violations) -> Floats:
    """Compute the null space from the eigendecomposition of the Gram matrix.

    The Gram matrix is cheap but squares the condition number. So its eigenvectors with small
    eigenvalues only span a trial subspace, which an SVD of `matrix` on that subspace reduces.
    """
    row_count, column_count = matrix.shape
    rows_per_block = max(_BLOCK_SIZE // column_count, 2 * column_count)
    blocks = [
        matrix[start : start + rows_per_block] for start in range(0, row_count, rows_per_block)
    ]
    gram = np.zeros((column_count, column_count))
    for index, block in enumerate(map(normalize_rows, blocks)):
        gram += block.T @ block
        column_norms = np.sqrt(gram.diagonal())
        # The first block often has full rank, which saves reading the others.
        if index == len(blocks) - 1 or (index == 0 and column_norms.all()):
            eigenvalues, eigenvectors = np.linalg.eigh(gram / column_norms / column_norms[:, None])
            if eigenvalues[0] > _MAX_NULL_EIGENVALUE:
                return np.zeros((column_count, 0))
    # The eigenvectors are those of the last iteration, in which `gram` covers all rows.
    subspace = eigenvectors[:, eigenvalues <= _MAX_NULL_EIGENVALUE] / column_norms[:, None]
    residuals = np.vstack([normalize_rows(block) @ subspace for block in blocks])
    if np.abs(residuals).max() > _MAX_NULL_RESIDUAL:
        _, singular_values, right_vectors = np.linalg.svd(np.linalg.qr(residuals, mode="r"))
        rank = (singular_values > _MAX_NULL_SINGULAR_VALUE).sum()
        subspace = subspace @ right_vectors[rank:].T
    # Orthonormalize only the nonzero rows, so that the others stay exactly 0.
    nonzero_rows = find_nonzero_rows(subspace * column_norms[:, None])
    basis = np.zeros_like(subspace)
    basis[nonzero_rows] = np.linalg.qr(subspace[nonzero_rows]).Q
    return np.asarray(basis)


def _compute_wide_null_space(matrix: Violations) -> Floats:
    """Compute the orthogonal complement of the row space, in time quadratic in the column count."""
    normalized = normalize_rows(matrix)
    column_norms = compute_row_norms(normalized.T)
    decomposition = np.linalg.svd(normalized / column_norms, full_matrices=False)
    row_space = decomposition.Vh[decomposition.S > _MAX_NULL_SINGULAR_VALUE] * column_norms
    basis = np.linalg.qr(row_space.T, mode="complete").Q[:, len(row_space) :]
    basis[~find_nonzero_rows(basis)] = 0
    return np.asarray(basis)


def compute_generalized_inverse(information: Floats) -> Floats:
    """Return the pseudoinverse after scaling to a unit diagonal.

    Every generalized inverse gives the same variance to an identified parameter.
    """
    scale = np.sqrt(information.diagonal())
    eigenvalues, eigenvectors = np.linalg.eigh(information / scale / scale[:, None])
    # Eigenvalues within the rounding error of the largest count as 0.
    nonzero = eigenvalues > 1e-15 * len(eigenvalues) * eigenvalues.max(initial=0)
    factor = eigenvectors[:, nonzero] / np.sqrt(eigenvalues[nonzero]) / scale[:, None]
    return np.asarray(factor @ factor.T)
