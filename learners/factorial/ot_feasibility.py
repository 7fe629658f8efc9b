"""Batched consistency checks for an OT typology: can one ranking select a set of winners?

The method is Recursive Constraint Demotion (RCD; Tesar & Smolensky 2000). `ErcMatrix.demote`
runs it on one set of ERCs (winner-loser pairs). A typology needs millions of checks and no
strata, so this module vectorizes it over many sets.

ERCs are bit-packed, with one bit per ERC, in two layouts. In both, index 0 of the first axis holds
the W bits and index 1 the L bits:

- bytes: shape (2, constraints, ERC sets, bytes), convenient for concatenating sets;
- words: shape (2, words, constraints, ERC sets), contiguous along the batch axis for RCD.
"""

import numpy as np
from numpy.typing import NDArray

from learners.erc.matrix import build_apriori_rows
from learners.errors import OutOfSteps
from learners.factorial.incremental_search import Indices
from learners.factorial.settings import Dominations
from learners.progress import report_progress
from otio.arrays import Bools, Ints, Violations, compute_offsets, concatenate_ranges

type ErcBytes = NDArray[np.uint8]
type ErcWords = NDArray[np.unsignedinteger]

MAX_ERC_BYTES = 1 << 29
"""The memory limit for the ERCs of all contenders."""

_CHUNK_BYTES = 1 << 20


class RankingChecker:
    """The `FeasibilityChecker` for rankings that respect the `apriori` dominations."""

    def __init__(self, n_constraints: int, apriori: Dominations) -> None:
        differences = build_apriori_rows(n_constraints, apriori).T
        self._apriori_ercs = np.packbits([differences > 0, differences < 0], axis=2)[:, :, None]
        # The ERCs of contender `i` are `_erc_store[:, :, _offsets[i] : _offsets[i + 1]]`.
        # The padding ID 0 has an empty range, and byte 0 is all zeros.
        self._erc_store = np.zeros((2, n_constraints, 1), dtype=np.uint8)
        self._offsets = np.array([1, 1])
        self._current_ercs = self._erc_store[..., None]  # one ERC set per current contender
        self._pairwise_consistent: Bools | None = None  # earlier contenders by current ones
        self._query_count = 0  # patterns checked against the current set

    def add_candidate_set(self, violations: Violations) -> Ints:
        """Make `violations` the current candidate set, and return the rows of its contenders."""
        contender_rows = np.flatnonzero(self.find_contenders(violations))
        # A candidate that beats all other contenders also beats the non-contenders.
        self.add_contenders(violations[contender_rows])
        return contender_rows

    def find_contenders(self, violations: Violations) -> Bools:
        """Return a mask of the rows of `violations` that are optimal under some ranking."""
        chunk_size = 1 + 8 * _CHUNK_BYTES // violations.size
        empty_pattern = np.zeros((1, 0), dtype=np.int32)
        apriori_ercs = _to_words(self._gather_ercs(empty_pattern))
        masks = []
        for start in range(0, len(violations), chunk_size):
            if start:
                report_progress("Finding the candidates that can win", start, len(violations))
            new_ercs = _to_words(_pack_ercs(violations[start : start + chunk_size], violations))
            masks.append(_run_batched_rcd(apriori_ercs.repeat(new_ercs.shape[3], 3), new_ercs))
        return np.concatenate(masks)

    def add_contenders(self, violations: Violations) -> None:
        """Make all rows of `violations` the current contenders, and store their ERCs."""
        contender_count, constraint_count = violations.shape
        required_bytes = violations.size * contender_count // 4  # 2 bits per constraint and ERC
        if self._erc_store.size + required_bytes > MAX_ERC_BYTES:
            raise OutOfSteps(
                f"The winner-loser pairs of a tableau with {contender_count:,} possible winners "
                f"exceed the typology's limit of {MAX_ERC_BYTES >> 20} MB. Use fewer candidates."
            )
        chunk_size = 1 + 8 * _CHUNK_BYTES // violations.size
        chunks = [
            _pack_ercs(violations[start : start + chunk_size], violations)
            for start in range(0, contender_count, chunk_size)
        ]
        self._current_ercs = np.concatenate(chunks, axis=2)
        self._pairwise_consistent = None
        self._query_count = 0
        byte_counts = [self._current_ercs.shape[3]] * contender_count
        end_offsets = self._offsets[-1] + compute_offsets(byte_counts)[1:]
        self._offsets = np.concatenate([self._offsets, end_offsets])
        new_bytes = self._current_ercs.reshape(2, constraint_count, -1)
        self._erc_store = np.concatenate([self._erc_store, new_bytes], axis=2)

    def check_extensions(self, winner_ids: Indices) -> Bools:
        """Return a mask, patterns by current contenders, of the consistent extensions."""
        possible = self.prefilter_extensions(winner_ids)
        # Every pattern has an extension, so a single remaining one needs no check.
        is_forced = possible.sum(axis=1, keepdims=True) == 1
        consistent = self.check_consistency(winner_ids, possible & ~is_forced)
        return np.where(is_forced, possible, consistent)

    def prefilter_extensions(self, winner_ids: Indices) -> Bools:
        """Return a mask that excludes extensions inconsistent with one winner of the pattern.

        The pairwise table costs one query per earlier contender. Until that many patterns have
        been queried, it is not built and nothing is excluded.
        """
        current_count = self._current_ercs.shape[2]
        earlier_count = len(self._offsets) - 1 - current_count
        if self._pairwise_consistent is None:
            self._query_count += len(winner_ids)
            if self._query_count < earlier_count:
                return np.ones((len(winner_ids), current_count), dtype=bool)
            single_winners = np.arange(earlier_count)[:, None]
            all_pairs = np.ones((earlier_count, current_count), dtype=bool)
            self._pairwise_consistent = self.check_consistency(single_winners, all_pairs)
        return np.asarray(self._pairwise_consistent.take(winner_ids.T, axis=0).all(axis=0))

    def check_consistency(self, winner_ids: Indices, requested: Bools) -> Bools:
        """Run RCD on the `requested` extensions (patterns by current contenders).

        Returns:
            A mask of the requested extensions for which RCD satisfies the contender's ERCs.
        """
        consistent = np.zeros_like(requested)
        patterns = np.flatnonzero(requested.any(axis=1))
        if not patterns.size:
            return consistent
        pattern_ercs = _to_words(self._gather_ercs(winner_ids[patterns]))
        contender_ercs = _to_words(self._current_ercs)
        pattern_indices, contender_indices = requested[patterns].nonzero()
        bytes_per_check = pattern_ercs[..., 0].nbytes + contender_ercs[..., 0].nbytes + 16
        chunk_size = 1 + _CHUNK_BYTES // bytes_per_check
        for start in range(0, len(pattern_indices), chunk_size):
            rows = pattern_indices[start : start + chunk_size]
            columns = contender_indices[start : start + chunk_size]
            consistent[patterns[rows], columns] = _run_batched_rcd(
                pattern_ercs.take(rows, axis=3), contender_ercs.take(columns, axis=3)
            )
        return consistent

    def _gather_ercs(self, winner_ids: Indices) -> ErcBytes:
        """Build one ERC set per row of `winner_ids`: its winners' ERCs and the a priori ERCs."""
        starts = self._offsets[winner_ids]
        byte_counts = self._offsets[winner_ids + 1] - starts
        row_lengths = byte_counts.sum(axis=1)
        byte_indices = np.zeros((len(winner_ids), row_lengths.max()), dtype=np.int64)
        is_used = np.arange(row_lengths.max()) < row_lengths[:, None]
        byte_indices[is_used] = concatenate_ranges(starts.ravel(), byte_counts.ravel())
        winner_ercs = self._erc_store.take(byte_indices, axis=2)
        apriori_ercs = self._apriori_ercs.repeat(len(winner_ids), axis=2)
        return np.concatenate([winner_ercs, apriori_ercs], axis=3)


