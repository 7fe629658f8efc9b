"""MaxEnt grammars whose weights vary with covariates and by group.

Slopes are the scaling factors of Coetzee and Kawahara (2013); random offsets give the
mixed-effects MaxEnt of Zymet (2018).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, override

import numpy as np
lazy from scipy.stats import qmc

from learners.column_terms import Term
from learners.grammars.maxent import MaxEnt
from learners.prediction import Prediction
from otio import InputError, Tableaux
from otio.arrays import Bools, Floats, Ints, compute_log_softmax
from otio.covariates import INPUT_COLUMN

_MAX_NODE_COUNT = 1 << 13
_MAX_RADIUS = 6.0  # Of the quadrature grid, in standard deviations.
_MAX_NODE_SPACING = 0.75  # In standard deviations.
_MAX_LOG_ODDS_SPACING = 1.25  # The trapezoid rule's error is about exp(-2π² / spacing).
_CHUNK_SIZE = 1 << 20


@dataclass(frozen=True)
class Slope:
    """The increase in the weight of `constraint` per unit of the column `covariate`."""

    covariate: str
    constraint: str
    slope: float

    @property
    def term(self) -> Term:
        return Term(self.covariate, self.constraint)


@dataclass(frozen=True)
class RandomEffect:
    """The `offsets` to the weight of `constraint` by level of `group`, and their `sd`."""

    group: str
    constraint: str
    sd: float
    offsets: Mapping[str, float]

    def find_offsets(self, tableaux: Tableaux) -> Floats:
        """Return each tableau's offset: NaN if its level is new, or if the column is absent."""
        if self.group not in tableaux.column_names:
            return np.full(tableaux.n_inputs, np.nan)
        labels, indices = tableaux.get_levels(self.group)
        return np.array([self.offsets.get(label, np.nan) for label in labels])[indices]


@dataclass(frozen=True)
class MixedMaxEnt(MaxEnt):
    """MaxEnt in which a tableau's weights are `values` + slopes × covariates + offsets.

    Args:
        values: Each constraint's weight where all covariates and offsets are 0.
        slopes: The slopes on numeric covariates.
        random_effects: The offsets by group.
        new_groups: For a level without an offset, "average" integrates the probabilities over
            the normal distribution of offsets, and "typical" takes the offset to be 0.

    Example:
        >>> import otio
        >>> tableaux = otio.build(["pat", "kat"], lambda x: [x, x[:2]], {"*Coda": "t$"})
        >>> effect = RandomEffect("input", "*Coda", sd=2, offsets={"pat": -1})
        >>> MixedMaxEnt({"*Coda": 1}, random_effects=[effect]).predict(tableaux).round(2).tolist()
        [0.5, 0.5, 0.35, 0.65]
    """

    slopes: Sequence[Slope] = ()
    random_effects: Sequence[RandomEffect] = ()
    new_groups: Literal["average", "typical"] = "average"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "slopes", tuple(self.slopes))
        object.__setattr__(self, "random_effects", tuple(self.random_effects))
        if self.new_groups not in ("average", "typical"):
            raise InputError(f"new_groups must be average or typical, not {self.new_groups!r}.")
        terms: list[Slope | RandomEffect] = [*self.slopes, *self.random_effects]
        for term in terms:
            if term.constraint not in self.values:
                raise InputError(f"{term.constraint} has a slope or offsets, but no weight.")
        numbers = [slope.slope for slope in self.slopes]
        for effect in self.random_effects:
            numbers += [effect.sd, *effect.offsets.values()]
        if not all(map(math.isfinite, numbers)):
            raise InputError("Every slope, offset and standard deviation must be a finite number.")

    @property
    def covariate_columns(self) -> tuple[str, ...]:
        """The covariates on which the weights depend."""
        columns = [slope.covariate for slope in self.slopes]
        columns += [effect.group for effect in self.random_effects]
        return tuple(column for column in dict.fromkeys(columns) if column != INPUT_COLUMN)

    @cached_property
    def _fixed_grammar(self) -> MaxEnt:
        """The grammar without offsets, for the output of `add_slope_columns`."""
        slopes = {slope.term.slope_name: slope.slope for slope in self.slopes}
        return MaxEnt({**self.values, **slopes}, self.temperature, solution_set=self.solution_set)

    @override
    def _evaluate(self, tableaux: Tableaux, seed: int) -> Prediction:
        expanded = add_slope_columns(tableaux, [slope.term for slope in self.slopes])
        fixed = self._fixed_grammar.evaluate(expanded)
        if not self.random_effects:
            return replace(fixed, tableaux=tableaux)
        assert fixed.log_probabilities is not None
        names = list(dict.fromkeys(effect.constraint for effect in self.random_effects))
        means, variances = np.zeros((2, tableaux.n_inputs, len(names)))
        for effect in self.random_effects:
            offsets, column = effect.find_offsets(tableaux), names.index(effect.constraint)
            means[:, column] += np.nan_to_num(offsets)
            if self.new_groups == "average":
                variances[:, column] += np.isnan(offsets) * effect.sd**2
        violations = tableaux.violations[:, [self.constraints.index(name) for name in names]]
        minima = tableaux.reduce_by_tableau(violations, np.minimum)
        violations = (violations - minima[tableaux.tableau_index]) / self.temperature
        logits = fixed.log_probabilities - (violations * means[tableaux.tableau_index]).sum(axis=1)
        logs = compute_log_softmax(logits, tableaux.offsets[:-1], tableaux.sizes)
        loadings = violations * np.sqrt(variances)[tableaux.tableau_index]
        _average_over_offsets(tableaux, logs, loadings)
        return Prediction(
            tableaux, np.exp(logs), log_probabilities=logs, undetermined=fixed.undetermined
        )

    @override
    def to_summary_dict(self) -> dict[str, Any]:
        entries = {key: items for key, items in self._serialize_terms().items() if items}
        return super().to_summary_dict() | entries

    @override
    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self._serialize_terms()

    def _serialize_terms(self) -> dict[str, list[dict[str, Any]]]:
        return {
            "slopes": [asdict(slope) for slope in self.slopes],
            "random_effects": [asdict(effect) for effect in self.random_effects],
        }

    @override
    @classmethod
    def _from_entries(cls, entries: dict[str, Any]) -> Self:
        entries["slopes"] = [Slope(**slope) for slope in entries["slopes"]]
        entries["random_effects"] = [RandomEffect(**item) for item in entries["random_effects"]]
        return super()._from_entries(entries)

    @property
    @override
    def coefficient_count(self) -> int:
        return len(self.values) + len(self.slopes)


