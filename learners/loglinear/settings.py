"""The settings of the MaxEnt learner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Literal

import numpy as np

from learners.column_terms import NO_CLUSTERS, ColumnTerms, parse_terms
from learners.errors import SettingError
from learners.loglinear.objective import BoundsAndPrior
from learners.online.settings import OnlineSettings
from learners.settings import SeedSettings, broadcast_values, setting
from otio import Tableaux
from otio.arrays import Bools, Floats
from otio.text import format_list, format_option

ConstraintValues = float | Mapping[str, float] | None
"""One value for all constraints, or values by constraint name."""

DEFAULT_RESTARTS = 20
MAX_DEFAULT_RESTARTS = 200
_SIGMA_RANGE = 1e-100, 1e100
_BATCH_OPTIONS = (
    "tests",
    "against",
    "profile",
    "bootstrap",
    "folds",
    "sigmas",
    "restarts",
    "scale",
    "random",
    "cluster",
    "fold_by",
)


@dataclass(frozen=True, kw_only=True)
class MaxEntSettings(OnlineSettings):
    """The options of `maxent`. By default weights are non-negative and otherwise unconstrained."""

    sigma: ConstraintValues = setting(
        None,
        "The standard deviation of a Gaussian prior, whose penalty is (w - mu)² / (2 sigma²).",
        above=0,
        parser="values",
    )
    sigma2: ConstraintValues = setting(
        None, "The same prior given by its variance, sigma squared.", above=0, parser="values"
    )
    mu: ConstraintValues = setting(None, "The mean of the prior. By default 0.", parser="values")
    priors: Mapping[str, tuple[float, float]] | None = setting(
        None,
        "A table of constraints with their mu and sigma. The options above cover the others.",
        parser="priors",
    )
    priors_kind: str | None = setting(
        None, "The format of the table of priors: otsoft, maxent-grammar-tool or maxent.ot."
    )
    lower: ConstraintValues = setting(
        None, "The lower bound of the weights. By default 0.", parser="values"
    )
    upper: ConstraintValues = setting(
        None, "The upper bound of the weights. By default none.", parser="values"
    )
    fixed: ConstraintValues = setting(None, "Weights that are given, not fitted.", parser="values")
    negative_weights: bool = setting(False, "Allow negative weights.")
    scale: ColumnTerms = setting(
        (), "Add to these weights a fitted slope on a numeric column. May be repeated."
    )
    random: ColumnTerms = setting(
        (), "Give each value of a column its own offset to these weights. May be repeated."
    )
    new_groups: Literal["average", "typical"] = setting(
        "average", "Predict a group without an offset by averaging over offsets, or with offset 0."
    )
    cluster: Sequence[str] = setting(
        (),
        f"The columns for cluster-robust errors and tests, or {NO_CLUSTERS}. By default the "
        "grouping columns that have no random effect or slope.",
    )
    tokens: int | None = setting(
        None, "The number of observations per input, if frequencies are proportions.", at_least=1
    )
    confidence: float = setting(
        0.95, "The confidence level of intervals.", at_least=0.5, at_most=0.999999
    )
    profile: bool = setting(False, "Find intervals by profile likelihood, for every weight.")
    tests: bool = setting(False, "Test each constraint by the likelihood ratio of dropping it.")
    against: Sequence[str] = setting((), "Test against the grammar without these constraints.")
    folds: int | None = setting(None, "Cross-validate in this many folds.", at_least=2)
    fold_by: str | None = setting(
        None, "Cross-validate, holding out whole values of this column. By default inputs."
    )
    sigmas: Sequence[str] = setting((), "Choose sigma among these numbers by cross-validation.")
    bootstrap: int | None = setting(
        None, "Refit to this many resamples of the data.", at_least=2, at_most=1_000_000
    )
    resample: str | None = setting(
        None,
        "The unit that the bootstrap resamples: tokens, inputs or a column. By default the "
        "column that groups the tokens, or else tokens.",
    )
    restarts: int | None = setting(
        None,
        f"With hidden structure, the number of starts. By default {DEFAULT_RESTARTS}, or up to "
        f"{MAX_DEFAULT_RESTARTS} until two reach the best fit.",
        at_least=1,
        at_most=100_000,
    )
    online: bool = setting(False, "Train by stochastic gradient ascent, one token at a time.")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            object.__setattr__(self, "sigmas", tuple(dict.fromkeys(map(float, self.sigmas))))
        except ValueError:
            raise SettingError("sigmas must be numbers, as in 0.5,1,10.") from None
        self._validate_prior_options()
        if self.resample not in (None, "tokens") and not self.bootstrap:
            raise SettingError(f"resample is for the bootstrap: add {format_option('bootstrap')}.")
        _validate_sigmas(np.array(self.sigmas, dtype=np.float64))
        for option in ("scale", "random"):
            terms = parse_terms(getattr(self, option), option)
            object.__setattr__(self, option, tuple(map(str, terms)))
        self._validate_mode_options()
        self._validate_group_options()

    def _validate_group_options(self) -> None:
        if NO_CLUSTERS in self.cluster and len(self.cluster) > 1:
            raise SettingError(f"{format_option('cluster', NO_CLUSTERS)} takes no columns.")
        random_option = format_option("random")
        if not self.random:
            if self._is_set("new_groups"):
                raise SettingError(f"{format_option('new_groups')} needs {random_option}.")
            return
        invalid = [format_option("restarts")] if self.restarts else []
        if self.resample == "tokens":
            invalid.append(format_option("resample", "tokens"))
        if invalid:
            raise SettingError(f"{format_list(invalid)} cannot be used with {random_option}.")

    def _validate_prior_options(self) -> None:
        sigma_options = [name for name in ("sigma", "sigma2", "sigmas") if self._is_set(name)]
        if len(sigma_options) > 1:
            raise SettingError(f"Give only one of {' and '.join(sigma_options)}.")
        if self.mu is not None and not sigma_options:
            raise SettingError("mu is the mean of a prior, which also needs sigma.")
        if not isinstance(self.priors, Mapping | None):
            raise SettingError("priors maps names to (mu, sigma), as otio.read_priors gives them.")
        named_constraints = {
            name
            for values in (self.mu, self.sigma, self.sigma2)
            if isinstance(values, Mapping)
            for name in values
        }
        if duplicates := [name for name in self.priors or {} if name in named_constraints]:
            raise SettingError(f"The table of priors already covers {format_list(duplicates)}.")
        if self.priors_kind and self.priors is None:
            raise SettingError("priors_kind describes a table of priors, and none is given.")

    def _validate_mode_options(self) -> None:
        """Reject batch options in online mode, and online options in batch mode."""
        if self.online:
            options, rule = list(_BATCH_OPTIONS), "cannot be used with"
        else:
            common = {field.name for field in fields(SeedSettings)}
            options = [field.name for field in fields(OnlineSettings) if field.name not in common]
            rule = "can be used only with"
        if invalid := [name for name in options if self._is_set(name)]:
            raise SettingError(f"{format_list(invalid)} {rule} {format_option('online', True)}.")

    def _is_set(self, name: str) -> bool:
        """Test whether the option `name` differs from its default."""
        value, default = getattr(self, name), self.__dataclass_fields__[name].default
        return bool(value) if default == () else bool(value != default)

    @property
    def is_stochastic(self) -> bool:
        return bool(self.online or self.bootstrap or self.cross_validates)

    @property
    def cross_validates(self) -> bool:
        return bool(self.folds or self.sigmas or self.fold_by)

    def build_against_mask(self, tableaux: Tableaux) -> Bools:
        """Mark the constraints of `tableaux` that `against` names."""
        mask = np.zeros(tableaux.n_constraints, dtype=bool)
        for name in self.against:
            mask[tableaux.find_column(name, format_option("against"))] = True
        return mask

    def has_lower_bound(self, name: str) -> bool:
        """Test whether the option `lower` sets a bound for the constraint `name`."""
        return name in self.lower if isinstance(self.lower, Mapping) else self.lower is not None

    def build_bounds(self, names: Sequence[str]) -> BoundsAndPrior:
        """Return the bounds and priors of the constraints `names`.

        The keys of per-constraint options must already be resolved by `preprocess_tableaux`.
        """
        lower = broadcast_values(self.lower, names, -np.inf if self.negative_weights else 0)
        upper = broadcast_values(self.upper, names, np.inf)
        fixed = broadcast_values(self.fixed, names, np.nan)
        is_fixed = ~np.isnan(fixed)
        lower[is_fixed] = upper[is_fixed] = fixed[is_fixed]
        if infeasible := [names[index] for index in np.flatnonzero(lower > upper).tolist()]:
            raise SettingError(
                f"The upper bound lies below the lower one for {format_list(infeasible)}."
            )
        mu = broadcast_values(self.mu, names, 0)
        variance = broadcast_values(self.sigma2, names, np.nan)
        sigma = np.fmin(broadcast_values(self.sigma, names, np.nan), variance**0.5)  # NaN: unset.
        priors = self.priors or {}
        for index, name in enumerate(names):
            if name in priors:
                mu[index], sigma[index] = priors[name]
            elif isinstance(self.mu, Mapping) and name in self.mu and np.isnan(sigma[index]):
                raise SettingError(f"{name} has a mu but no sigma.")
        _validate_sigmas(sigma[~np.isnan(sigma)])
        if not np.isfinite(mu).all():
            raise SettingError("mu must be a finite number.")
        precision = np.where(np.isnan(sigma) | (lower == upper), 0, sigma**-2.0)
        return BoundsAndPrior(lower, upper, np.where(precision > 0, mu, 0), precision)


def _validate_sigmas(sigmas: Floats) -> None:
    min_sigma, max_sigma = _SIGMA_RANGE
    if not ((min_sigma <= sigmas) & (sigmas <= max_sigma)).all():
        raise SettingError(f"sigma must be above 0, between {min_sigma} and {max_sigma}.")
