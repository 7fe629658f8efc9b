"""The Laplace approximation to the marginal likelihood of mixed-effects MaxEnt, and its gradient.

A random term adds `sd * u[level]` to one constraint's weight, where u is standard normal. As in
lme4 (Bates et al. 2015, Fitting linear mixed-effects models using lme4), the marginal loss is

    loss(weights, sds, û) + |û|² / 2 + log det H / 2,

where û minimizes the first two terms, and H is their Hessian with respect to u. The gradient is
exact: it includes the dependence of û and H on the parameters (Skaug and Fournier 2006).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from learners.column_terms import Term
from learners.errors import ConvergenceError
from learners.loglinear.objective import Likelihood
from learners.loglinear.offset_system import OffsetLayout, OffsetSystem
from otio import Tableaux
from otio.arrays import Bools, Floats, compute_log_softmax
from otio.covariates import Levels

_MAX_ITERATIONS = 200
_OFFSET_TOLERANCE = 1e-8
_MIN_STEP_LENGTH = 1e-12
_ARMIJO_FRACTION = 0.1  # The share of the predicted decrease that a step must attain.


class RandomDesign(NamedTuple):
    """The random terms of a model, for the attested tableaux.

    Attributes:
        terms: The grouping column and constraint of each term.
        levels: The attested levels of each term's column.
        differences: Terms × candidates: the violation differences of each term's constraint.
        layout: The indices of the offsets.
    """

    terms: Sequence[Term]
    levels: Sequence[Levels]
    differences: Floats
    layout: OffsetLayout

    @classmethod
    def from_tableaux(cls, tableaux: Tableaux, terms: Sequence[Term]) -> Self:
        if not tableaux.attested.all():
            tableaux = tableaux.select_inputs(tableaux.attested)
        columns = [tableaux.constraints.index(term.constraint) for term in terms]
        violations = tableaux.compact_violations[:, columns]
        differences = Likelihood(violations, tableaux.sizes, tableaux.counts).differences
        levels = [tableaux.get_levels(term.column) for term in terms]
        layout = OffsetLayout([term.column for term in terms], levels)
        return cls(terms, levels, np.array(differences.T, np.float64, order="C"), layout)

    @property
    def scales(self) -> Floats:
        """For each term, the root mean square of its nonzero differences; 1 if there are none."""
        counts = np.count_nonzero(self.differences, axis=1)
        mean_squares = (self.differences**2).sum(axis=1) / np.maximum(counts, 1)
        return np.sqrt(np.where(counts, mean_squares, 1))


class MarginalLoss:
    """The negative Laplace log likelihood, as a function of the weights followed by the sds.

    Args:
        likelihood: The training data, without separated candidates.
        design: The random terms, for all candidates.
        kept: A mask of the candidates of `design` that `likelihood` has.
    """

    def __init__(self, likelihood: Likelihood, design: RandomDesign, kept: Bools) -> None:
        self.likelihood, self.layout = likelihood, design.layout
        self.fixed_differences = np.array(likelihood.differences.T, np.float64, order="C")
        self.random_differences = np.ascontiguousarray(design.differences[:, kept])
        self.row_totals = likelihood.totals.repeat(likelihood.sizes)
        self.tableau_index = np.arange(len(likelihood.sizes)).repeat(likelihood.sizes)
        self._row_offset_indices = self.layout.indices[:, self.tableau_index]

    def sum_by_tableau(self, values: Floats) -> Floats:
        """Sum `values` along the last axis, from candidates to tableaux."""
        tableau_count = len(self.likelihood.sizes)
        rows = values.reshape(-1, values.shape[-1])
        sums = [np.bincount(self.tableau_index, row, tableau_count) for row in rows]
        return np.reshape(sums, (*values.shape[:-1], tableau_count))

    def subtract_means(self, values: Floats, probabilities: Floats) -> Floats:
        """Subtract each tableau's expectation from `values`, whose last axis is the candidates."""
        means = self.sum_by_tableau(values * probabilities)
        return np.asarray(values - means.take(self.tableau_index, axis=-1))

    def compute_penalties(self, sds: Floats, offsets: Floats) -> Floats:
        """Return each candidate's weighted violations under the standardized `offsets` alone."""
        return np.asarray(sds @ (self.random_differences * offsets[self._row_offset_indices]))

    def sum_by_offset(self, sds: Floats, values: Floats) -> Floats:
        """Apply the transpose of `compute_penalties` to `values`, one per candidate."""
        by_tableau = self.sum_by_tableau(self.random_differences * values)
        return self.layout.sum_by_offset(sds[:, None] * by_tableau)

    def evaluate(self, parameters: Floats, start: Floats) -> LaplacePoint:
        """Find û by Newton's method with step halving, from the standardized offsets `start`."""
        likelihood = self.likelihood
        weights, sds = np.split(parameters, [len(self.fixed_differences)])
        fixed_penalties = weights @ self.fixed_differences

        def compute_joint_loss(offsets: Floats) -> tuple[float, Floats]:
            penalties = fixed_penalties + self.compute_penalties(sds, offsets)
            logs = compute_log_softmax(-penalties, likelihood.starts, likelihood.sizes)
            return likelihood.compute_loss(logs) + float(offsets @ offsets) / 2, np.exp(logs)

        offsets = start
        loss, probabilities = compute_joint_loss(offsets)
        for _ in range(_MAX_ITERATIONS):
            expected = probabilities * self.row_totals
            centered = self.subtract_means(self.random_differences, probabilities)
            curvatures = self.sum_by_tableau((centered * expected)[:, None] * centered)
            system = OffsetSystem(self.layout, curvatures * np.outer(sds, sds)[:, :, None])
            gradient = offsets + self.sum_by_offset(sds, likelihood.counts - expected)
            step = system.solve(gradient)
            if np.abs(step).max() < _OFFSET_TOLERANCE:
                loss += system.log_determinant / 2
                return LaplacePoint(
                    self,
                    weights,
                    sds,
                    offsets,
                    step,
                    loss,
                    probabilities,
                    centered,
                    curvatures,
                    system,
                )
            max_loss, length = loss * (1 + 1e-12), 1.0
            loss, probabilities = compute_joint_loss(offsets - step)
            while not loss <= max_loss - _ARMIJO_FRACTION * length * (gradient @ step):
                if (length := length / 2) < _MIN_STEP_LENGTH:
                    break
                loss, probabilities = compute_joint_loss(offsets - length * step)
            offsets = offsets - length * step
        raise ConvergenceError.from_reason("the random offsets have no stable optimum")