def add_slope_columns(tableaux: Tableaux, terms: Sequence[Term]) -> Tableaux:
    """Append a column per term: the violations of its constraint times its covariate."""
    if not terms:
        return tableaux
    names = [term.slope_name for term in terms]
    if duplicates := set(names) & set(tableaux.constraints):
        raise InputError(f"A constraint has the name of the slope '{min(duplicates)}'. Rename it.")
    columns = [
        tableaux.violations[:, tableaux.constraints.index(term.constraint)]
        * tableaux.get_numeric_column(term.column)[tableaux.tableau_index]
        for term in terms
    ]
    return tableaux.replace(
        constraints=[*tableaux.constraints, *names],
        abbreviations=[*tableaux.abbreviations, *names],
        faithfulness=[*tableaux.faithfulness, *[False] * len(names)],
        violations=np.column_stack([tableaux.violations, *columns]),
    )


def _average_over_offsets(tableaux: Tableaux, log_probabilities: Floats, loadings: Floats) -> None:
    """Replace `log_probabilities` by those of the mean probabilities over unknown offsets.

    Args:
        tableaux: The data.
        log_probabilities: The log probabilities where the unknown offsets are 0.
        loadings: Candidates × constraints: the penalty per standard deviation of the unknown
            offset. Each column's minimum in a tableau is 0.
    """
    ranges = tableaux.reduce_by_tableau(loadings, np.maximum)
    # Tableaux of one size whose ranges round up to the same powers of 2 share their nodes.
    rounded = np.where(ranges > 0, 2 ** np.ceil(np.log2(np.maximum(ranges, 1))), 0)
    pending = np.flatnonzero(ranges.any(axis=1))
    keys, key_indices = np.unique(
        np.c_[tableaux.sizes, rounded][pending], axis=0, return_inverse=True
    )
    for key_index, (size, *key_ranges) in enumerate(keys):
        is_active: Bools = np.array(key_ranges) > 0
        nodes, log_weights = _build_normal_nodes(np.array(key_ranges)[is_active])
        starts = tableaux.offsets[pending[key_indices == key_index]]
        rows: Ints = starts[:, None] + np.arange(int(size))
        chunk_count = min(rows.size * len(nodes) // _CHUNK_SIZE + 1, len(rows))
        for chunk in np.array_split(rows, chunk_count):
            logits = log_probabilities[chunk, None] - loadings[chunk][:, :, is_active] @ nodes.T
            logits += log_weights - _compute_log_sum(logits, axis=1)
            log_probabilities[chunk] = _compute_log_sum(logits, axis=2)[:, :, 0]


def _compute_log_sum(logs: Floats, axis: int) -> Floats:
    """Compute log-sum-exp along `axis`, without the import time of SciPy."""
    maxima = logs.max(axis=axis, keepdims=True)
    return np.asarray(maxima + np.log(np.exp(logs - maxima).sum(axis=axis, keepdims=True)))


def _build_normal_nodes(ranges: Floats) -> tuple[Floats, Floats]:
    """Return nodes and log weights that integrate softmax over a standard normal distribution.

    The trapezoid rule converges geometrically for this integrand (Trefethen and Weideman 2014).
    If its grid is too large, a fixed Sobol sequence is used, with an error of about 0.001.

    Args:
        ranges: For each dimension, the largest change in log odds per standard deviation.
    """
    spacings = np.minimum(_MAX_NODE_SPACING, _MAX_LOG_ODDS_SPACING / ranges)
    half_counts = np.ceil(_MAX_RADIUS / spacings)
    if np.prod(2 * half_counts + 1) > 2 * _MAX_NODE_COUNT:
        sampler = qmc.MultivariateNormalQMC(np.zeros(len(ranges)), rng=0)
        return sampler.random(_MAX_NODE_COUNT), np.full(_MAX_NODE_COUNT, -np.log(_MAX_NODE_COUNT))
    axes = [np.arange(-count, count + 1) for count in half_counts]
    nodes = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(ranges)) * spacings
    log_weights = -(nodes**2).sum(axis=1) / 2
    return nodes, log_weights - _compute_log_sum(log_weights, axis=0)
