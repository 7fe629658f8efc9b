"""The settings that all online learners share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from learners.errors import SettingError
from learners.settings import AprioriSettings, SeedSettings, setting
from otio.text import format_option

_REPLACED_BY_SCHEDULE = (
    "trials",
    "stages",
    "plasticity",
    "final_plasticity",
    "faithfulness_plasticity",
)


@dataclass(frozen=True, kw_only=True)
class OnlineSettings(AprioriSettings, SeedSettings):
    """The schedule and start values. The learner chooses a default for each that is None."""

    trials: int | None = setting(
        None,
        "The number of forms presented. By default 1,000,000, or more for large files.",
        at_least=1,
    )
    stages: int | None = setting(
        None,
        "The number of equal stages over which the plasticity decreases. By default 4.",
        at_least=1,
        at_most=10_000,
    )
    plasticity: float | None = setting(
        None,
        "The learning rate of the first stage. The default depends on the data.",
        at_least=0,
    )
    final_plasticity: float | None = setting(
        None, "The learning rate of the last stage. By default 0.001 or less.", above=0
    )
    faithfulness_plasticity: float | None = setting(
        None,
        "The initial plasticity of faithfulness constraints. It decreases at the same rate.",
        at_least=0,
    )
    schedule: Sequence[Sequence[float | None]] | None = setting(
        None,
        "A table with one row per stage: Trials, PlastMark, PlastFaith, NoiseMark, NoiseFaith.",
        parser="schedule",
    )
    start: float | Mapping[str, float] | None = setting(
        None, "Start values. By default 100 for ranking values, 0 for weights.", parser="values"
    )
    start_markedness: float | None = setting(None, "The start value of markedness constraints.")
    start_faithfulness: float | None = setting(None, "The start value of faithfulness constraints.")
    gap: float | None = setting(
        None,
        "The minimum difference within an a priori pair. By default ten times the noise, if any.",
        at_least=0,
    )
    exact_proportions: bool = setting(
        False, "Present the forms in their exact proportions, shuffled, and not by random draws."
    )
    full_history: bool = setting(False, "Record every error, as in OTSoft's FullHistory file.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.schedule is not None and self._explicit_schedule_settings:
            name = self._explicit_schedule_settings[0]
            raise SettingError(f"The schedule already sets {name}: give only one of them.")

    @property
    def _explicit_schedule_settings(self) -> list[str]:
        """The names of the settings that were given and that `schedule` would replace."""
        return [name for name in _REPLACED_BY_SCHEDULE if getattr(self, name) is not None]

    @property
    def has_default_schedule(self) -> bool:
        """Whether trials and plasticities all have their defaults."""
        return self.schedule is None and not self._explicit_schedule_settings


@dataclass(frozen=True, kw_only=True)
class NoiseSettings(OnlineSettings):
    """The additional settings of learners whose grammar has evaluation noise."""

    noise: float | None = setting(
        None,
        "The noise's standard deviation. By default 2 for gla, and usually 1 for nhg.",
        at_least=0,
    )
    final_noise: float | None = setting(
        None, "The noise of the last stage and of the grammar, if it is to change.", above=0
    )
    faithfulness_noise: float | None = setting(
        None, "The initial noise of faithfulness constraints. It changes at the same rate.", above=0
    )
    resample_parse: bool = setting(
        False,
        "With hidden structure, parse under independent noise after an error (Jarosz's RRIP).",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.noise == 0 and (self.final_noise or self.faithfulness_noise):
            raise SettingError(
                "A noise of 0 applies to all stages and all constraints: omit "
                f"{format_option('final_noise')} and {format_option('faithfulness_noise')}."
            )
