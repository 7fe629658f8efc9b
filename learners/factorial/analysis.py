"""Quantities derived from a typology's patterns: labels, attestation, t-order and r-volumes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learners.errors import OutOfSteps
from learners.factorial import ties
from learners.factorial.contenders import ContenderSets
from learners.factorial.implications import find_implications
from learners.factorial.incremental_search import Indices
from learners.factorial.pattern_grammars import PatternGrammars
from learners.factorial.search import (
    PatternCount,
    PatternSet,
    list_patterns,
    try_survivor_sets,
    validate_pattern_count,
)
from learners.factorial.settings import TypologySettings
from otio import Problem, Tableaux
from otio.arrays import Bools, Floats, Ints, make_read_only


class _Listing(NamedTuple):
    """The final patterns, and the index that each had before tied winners were split."""

    winners: Indices
    unsplit_indices: Ints


@dataclass(eq=False, repr=False)
class TypologyAnalysis:
    """The patterns of a typology, and analyses of them that are computed on first access.

    A pattern assigns one output to each input. Patterns are indexed from 0 here, and numbered
    from 1 in reports. Co-winners are candidates with identical violations.

    Attributes:
        tableaux: The preprocessed tableaux.
        settings: The options of the search.
        omitted: For each analysis that has exceeded its limit so far, the error message.
    """

    tableaux: Tableaux
    settings: TypologySettings
    _contender_sets: ContenderSets
    _search_result: PatternSet | PatternCount
    omitted: dict[str, str] = field(default_factory=dict)

    @cached_property
    def n_patterns(self) -> int:
        """The number of patterns."""
        if self.settings.split_ties:
            winners = self._to_candidate_rows(self._unsplit_patterns)
            return ties.count_split_patterns(winners, self._contender_sets.first_tied)
        return self._pattern_count.n_patterns

    @cached_property
    def representative_index(self) -> Ints:
        """For each candidate, the row of its first co-winner; its own row with `split_ties`."""
        if self.settings.split_ties:
            return make_read_only(np.arange(self.tableaux.n_candidates))
        return make_read_only(self._contender_sets.first_tied)

    @property
    def winners(self) -> Indices:
        """For each pattern and input, the row of the winner, or of the first co-winner."""
        return self._listing.winners

    def find_pattern_winners(self, pattern: int) -> Bools:
        """Return a mask of the candidates that win in `pattern`, including co-winners."""
        winner_by_candidate = self.winners[pattern][self.tableaux.tableau_index]
        return np.asarray(self.representative_index == winner_by_candidate)

    @cached_property
    def labels(self) -> NDArray[np.object_]:
        """For each candidate, its label, joined with those of its co-winners by " & "."""
        labels = np.array(self.tableaux.candidates, dtype=object)
        for rows in ties.group_tied_rows(self.representative_index).values():
            labels[rows] = " & ".join(dict.fromkeys(labels[rows]))
        return make_read_only(labels)

    @cached_property
    def patterns(self) -> list[list[str]]:
        """For each pattern, the output label of each input."""
        patterns: list[list[str]] = self.labels[self.winners].tolist()
        return patterns

    @cached_property
    def n_wins(self) -> Ints:
        """For each candidate, the number of patterns in which it wins."""
        win_counts = np.bincount(self.winners.ravel("K"), minlength=self.tableaux.n_candidates)
        return make_read_only(win_counts[self.representative_index])

    @property
    def viable(self) -> Bools:
        """A mask of the candidates that win in at least one pattern."""
        return self.n_wins > 0

    @cached_property
    def notes(self) -> tuple[Problem, ...]:
        """The warnings from reading the tableaux, and a note on possible winners that tie."""
        tableaux, sets = self.tableaux, self._contender_sets
        winning_groups = []
        for first_row, rows in ties.group_tied_rows(sets.first_tied).items():
            tableau_index = tableaux.tableau_index[first_row]
            winning_rows = self._pattern_count.winning_rows[sets.set_index[tableau_index]]
            if first_row in sets.rows[tableau_index][winning_rows]:
                winning_groups.append(rows)
        tie_notes = ties.describe_ties(tableaux, winning_groups, self.settings.split_ties)
        return *tableaux.problems, *tie_notes

    @cached_property
    def most_frequent(self) -> Bools:
        """A mask of the candidates whose overt form, or a co-winner's, is a most frequent one."""
        tableaux = self.tableaux
        counts = tableaux.sum_by_outcome(tableaux.counts)[tableaux.outcome_index]
        max_counts = tableaux.reduce_by_tableau(counts, np.maximum)[tableaux.tableau_index]
        is_mode = (counts == max_counts) & (counts > 0)
        mode_counts = np.bincount(self.representative_index, is_mode, tableaux.n_candidates)
        return make_read_only(mode_counts[self.representative_index] > 0)

    @cached_property
    def match_counts(self) -> Ints:
        """For each pattern, the number of inputs that it maps to a most frequent output."""
        return np.asarray(self.most_frequent[self.winners].sum(axis=1))

    @cached_property
    def attested_inputs(self) -> Bools:
        """A mask of the inputs that have an attested output."""
        return self.tableaux.attested

    @cached_property
    def attested(self) -> list[int] | None:
        """The patterns that match every attested input; None if no input is attested."""
        attested_count = self.attested_inputs.sum()
        if not attested_count:
            return None
        return np.flatnonzero(self.match_counts == attested_count).tolist()

    @cached_property
    def implications(self) -> Ints | None:
        """The t-order as (antecedent, consequent) candidate rows; None if it is `omitted`."""
        return self._run_or_omit("t_order", partial(find_implications, self.winners))

    @cached_property
    def t_order(self) -> list[list[str]] | None:
        """The t-order as [input, output, implied input, implied output] labels."""
        if self.implications is None:
            return None
        inputs = np.array(self.tableaux.inputs, dtype=object)[self.tableaux.tableau_index]
        mappings = np.stack([inputs, self.labels], axis=1)
        t_order: list[list[str]] = mappings.take(self.implications, axis=0).reshape(-1, 4).tolist()
        return t_order

    @cached_property
    def grammars(self) -> PatternGrammars:
        """Each pattern's ranking, ranking arguments and weights."""
        apriori = self.settings.resolve_dominations(self.tableaux)
        return PatternGrammars(self.tableaux, self.winners, self.viable, apriori)

    @cached_property
    def hg_only(self) -> list[int] | None:
        """The patterns that no ranking generates; None in an OT typology."""
        if self.settings.framework == "ot":
            return None
        hg_winners = self._unsplit_patterns.winners
        ot_settings = replace(self.settings, framework="ot")
        ot_winners = list_patterns(self.tableaux, self._contender_sets, ot_settings).winners
        ot_keys = {row.tobytes() for row in ot_winners.astype(hg_winners.dtype)}
        is_hg_only = np.array([row.tobytes() not in ot_keys for row in hg_winners])
        return np.flatnonzero(is_hg_only[self._listing.unsplit_indices]).tolist()

    @cached_property
    def volumes(self) -> list[int] | None:
        """For each pattern, the number of total rankings that generate it (r-volume: Riggle 2010).

        Patterns that differ only by a split tie share their rankings. None in HG or if `omitted`.
        """
        if self._unsplit_volumes is None:
            return None
        return [self._unsplit_volumes[index] for index in self._listing.unsplit_indices.tolist()]

    @cached_property
    def n_rankings(self) -> int | None:
        """The number of total rankings that respect the a priori ones, if `volumes` is known."""
        return sum(self._unsplit_volumes) if self._unsplit_volumes else None

    @cached_property
    def ranking_shares(self) -> Floats | None:
        """For each candidate, the fraction of `n_rankings` under which it wins or co-wins."""
        if not (self._unsplit_volumes and self.n_rankings):
            return None
        pattern_shares = np.array([volume / self.n_rankings for volume in self._unsplit_volumes])
        sets = self._contender_sets
        shares = np.zeros(self.tableaux.n_candidates)
        for rows, set_index in zip(sets.rows, sets.set_index, strict=True):
            set_winners = self._unsplit_patterns.winners[:, set_index]
            shares[rows] = np.bincount(set_winners, pattern_shares, len(rows))
        return make_read_only(shares[sets.first_tied])

    @cached_property
    def _pattern_count(self) -> PatternCount:
        if isinstance(self._search_result, PatternCount):
            return self._search_result
        return self._search_result.to_pattern_count()

    @cached_property
    def _unsplit_patterns(self) -> PatternSet:
        """The sorted patterns before ties are split. After a count, this repeats the search."""
        if isinstance(self._search_result, PatternSet):
            return self._search_result.sort_patterns()
        return list_patterns(self.tableaux, self._contender_sets, self.settings).sort_patterns()

    @cached_property
    def _listing(self) -> _Listing:
        winners = self._to_candidate_rows(self._unsplit_patterns)
        if self.n_patterns == len(winners):
            return _Listing(make_read_only(winners), np.arange(len(winners)))
        validate_pattern_count(self.n_patterns, self.settings.resolve_max_patterns(self.tableaux))
        winners, unsplit_indices = ties.split_patterns(winners, self._contender_sets.first_tied)
        order = np.lexsort(winners.T[::-1])
        return _Listing(make_read_only(winners[order]), unsplit_indices[order])

    @cached_property
    def _unsplit_volumes(self) -> list[int] | None:
        """The r-volumes of `_unsplit_patterns`, from the cheapest source that has them."""
        if self.settings.framework == "hg":
            return None
        ranking_counts = self._unsplit_patterns.ranking_counts
        if ranking_counts is None:  # retry survivor sets, now with the full step budget
            apriori = self.settings.resolve_dominations(self.tableaux)
            if patterns := try_survivor_sets(self._contender_sets, apriori):
                ranking_counts = patterns.sort_patterns().ranking_counts
        if ranking_counts is not None:
            return list(ranking_counts.tolist())
        first_copies = np.unique(self._listing.unsplit_indices, return_index=True)[1].tolist()
        return self._run_or_omit("r_volumes", partial(self.grammars.count_rankings, first_copies))

    def _to_candidate_rows(self, patterns: PatternSet) -> Indices:
        """Convert winners per candidate set to rows of `tableaux`, per input."""
        sets = self._contender_sets
        winners = np.empty((self.tableaux.n_inputs, len(patterns.winners)), dtype=np.int32)
        for input_index, set_index in enumerate(sets.set_index):
            winners[input_index] = sets.rows[input_index][patterns.winners[:, set_index]]
        return winners.T

    def _run_or_omit[T](self, name: str, analysis: Callable[[], T]) -> T | None:
        """Return `analysis()`. If it exceeds a limit, set `omitted[name]` and return None."""
        try:
            return analysis()
        except OutOfSteps as error:
            self.omitted[name] = str(error)
            return None