@dataclass(frozen=True, eq=False)
class LaplacePoint:
    """The marginal loss at one value of the parameters.

    Attributes:
        function: The function that was evaluated.
        weights: The fixed weights.
        sds: The standard deviation of each term. The loss does not depend on its sign.
        offsets: û, the conditional modes of the standardized offsets.
        offset_errors: The Newton estimate of `offsets` minus the exact modes.
        loss: The negative marginal log likelihood.
        probabilities: Each candidate's probability at û.
        centered: Each term's violations, minus their expectation in the tableau.
        curvatures: Terms × terms × tableaux: the covariances of `centered`, summed over tokens.
        system: The factorization of H.
    """

    function: MarginalLoss
    weights: Floats
    sds: Floats
    offsets: Floats
    offset_errors: Floats
    loss: float
    probabilities: Floats
    centered: Floats
    curvatures: Floats
    system: OffsetSystem

    @property
    def parameters(self) -> Floats:
        return np.concatenate([self.weights, self.sds])

    @cached_property
    def expected_counts(self) -> Floats:
        return self.probabilities * self.function.row_totals

    @cached_property
    def covariances(self) -> Floats:
        """The conditional covariances of each tableau's standardized offsets."""
        return self.system.compute_tableau_covariances()

    @cached_property
    def gradient(self) -> Floats:
        """The gradient of `loss` with respect to `parameters`."""
        function, sds, expected = self.function, self.sds, self.expected_counts
        scaled = self.centered * sds[:, None]
        row_covariances = self.covariances.take(function.tableau_index, axis=-1)
        leverages = np.einsum("ir,ijr,jr->r", scaled, row_covariances, scaled)
        # The derivative of log det H / 2 with respect to each candidate's penalty, at constant û.
        determinant_slopes = -expected * function.subtract_means(leverages, self.probabilities) / 2
        adjoint = self.system.solve(function.sum_by_offset(sds, determinant_slopes))
        adjoint += self.offset_errors  # Large counts would amplify these errors in `residuals`.
        shifts = function.subtract_means(
            function.compute_penalties(sds, adjoint), self.probabilities
        )
        residuals = function.likelihood.counts - expected
        slopes = residuals + determinant_slopes - expected * shifts

        differences, indices = function.random_differences, function.layout.indices
        sd_terms = function.sum_by_tableau(differences * slopes) * self.offsets[indices]
        sd_terms -= function.sum_by_tableau(differences * residuals) * adjoint[indices]
        direct_terms = (self.covariances * self.curvatures).sum(axis=2) @ sds
        sd_gradient = sd_terms.sum(axis=1) + direct_terms
        return np.concatenate([function.fixed_differences @ slopes, sd_gradient])

    @cached_property
    def weight_regression(self) -> tuple[Floats, Floats]:
        """The fixed violations after eliminating the offsets, which absorb part of any change.

        Returns:
            Weights × candidates: the centered violations, less the part that û absorbs; and
            weights × offsets: the derivative of -û with respect to each weight.
        """
        function, sds, probabilities = self.function, self.sds, self.probabilities
        centered = function.subtract_means(function.fixed_differences, probabilities)
        coefficients = np.array(
            [
                self.system.solve(function.sum_by_offset(sds, row * self.expected_counts))
                for row in centered
            ]
        )
        absorbed = np.array([function.compute_penalties(sds, row) for row in coefficients])
        return centered - function.subtract_means(absorbed, probabilities), coefficients

    def approximate_hessian(self) -> Floats:
        """Return a positive semidefinite approximation that ignores the change in log det H."""
        violations, coefficients = self.weight_regression
        weight_count = len(self.weights)
        hessian = np.zeros((len(self.parameters),) * 2)
        hessian[:weight_count, :weight_count] = (violations * self.expected_counts) @ violations.T
        hessian[:weight_count, :weight_count] += coefficients @ coefficients.T
        for term, indices in enumerate(self.function.layout.indices):
            # The Fisher information for the sd of independent normal observations.
            precisions = np.bincount(indices, self.curvatures[term, term])
            shrunk = precisions / (1 + self.sds[term] ** 2 * precisions)
            information = 2 * self.sds[term] ** 2 * (shrunk @ shrunk)
            hessian[weight_count + term, weight_count + term] = max(information, shrunk.max())
        return hessian
