"""A record of the criteria by which a choice rule narrowed the free constraints at each step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from learners.demotion.specificity import SpecificityGraph
from learners.erc.matrix import ChoiceRule, DemotionState

type CriterionName = Literal[
    "markedness", "activeness", "specificity", "autonomy", "freeing-up", "immediate freeing-up"
]


class Criterion(NamedTuple):
    """An applied criterion, with the choices that passed it. A choice is a list of columns."""

    name: CriterionName
    choices: list[list[int]]


@dataclass
class ChoiceLog:
    """The decisions of one run of constraint demotion.

    Attributes:
        form: The variant of the learner. "paper" breaks ties at random.
        specificity: The specificity relation that the rule used.
        criteria: For each step, the criteria in the order of application.
        chosen: For each step, the columns that were ranked.
    """

    form: Literal["otsoft", "paper"] = "otsoft"
    specificity: SpecificityGraph = field(default_factory=dict)
    criteria: list[list[Criterion]] = field(default_factory=list)
    chosen: list[list[int]] = field(default_factory=list)

    @classmethod
    def from_strata(cls, strata: list[list[int]]) -> ChoiceLog:
        """Build the log of RCD, which applies no criterion."""
        return cls(criteria=[[] for _ in strata], chosen=strata)

    def wrap_rule(self, rule: ChoiceRule) -> ChoiceRule:
        """Return `rule`, changed to start a step in this log on each call."""

        def select_stratum(state: DemotionState) -> Sequence[int]:
            self.criteria.append([])
            self.chosen.append(sorted(rule(state)))
            return self.chosen[-1]

        return select_stratum


def record_subsets(log: ChoiceLog | None, name: CriterionName, subsets: list[list[int]]) -> None:
    """Record in the current step of `log`, unless it is None, the `subsets` that passed."""
    if log is not None:
        log.criteria[-1].append(Criterion(name, subsets))


def record_columns(log: ChoiceLog | None, name: CriterionName, columns: Iterable[int]) -> None:
    """Record in the current step of `log`, unless it is None, the single `columns` that passed."""
    if log is not None:
        record_subsets(log, name, [[column] for column in columns])
