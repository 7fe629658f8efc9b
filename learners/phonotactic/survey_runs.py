"""The settings of a survey, and the runs of its learners on a single language.

A language is a set of licit forms: inputs whose faithful candidate is optimal. A learner
overgenerates if its ranking makes any other form licit.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from learners.demotion.choice_rules import (
    TiedChoiceRule,
    find_possible_overgeneration,
    list_free_choices,
    make_bcd_rule,
    make_lfcd_rule,
    sample_ranking,
)
from learners.demotion.forms import FaithfulForms, Strata
from learners.demotion.specificity import SpecificityGraph
from learners.erc.matrix import resolve_apriori_columns
from learners.errors import OutOfSteps, SettingError
from learners.phonotactic.cedra_training import (
    CalibrationSettings,
    Trainer,
    compute_start_values,
    convert_to_strata,
)
from learners.phonotactic.exclusion import exclude_unobserved_forms
from learners.phonotactic.language_types import classify_language
from learners.progress import Budget
from learners.settings import AprioriSettings, SeedSettings, setting, spawn_seeds
from otio.text import format_list, format_option

BATCH_LEARNERS = ("cd", "bcd", "bcd-nonspecific", "lfcd")
DEFAULT_LEARNERS = ("cd", "bcd", "lfcd", "cedra", "restrictive")
LEARNERS = (*DEFAULT_LEARNERS, "bcd-nonspecific")


@dataclass(frozen=True, kw_only=True)
class SurveySettings(CalibrationSettings, AprioriSettings, SeedSettings):
    """The options of `survey`."""

    learners: Sequence[str] = setting(
        (),
        f"The learners to try. By default: {','.join(DEFAULT_LEARNERS)}. "
        "bcd-nonspecific is BCD without the preference for specific faithfulness.",
    )
    show_languages: Sequence[str] = setting(
        (), "Add the ranking conditions and diagrams of these languages, by number."
    )
    runs: int = setting(20, "The number of runs per learner and language.", at_least=1)
    max_patterns: int = setting(100_000, "The maximum number of grammars.", at_least=1)
    max_languages: int = setting(5_000, "The maximum number of languages.", at_least=1)
    max_steps: int = setting(
        100_000, "The step limit of each search within a language.", at_least=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        names = tuple(dict.fromkeys(name.lower() for name in self.learners)) or DEFAULT_LEARNERS
        if unknown := [name for name in names if name not in LEARNERS]:
            raise SettingError(
                f"A survey tries {format_list(LEARNERS)}, not {format_list(unknown)}."
            )
        object.__setattr__(self, "learners", names)
        numbers = tuple(map(str, self.show_languages))
        if not all(number.isdecimal() for number in numbers):
            raise SettingError(f"{format_option('show_languages')} takes numbers, such as 1,7.")
        object.__setattr__(self, "show_languages", numbers)

    @property
    def language_numbers(self) -> list[int]:
        """The distinct numbers in `show_languages`."""
        return list(dict.fromkeys(map(int, self.show_languages)))


class Language(NamedTuple):
    """A language of the typology, with each learner's results. The mappings are keyed by learner.

    Attributes:
        forms: The licit forms.
        n_grammars: The number of grammars in the typology that generate the language.
        type: Its key in `LANGUAGE_TYPES`; None if the classification was omitted.
        restrictive: The proportion of runs that generate exactly `forms`.
        let_in: Each overgenerated form, with the proportion of runs that generate it.
        can_let_in: For the batch learners, the forms overgenerated under some tie-breaking.
        omitted: The analyses that exceeded their step limit, and are missing from the other fields.
        tested: Whether any grammar of the typology generates another form. If not, no run can
            overgenerate.
        form_indices: The tableau index of each of `forms`.
    """

    forms: list[str]
    n_grammars: int
    type: int | None
    restrictive: dict[str, float]
    let_in: dict[str, list[tuple[str, float]]]
    can_let_in: dict[str, list[str]]
    omitted: list[str]
    tested: bool = True
    form_indices: Sequence[int] = ()

    @property
    def can_fail(self) -> dict[str, bool]:
        """For each batch learner, whether it overgenerates under some tie-breaking."""
        return {name: bool(forms) for name, forms in self.can_let_in.items()}


class LanguageJob(NamedTuple):
    """The input indices of a language's licit forms, its number of grammars, and a seed."""

    licit: Sequence[int]
    grammar_count: int
    seed: int


