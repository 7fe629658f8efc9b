"""The chain of residues by which FRed reaches a ranking argument."""

from learners.erc.fred import Fusion
from learners.erc.matrix import ErcMatrix
from learners.numerics.bitsets import union_bitsets


def trace_residues(erc_matrix: ErcMatrix, fusion: Fusion) -> list[tuple[int, int]]:
    """Find a chain of FRed's residues that leads from all pairs with an L to those of `fusion`.

    Brasoveanu & Prince (2005), Ranking and Necessity.

    Returns:
        For each residue, the column (a W of the previous fusion) whose pairs it removes, and the
        mask of the pairs that it keeps.
    """
    w_masks, l_masks = erc_matrix.w_masks, erc_matrix.l_masks
    removable = [column for column, w_mask in enumerate(w_masks) if not w_mask & fusion.pair_mask]
    pair_mask = union_bitsets(l_masks)
    residues = []
    while pair_mask != fusion.pair_mask:
        column = next(c for c in removable if w_masks[c] & pair_mask and not l_masks[c] & pair_mask)
        pair_mask ^= pair_mask & w_masks[column]
        residues.append((column, pair_mask))
    return residues