def _pack_ercs(winners: Violations, losers: Violations) -> ErcBytes:
    """Build one ERC set per row of `winners`, which compares it with every row of `losers`."""
    winner_counts = winners.T[:, :, None]
    loser_counts = losers.T.copy()[:, None, :]
    w_bits = np.packbits(winner_counts < loser_counts, axis=2)
    l_bits = np.packbits(winner_counts > loser_counts, axis=2)
    return np.stack([w_bits, l_bits])


def _to_words(ercs: ErcBytes) -> ErcWords:
    """Convert to the word layout, with the narrowest word that holds a set, or else 64 bits."""
    byte_count = ercs.shape[3]
    word_size = next((size for size in (1, 2, 4) if byte_count <= size), 8)
    padded_count = max(byte_count + -byte_count % word_size, 1)
    padded = np.zeros((*ercs.shape[:3], padded_count), dtype=np.uint8)
    padded[..., :byte_count] = ercs
    return padded.view(f"u{word_size}").transpose(0, 3, 1, 2).copy()


def _run_batched_rcd(base_ercs: ErcWords, new_ercs: ErcWords) -> Bools:
    """Check whether each consistent set in `base_ercs` stays so with its set in `new_ercs`.

    A check succeeds once all new ERCs are satisfied, since the remaining base ERCs are consistent.
    It fails when a stratum satisfies no ERC.
    """
    checks = np.arange(base_ercs.shape[3])
    erc_groups = [base_ercs, new_ercs]
    unsatisfied = [np.bitwise_or.reduce(l_bits, axis=1) for _, l_bits in erc_groups]
    consistent = np.zeros(len(checks), dtype=bool)
    while checks.size:
        # The next stratum: the constraints with no L in an unsatisfied ERC.
        is_rankable = np.ones(erc_groups[0].shape[2:], dtype=bool)
        for (_, l_bits), active_mask in zip(erc_groups, unsatisfied, strict=True):
            is_rankable &= ~(l_bits & active_mask[:, None]).any(axis=0)
        made_progress = np.zeros(len(checks), dtype=bool)
        for (w_bits, _), active_mask in zip(erc_groups, unsatisfied, strict=True):
            satisfied = np.bitwise_or.reduce(w_bits * is_rankable, axis=1) & active_mask
            made_progress |= satisfied.any(axis=0)
            active_mask ^= satisfied
        has_new_ercs_left = unsatisfied[1].any(axis=0)
        consistent[checks] = ~has_new_ercs_left
        running = np.flatnonzero(made_progress & has_new_ercs_left)
        if 2 * len(running) <= len(checks):  # compact the batch once half of it has finished
            checks = checks[running]
            erc_groups = [ercs.take(running, axis=3) for ercs in erc_groups]
            unsatisfied = [active_mask.take(running, axis=1) for active_mask in unsatisfied]
    return consistent
