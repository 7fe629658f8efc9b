"""The settings and the result that all learners of a strict ranking share."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log10
from typing import Any

from learners.categorical import describe_excluded_data, describe_ties, summarize_verdict
from learners.demotion.choice_log import ChoiceLog
from learners.erc.analyses import ErcAnalyses, ErcSubset, IndependentConflicts, serialize_pairs
from learners.erc.bounding import BoundedWinner
from learners.erc.fred import Argument, Basis, Fusion, RankingArgument
from learners.erc.matrix import ErcMatrix
from learners.erc.necessity import Necessity
from learners.errors import OutOfSteps
from learners.grammars.ranking import Ranking
from learners.result import Finding, History, Result
from learners.settings import AprioriSettings, setting
from learners.solution_sets.rankings import RankingSet
from otio import Ercs, Problem, Tableaux
from otio.directional import list_directional_constraints

_MAX_JSON_DIGITS = 4_000  # Python does not write or read a JSON integer of over 4,300 digits


@dataclass(frozen=True, kw_only=True)
class RankingSettings(AprioriSettings):
    """The settings of every learner that returns a ranking."""

    basis: Basis = setting(
        "skeletal", "Ranking arguments without (skeletal) or with (mib) what transitivity adds."
    )
    effort: float = setting(
        1.0,
        "Multiply the step limits of arguments, counting and other analyses.",
        above=0,
        at_most=1e6,
    )


@dataclass(kw_only=True, eq=False, repr=False)
class RankingResult(Result):
    """A ranking, with the analyses of the ERCs that it was learned from.

    Each analysis is computed on first access. It is None if it does not apply, or if it is listed
    in `omitted`, as when it exceeds its step limit.

    Attributes:
        grammar: The ranking, or None if none was found.
        ercs: The winner-loser pairs of the training data.
        erc_matrix: The same pairs as bit masks, followed by the a priori rankings.
        choice_log: The decisions of a learner that ranks from the top down.
    """

    settings: RankingSettings
    grammar: Ranking | None
    ercs: Ercs
    erc_matrix: ErcMatrix
    choice_log: ChoiceLog | None = None

    @property
    def consistent(self) -> bool | None:
        """Whether a ranking exists; None if a search found none but could not rule one out."""
        return None if "strata" in self.omitted else self.grammar is not None

    @property
    def status(self) -> str:
        return describe_ties(self, self.ercs) or super().status

    @property
    def verdict(self) -> str:
        return summarize_verdict(self.status, self.ercs)

    @property
    def strata(self) -> Sequence[Sequence[str]] | None:
        """Constraint names, top stratum first."""
        return self.grammar.strata if self.grammar else None

    @cached_property
    def _analyses(self) -> ErcAnalyses:
        return ErcAnalyses(self.ercs, self.erc_matrix, self.settings.effort)

    def _run_analysis[T](
        self, name: str, analyze: Callable[[ErcAnalyses], T], *, if_consistent: bool = True
    ) -> T | None:
        """Run `analyze` if `consistent` is `if_consistent`; record `OutOfSteps` in `omitted`."""
        if self.consistent is not if_consistent or name in self.omitted:
            return None
        try:
            return analyze(self._analyses)
        except OutOfSteps as error:
            self.omitted[name] = str(error)
            return None

    @property
    def fusions(self) -> list[Fusion] | None:
        """For each ranking argument, the pairs that FRed fused to reach it."""
        return self._run_analysis("arguments", ErcAnalyses.find_fusions)

    def compute_basis(self, basis: Basis) -> list[Argument] | None:
        """Return the ranking arguments of `basis`, as column indices."""
        fusions = self.fusions
        return None if fusions is None else [fusion.get_argument(basis) for fusion in fusions]

    @cached_property
    def arguments(self) -> list[RankingArgument] | None:
        """Ranking arguments that admit exactly the consistent rankings, in `settings.basis`."""
        arguments = self.compute_basis(self.settings.basis)
        if arguments is None:
            return None
        names = self.tableaux.constraints
        return [RankingArgument.from_columns(argument, names) for argument in arguments]

    @property
    def support(self) -> list[ErcSubset] | None:
        """For each of `arguments`, a minimal set of pairs that entails it."""
        if self.arguments is None:
            return None
        basis = self.settings.basis
        return self._run_analysis("support", lambda analyses: analyses.find_supports(basis))

    @property
    def n_rankings(self) -> int | None:
        """The exact number of total rankings that are consistent with the data."""
        if self.consistent is False:
            return 0
        return self._run_analysis("n_rankings", ErcAnalyses.count_rankings)

    @property
    def necessity(self) -> Necessity | None:
        """Which constraints can be removed without changing any winner."""
        return self._run_analysis("necessity", ErcAnalyses.classify_necessity)

    @property
    def mini_tableaux(self) -> Ercs | None:
        """The pairs with exactly one W and some L: each is a ranking argument by itself."""
        return self._run_analysis("mini_tableaux", ErcAnalyses.find_mini_tableaux)

    @property
    def conflict(self) -> ErcSubset | None:
        """If no ranking exists, a minimal inconsistent set of pairs."""
        return self._run_analysis("conflict", ErcAnalyses.find_conflict, if_consistent=False)

    @property
    def independent_conflicts(self) -> IndependentConflicts | None:
        """If no ranking exists, minimal conflicts that share no input. The first is `conflict`."""
        return self._run_analysis(
            "independent_conflicts", ErcAnalyses.find_independent_conflicts, if_consistent=False
        )

    @property
    def bounded(self) -> list[BoundedWinner] | None:
        """If no ranking exists, the winners that are harmonically bounded."""
        return self._run_analysis("bounded", ErcAnalyses.find_bounded_winners, if_consistent=False)

    @property
    def weights_would_fit(self) -> bool | None:
        """If no ranking exists, whether a Harmonic Grammar fits the data."""
        if self.tableaux.source.is_comparative or list_directional_constraints(self.tableaux):
            return None
        return self._run_analysis(
            "weights_would_fit", ErcAnalyses.has_hg_weights, if_consistent=False
        )

    def details(self) -> dict[str, Any]:
        """Run all analyses, and return the JSON entries of those that are not None."""
        necessity, mini_tableaux, conflict = self.necessity, self.mini_tableaux, self.conflict
        entries = {
            "consistent": self.consistent,
            "share_set_aside": None if self.consistent is None else self.ercs.excluded_token_share,
            "arguments": _serialize_items(self.arguments, RankingArgument._asdict),
            "support": _serialize_items(self.support, ErcSubset.to_dict),
            "n_rankings": self.n_rankings,
            "necessity": necessity.status if necessity else None,
            "removable_together": necessity.removable_together if necessity else None,
            "mini_tableaux": None if mini_tableaux is None else serialize_pairs(mini_tableaux),
            "conflict": conflict.to_dict() if conflict else None,
            "bounded": _serialize_items(self.bounded, lambda winner: winner.to_dict(self.tableaux)),
            "weights_would_fit": self.weights_would_fit,
        }
        if self.n_rankings and (log_count := log10(self.n_rankings)) > _MAX_JSON_DIGITS:
            entries |= {"n_rankings": None, "log10_n_rankings": log_count}
        return {key: value for key, value in entries.items() if value is not None}


def _serialize_items[T](
    items: list[T] | None, serialize: Callable[[T], object]
) -> list[object] | None:
    return None if items is None else [serialize(item) for item in items]


def share_analyses(results: Iterable[Result]) -> None:
    """Make ranking results with equal ERCs share their analyses, so that each runs once.

    Args:
        results: Results that were all learned from the same tableaux. Those that are no
            `RankingResult` are ignored.
    """
    cache: dict[Hashable, ErcAnalyses] = {}
    for result in results:
        if isinstance(result, RankingResult):
            result._analyses = cache.setdefault(result._analyses.cache_key, result._analyses)


def build_ranking(
    ercs: Ercs, erc_matrix: ErcMatrix, strata: Sequence[Sequence[int]]
) -> Ranking | None:
    """Convert strata of column indices to a `Ranking`; None if they omit a constraint.

    The ranking's solution set is all rankings that satisfy `erc_matrix`.
    """
    tableaux = ercs.tableaux
    if sum(map(len, strata)) != tableaux.n_constraints:
        return None
    solution_set = RankingSet(tableaux.constraints, ercs, erc_matrix.list_dominations())
    return replace(Ranking.from_columns(strata, tableaux), solution_set=solution_set)


def build_ranking_result(
    ercs: Ercs,
    erc_matrix: ErcMatrix,
    ranking: Ranking | None,
    settings: RankingSettings,
    *,
    notes: Iterable[Problem] = (),
    findings: Iterable[Finding] = (),
    history: History | None = None,
    omitted: Mapping[str, str] | None = None,
    tableaux: Tableaux | None = None,
    choice_log: ChoiceLog | None = None,
) -> RankingResult:
    """Build the complete result of a ranking learner.

    Args:
        ercs: The training pairs.
        erc_matrix: The same pairs as bit masks, followed by the a priori rankings.
        ranking: The value of `build_ranking`.
        settings: The learner's settings.
        notes: The learner's notes, which follow those on data that form no pair.
        findings: The learner's additional outputs, in report order.
        history: The learning curve, if any.
        omitted: The analyses to skip, each with the reason.
        tableaux: The tableaux to report and predict; by default, those of `ercs`.
        choice_log: The decisions that led to `ranking`, if they were recorded.
    """
    return RankingResult(
        tableaux=ercs.tableaux if tableaux is None else tableaux,
        settings=settings,
        grammar=ranking,
        ercs=ercs,
        erc_matrix=erc_matrix,
        notes=(*describe_excluded_data(ercs), *notes),
        findings=tuple(findings),
        history=history,
        choice_log=choice_log,
        omitted=dict(omitted or {}),
    )
