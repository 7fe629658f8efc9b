"""Resolving inconsistency by cloning constraints and indexing the clones to words.

Pater (2010), Morpheme-Specific Phonology; Becker (2009), Phonological Trends in the Lexicon.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from learners.erc.matrix import Demotion, ErcMatrix
from learners.grammars.indexed import IndexedConstraint, WordIndex
from learners.numerics.bitsets import list_set_bits, to_column_bitsets
from learners.progress import Budget
from otio import Ercs
from otio.arrays import Bools, Ints
from otio.text import format_option

MAX_DEMOTION_RUNS = 200_000


class _Clone(NamedTuple):
    """An indexed version of the constraint `column`, for the words in `word_mask`."""

    column: int
    word_mask: Bools


class CloningSearch:
    """A greedy search for indexed constraints that make the ERCs consistent.

    An *ERC mask* is an integer with one bit per row of `erc_matrix`.
    """

    def __init__(self, ercs: Ercs, erc_matrix: ErcMatrix) -> None:
        self.ercs, self.erc_matrix = ercs, erc_matrix
        self.words = WordIndex(ercs.tableaux)
        self._word_by_erc = self.words.word_by_candidate[ercs.losers]
        hint = (
            "The data are far from any one ranking: "
            f"try edl with {format_option('index', True)}, or maxent."
        )
        self._budget = Budget("Indexing constraints", MAX_DEMOTION_RUNS, hint)

    def find_indexed_constraints(self) -> list[IndexedConstraint] | None:
        """Find indexed constraints with no redundant word; None if a word is inconsistent alone.

        Whenever constraint demotion can rank no constraint, one is cloned and ranked next.
        """
        clones = []
        demotion = self._run_demotion(self.erc_matrix.all_mask)
        while demotion.unranked:
            if (clone := self._choose_clone(demotion)) is None:
                return None
            clones.append(clone)
            explained = self.erc_matrix.w_masks[clone.column] & self._to_erc_mask(clone.word_mask)
            demotion = self._run_demotion(demotion.active_mask & ~explained)
        clones = self._merge_clones(self._remove_redundant_words(clones))
        return self.words.build_indexed_constraints(clones)

    def find_contradictory_words(self) -> list[str]:
        """Find the labels of the words whose own ERCs are inconsistent."""
        matrix = self.erc_matrix
        unexplained = list_set_bits(matrix.demote().active_mask & matrix.data_mask)
        return [
            self.words.labels[word]
            for word in np.unique(self._word_by_erc[unexplained]).tolist()
            if not matrix.is_consistent(_to_bitset(self._word_by_erc == word))
        ]

    def _run_demotion(self, erc_mask: int) -> Demotion:
        self._budget.spend()
        return self.erc_matrix.demote(pairs=erc_mask)

    def _choose_clone(self, demotion: Demotion) -> _Clone | None:
        """Choose a clone for the words that block the constraint that is closest to rankable.

        That constraint prefers a loser in the fewest words per word in which it prefers only
        winners. A clone can list only words in whose unexplained ERCs it prefers only winners.
        """
        matrix, columns = self.erc_matrix, demotion.unranked
        erc_indices = np.array(list_set_bits(demotion.active_mask & matrix.data_mask))
        preferences = self.ercs.preferences[erc_indices][:, columns]
        prefers_loser = self._reduce_any_by_word(preferences < 0, erc_indices)
        prefers_winners = self._reduce_any_by_word(preferences > 0, erc_indices) & ~prefers_loser
        costs = prefers_loser.sum(axis=1) / (prefers_winners.sum(axis=1) + 1)
        apriori_mask = demotion.active_mask & ~matrix.data_mask
        is_dominated_apriori = [bool(matrix.l_masks[column] & apriori_mask) for column in columns]
        costs[is_dominated_apriori] = np.inf
        resolved_words = prefers_winners & prefers_loser[costs.argmin()]
        if not resolved_words.any():
            return None
        best = int(resolved_words.sum(axis=1).argmax())
        return _Clone(columns[best], resolved_words[best].copy())

    def _reduce_any_by_word(self, flags: Bools, erc_indices: Ints) -> Bools:
        """Reduce `flags` of shape (ERCs, constraints) to shape (constraints, words)."""
        by_word = np.zeros((flags.shape[1], len(self.words)), dtype=bool)
        rows, columns = np.nonzero(flags)
        by_word[columns, self._word_by_erc[erc_indices[rows]]] = True
        return by_word

    def _to_erc_mask(self, word_mask: Bools) -> int:
        return _to_bitset(word_mask[self._word_by_erc])

    def _is_consistent(self, columns: list[int], erc_masks: list[int]) -> bool:
        """Test for a ranking, given a clone of each of `columns` that applies to its ERC mask."""
        self._budget.spend()
        matrix, clones = self.erc_matrix, list(zip(columns, erc_masks, strict=True))
        w_masks = matrix.w_masks + [matrix.w_masks[column] & mask for column, mask in clones]
        l_masks = matrix.l_masks + [matrix.l_masks[column] & mask for column, mask in clones]
        return ErcMatrix(w_masks, l_masks, matrix.data_mask, matrix.all_mask).is_consistent()

    def _remove_redundant_words(self, clones: list[_Clone]) -> list[_Clone]:
        """Remove words one at a time while the ERCs remain consistent, then drop empty clones."""
        columns = [clone.column for clone in clones]
        erc_masks = [self._to_erc_mask(clone.word_mask) for clone in clones]
        has_changed = True
        while has_changed:
            has_changed = False
            for index, clone in enumerate(clones):
                for word in np.flatnonzero(clone.word_mask):
                    reduced_masks = erc_masks.copy()
                    reduced_masks[index] &= ~_to_bitset(self._word_by_erc == word)
                    if self._is_consistent(columns, reduced_masks):
                        clone.word_mask[word] = False
                        erc_masks, has_changed = reduced_masks, True
        return [clone for clone in clones if clone.word_mask.any()]

    def _merge_clones(self, clones: list[_Clone]) -> list[_Clone]:
        """Merge clones of the same constraint wherever the ERCs remain consistent."""
        erc_masks = {i: self._to_erc_mask(clone.word_mask) for i, clone in enumerate(clones)}
        for i, j in combinations(range(len(clones)), 2):
            if i in erc_masks and j in erc_masks and clones[i].column == clones[j].column:
                merged = erc_masks.copy()
                merged[i] |= merged.pop(j)
                columns = [clones[index].column for index in merged]
                if self._is_consistent(columns, list(merged.values())):
                    clones[i].word_mask[clones[j].word_mask] = True
                    erc_masks = merged
        return [clones[index] for index in erc_masks]


def _to_bitset(flags: Bools) -> int:
    return to_column_bitsets(flags[:, None])[0]