class SurveyRunner:
    """The state that all languages of a survey share.

    Args:
        forms: The inputs, with their faithful candidates.
        specificity: For each faithfulness constraint, the constraints more general than it.
        settings: The learners to run, and their options.
    """

    def __init__(
        self, forms: FaithfulForms, specificity: SpecificityGraph, settings: SurveySettings
    ) -> None:
        self.forms, self.specificity, self.settings = forms, specificity, settings
        self.apriori = resolve_apriori_columns(settings.apriori, forms.tableaux.constraints)
        self.erc_matrix = forms.erc_matrix.with_dominations(self.apriori)

    def evaluate_language(self, job: LanguageJob) -> Language:
        """Classify the language, and train every learner on its licit forms."""
        forms, erc_matrix, licit = self.forms, self.erc_matrix, set(job.licit)
        apriori_mask = erc_matrix.all_mask ^ erc_matrix.data_mask
        erc_mask = forms.build_pair_mask(licit) | apriori_mask
        unobserved = [form for form in forms.form_indices if form not in licit]
        language_type, omitted = None, []
        try:
            budget = self._create_budget()
            language_type = classify_language(forms, licit, self.specificity, self.apriori, budget)
        except OutOfSteps:
            omitted.append("type")

        restrictive, let_in, can_let_in = {}, {}, {}
        for name in self.settings.learners:
            try:
                rankings = self._run_learner(name, erc_mask, unobserved, job.seed)
                overgenerated = [self._find_possible_forms(strata) - licit for strata in rankings]
            except OutOfSteps:
                omitted.append(name)
                continue
            restrictive[name] = overgenerated.count(set()) / len(rankings)
            run_counts = Counter(form for run_forms in overgenerated for form in run_forms)
            proportions = [run_counts[form] / len(rankings) for form in sorted(run_counts)]
            let_in[name] = list(zip(forms.get_labels(run_counts), proportions, strict=True))
            if name in BATCH_LEARNERS:
                try:
                    rule, budget = self._build_choice_rule(name), self._create_budget()
                    possible = find_possible_overgeneration(
                        forms, erc_matrix, erc_mask, rule, unobserved, budget
                    )
                    can_let_in[name] = forms.get_labels(possible)
                except OutOfSteps:
                    omitted.append(f"tie-breaks of {name}")
        labels = forms.get_labels(licit)
        return Language(
            labels,
            job.grammar_count,
            language_type,
            restrictive,
            let_in,
            can_let_in,
            omitted,
            form_indices=job.licit,
        )

    def _create_budget(self) -> Budget:
        return Budget("A search", self.settings.max_steps)

    def _build_choice_rule(self, name: str) -> TiedChoiceRule:
        """Return the rule by which the batch learner `name` chooses constraints to rank next."""
        is_faithfulness = self.forms.tableaux.faithfulness
        match name:
            case "bcd":
                return make_bcd_rule(is_faithfulness, self.specificity, self._create_budget())
            case "bcd-nonspecific":  # footnote 3 of Magri's paper
                return make_bcd_rule(is_faithfulness, {}, self._create_budget())
            case "lfcd":
                return make_lfcd_rule(is_faithfulness, self.specificity)
            case _:
                return list_free_choices

    def _run_learner(
        self, name: str, erc_mask: int, unobserved: list[int], seed: int
    ) -> list[Strata]:
        """Return the strata of each run. `restrictive` is deterministic, so it runs once."""
        erc_matrix, settings = self.erc_matrix, self.settings
        run_seeds = spawn_seeds(seed, settings.runs)
        if name in BATCH_LEARNERS:
            return [
                sample_ranking(erc_matrix, self._build_choice_rule(name), run_seed, erc_mask)
                for run_seed in run_seeds
            ]
        if name == "cedra":
            trainer = Trainer(erc_matrix, erc_mask, self.specificity, settings)
            start_values = compute_start_values(self.forms.tableaux, self.specificity, settings)
            histories = (trainer.train(start_values, run_seed) for run_seed in run_seeds)
            return [convert_to_strata(history.values[-1]) for history in histories]
        budget = self._create_budget()
        search = exclude_unobserved_forms(self.forms, erc_matrix, erc_mask, unobserved, budget)
        if not search.finished:
            raise OutOfSteps("The exact search did not finish.")
        return [search.strata]

    def _find_possible_forms(self, strata: Strata) -> set[int]:
        """Return the forms that are licit in some total order that refines `strata`."""
        always_licit, sometimes_licit = self.forms.classify_forms(strata)
        return {*always_licit, *sometimes_licit}
