"""Maximizing the Laplace marginal likelihood over the weights and standard deviations."""

from dataclasses import dataclass
from functools import cached_property
from typing import override

import numpy as np

from learners.errors import ConvergenceError
from learners.grammars.mixed import RandomEffect
from learners.loglinear.fit import Fit
from learners.loglinear.laplace import LaplacePoint, MarginalLoss, RandomDesign
from learners.loglinear.objective import BoundsAndPrior
from learners.numerics.linalg import compute_generalized_inverse
from otio.arrays import Bools, Floats

_MAX_ITERATIONS = 300
_MAX_RESTARTS = 10
_TOLERANCE = 1e-9  # On the predicted decrease of the objective.
_LOOSE_TOLERANCE = 1e-6  # The same, where rounding error stops the line search.
_MAX_HARMONY_STEP = 5.0
_DIFFERENCE_STEP = 1e-4  # In approximate standard errors.
_MAX_BACKTRACKING_STEPS = 30
_ARMIJO_FRACTION = 1e-4  # The share of the predicted decrease that a step must attain.
_POWELL_THRESHOLD = 0.2  # The least share of the predicted curvature in a BFGS update.
_MIN_RELEASE_SLOPE = 1e-8  # Per unit of scale; a smaller multiplier leaves its bound active.
_MAX_NEGLIGIBLE_SD = 0.05  # In log odds; a smaller sd is compared with 0.
_ESCAPE_SDS = (0.3, 0.1, 0.03, 0.01)  # In log odds; tried in place of a stationary sd of 0.
_MIN_EIGENVALUE = 1e-13  # Of a Hessian with unit diagonal; below it, a direction is flat.


@dataclass(eq=False)
class MixedFit(Fit):
    """A `Fit` with random offsets. Its objective is the marginal one.

    Offsets change neither which candidates are separated nor the null space of the weights, so
    those are taken from the fit without them.

    Attributes:
        design: The random terms.
        point: The marginal loss at the optimum.
        hessian: The Hessian of `point.loss` with respect to the weights and the sds.
    """

    design: RandomDesign
    point: LaplacePoint
    hessian: Floats

    @classmethod
    def from_pooled_fit(cls, pooled: Fit, design: RandomDesign) -> MixedFit:
        """Add the random terms `design` to the model of `pooled`, and fit it."""
        function = MarginalLoss(pooled.limiting_likelihood, design, ~pooled.separated)
        optimizer = _Optimizer(function, pooled.bounds, design.scales)
        start = np.concatenate([pooled.minimizer, 1 / design.scales])
        point, hessian = optimizer.minimize(function.evaluate(start, np.zeros(design.layout.size)))
        return cls(
            pooled.likelihood,
            pooled.bounds,
            pooled.separated,
            pooled.limiting_likelihood,
            point.weights,
            pooled.relaxed_bounds,
            design,
            point,
            hessian,
        )

    @override
    def refit(self, bounds: BoundsAndPrior, start: Floats | None = None) -> MixedFit:
        return self.from_pooled_fit(
            Fit.from_likelihood(self.likelihood, bounds, start), self.design
        )

    @cached_property
    def objective(self) -> float:
        return self.point.loss + self.bounds.compute_penalty(self.minimizer)

    @override
    def compute_derivatives(self) -> tuple[Floats, Floats]:
        """Return the gradient and Hessian for the weights, with the sds profiled out."""
        count = len(self.minimizer)
        sd_indices = count + np.flatnonzero(self.point.sds)
        cross = self.hessian[:count, sd_indices]
        inverse = compute_generalized_inverse(self.hessian[np.ix_(sd_indices, sd_indices)])
        return self.point.gradient[:count], self.hessian[:count, :count] - cross @ inverse @ cross.T

    @property
    def sd_standard_errors(self) -> Floats:
        """The standard error of each term's standard deviation; NaN where that is 0."""
        sds = self.point.sds
        hessian = self.hessian + np.diag(np.concatenate([self.bounds.precision, 0 * sds]))
        interior = np.concatenate([self.bounds.free & ~self.at_bound, sds != 0])
        interior &= hessian.diagonal() > 0
        variances = np.full(len(interior), np.nan)
        variances[interior] = compute_generalized_inverse(
            hessian[np.ix_(interior, interior)]
        ).diagonal()
        return np.sqrt(variances[len(self.minimizer) :])

    def compute_sd_deviance(self, term: int, sd: float) -> float:
        """Return twice the rise in the objective if the sd of `term` is fixed at `sd`."""
        function, scales = self.point.function, self.design.scales
        sds = np.where(self.point.sds == 0, 0.1 / scales, self.point.sds)  # 0 is stationary.
        sds[term] = np.copysign(sd, sds[term])
        start = function.evaluate(np.concatenate([self.minimizer, sds]), self.point.offsets)
        point = _Optimizer(function, self.bounds, scales).minimize_with_fixed_sd(start, term)
        return 2 * (point.loss + self.bounds.compute_penalty(point.weights) - self.objective)

    def build_random_effects(self) -> list[RandomEffect]:
        """Return each term's standard deviation, and the conditional modes of its offsets."""
        design, point = self.design, self.point
        effects = []
        for term, levels, indices, sd in zip(
            design.terms, design.levels, design.layout.indices, point.sds.tolist(), strict=True
        ):
            offsets = np.zeros(len(levels.labels))
            offsets[levels.indices] = sd * point.offsets[indices] + 0.0  # Turns -0.0 into 0.0.
            offset_by_level = dict(zip(levels.labels, offsets.tolist(), strict=True))
            effects.append(RandomEffect(term.column, term.constraint, abs(sd), offset_by_level))
        return effects


class _Optimizer:
    """Projected BFGS (Nocedal and Wright 2006), verified by a finite-difference Hessian.

    The sds are unconstrained. The loss is even in each, so a bound at 0 would be a stationary
    point at which the search could stop.
    """

    def __init__(self, function: MarginalLoss, bounds: BoundsAndPrior, sd_scales: Floats) -> None:
        self._function, self._weight_count = function, len(bounds.mu)
        self._bounds = bounds.append_unconstrained(np.zeros(len(sd_scales)))
        self._prior_hessian = np.diag(self._bounds.precision)
        self._sd_scales = sd_scales

    def minimize(self, point: LaplacePoint) -> tuple[LaplacePoint, Floats]:
        """Return the optimum, and the Hessian of the marginal loss there."""
        hessian = point.approximate_hessian()
        for _ in range(_MAX_RESTARTS):
            point = self._zero_negligible_sds(self._run_bfgs(point, hessian + self._prior_hessian))
            hessian = self._compute_hessian(point)
            step = self._compute_step(point, hessian + self._prior_hessian)
            if -self._compute_gradient(point) @ step < _LOOSE_TOLERANCE:
                escaped = self._escape_zero_sd(point, hessian)
                if escaped is None:
                    return point, hessian
                point, hessian = escaped, escaped.approximate_hessian()
        raise ConvergenceError.from_reason("the marginal likelihood has no stable maximum")

    def minimize_with_fixed_sd(self, point: LaplacePoint, term: int) -> LaplacePoint:
        """Return the optimum over all parameters but the sd of `term`, which stays fixed."""
        is_fixed = np.arange(len(point.parameters)) == self._weight_count + term
        self._bounds = self._bounds.fix_weights(is_fixed, point.sds[term])
        return self._run_bfgs(point, point.approximate_hessian() + self._prior_hessian)

    def _compute_objective(self, point: LaplacePoint) -> float:
        return point.loss + self._bounds.compute_penalty(point.parameters)

    def _compute_gradient(self, point: LaplacePoint) -> Floats:
        return point.gradient + self._bounds.precision * (point.parameters - self._bounds.mu)

    def _run_bfgs(self, point: LaplacePoint, hessian: Floats) -> LaplacePoint:
        for _ in range(_MAX_ITERATIONS):
            gradient, step = self._compute_gradient(point), self._compute_step(point, hessian)
            if -gradient @ step < _TOLERANCE or not (trial := self._search_line(point, step)):
                break
            shift = trial.parameters - point.parameters
            change, predicted = self._compute_gradient(trial) - gradient, hessian @ shift
            if (curvature := shift @ predicted) > 0:
                # Powell's damping keeps the Hessian positive definite.
                if shift @ change < _POWELL_THRESHOLD * curvature:
                    share = (1 - _POWELL_THRESHOLD) * curvature / (curvature - shift @ change)
                    change = share * change + (1 - share) * predicted
                hessian = hessian + np.outer(change, change) / (shift @ change)
                hessian -= np.outer(predicted, predicted) / curvature
            point = trial
        return point

    def _compute_step(self, point: LaplacePoint, hessian: Floats) -> Floats:
        """Minimize the quadratic model within the bounds, by the primal active-set method."""
        bounds, gradient = self._bounds, self._compute_gradient(point)
        lower, upper = bounds.lower - point.parameters, bounds.upper - point.parameters
        movable = bounds.free & (hessian.diagonal() != 0)
        step = np.zeros(len(gradient))
        free = movable & (lower < 0) & (upper > 0)
        for _ in range(10 * len(step)):
            basis = _compute_whitening_basis(hessian, free)
            direction = -basis @ (basis.T @ (gradient + hessian @ step))
            limits = np.where(direction < 0, lower, upper)
            lengths = np.divide(
                limits - step, direction, out=np.full(len(step), np.inf), where=direction != 0
            )
            if lengths[blocking := lengths.argmin()] < 1:
                step += lengths[blocking] * direction
                step[blocking], free[blocking] = limits[blocking], False
                continue
            step += direction
            inward_slopes = (gradient + hessian @ step) * np.where(step == lower, -1, 1)
            min_slopes = _MIN_RELEASE_SLOPE * np.abs(hessian.diagonal()) ** 0.5
            is_released = movable & ~free & (inward_slopes > min_slopes)
            if not is_released.any():
                break
            free[is_released.argmax()] = True
        return step

    def _search_line(self, point: LaplacePoint, step: Floats) -> LaplacePoint | None:
        """Backtrack along `step` until the objective decreases enough; None if it never does."""
        weight_step, sd_step = np.split(step, [self._weight_count])
        max_shift = max(
            np.abs(weight_step @ self._function.fixed_differences).max(),
            np.abs(sd_step * self._sd_scales).max(),
        )
        length = _MAX_HARMONY_STEP / max(max_shift, _MAX_HARMONY_STEP)
        objective, slope = self._compute_objective(point), self._compute_gradient(point) @ step
        # Near the optimum, the decrease is below the error of the objective, but not of `step`.
        allowed_error = 1e-12 * objective + 10 * _TOLERANCE
        for _ in range(_MAX_BACKTRACKING_STEPS):
            parameters = point.parameters + length * step
            for bound in (self._bounds.lower, self._bounds.upper):
                parameters = np.where(length * step == bound - point.parameters, bound, parameters)
            trial = self._function.evaluate(self._bounds.clip(parameters), point.offsets)
            max_objective = objective + _ARMIJO_FRACTION * length * slope + allowed_error
            if self._compute_objective(trial) <= max_objective:
                return trial
            length /= 3
        return None

    def _replace_sd(self, point: LaplacePoint, term: int, sd: float) -> LaplacePoint:
        parameters = point.parameters
        parameters[self._weight_count + term] = sd
        return self._function.evaluate(parameters, point.offsets)

    def _zero_negligible_sds(self, point: LaplacePoint) -> LaplacePoint:
        """Set each sd to exactly 0 if the fit is as good."""
        is_idle = ~point.curvatures.diagonal().any(axis=0)
        is_small = np.abs(point.sds) * self._sd_scales < _MAX_NEGLIGIBLE_SD
        for term in np.flatnonzero(is_idle | is_small).tolist():
            trial = self._replace_sd(point, term, 0)
            if trial.loss < point.loss + _LOOSE_TOLERANCE / 10:
                point = trial
        return point

    def _escape_zero_sd(self, point: LaplacePoint, hessian: Floats) -> LaplacePoint | None:
        """Return a better point if some sd is near 0, and the loss is concave in it."""
        for term in np.flatnonzero(hessian.diagonal()[self._weight_count :] < 0).tolist():
            for multiple in _ESCAPE_SDS:
                trial = self._replace_sd(point, term, multiple / self._sd_scales[term])
                if trial.loss < point.loss - _LOOSE_TOLERANCE:
                    return trial
        return None

    def _compute_hessian(self, point: LaplacePoint) -> Floats:
        """Differentiate the gradient along directions in which the Hessian is near the identity.

        Unlike differences along the axes, these stay accurate for correlated weights.
        """
        approximation = point.approximate_hessian()
        basis = _compute_whitening_basis(
            approximation, self._bounds.free & (approximation.diagonal() > 0)
        )
        changes = np.zeros_like(basis)
        for index, direction in enumerate(basis.T):
            shifted = point.parameters + _DIFFERENCE_STEP * direction
            gradient = self._function.evaluate(shifted, point.offsets).gradient
            changes[:, index] = (gradient - point.gradient) / _DIFFERENCE_STEP
        whitened, dual_basis = basis.T @ changes, approximation @ basis
        return np.asarray(dual_basis @ (whitened + whitened.T) @ dual_basis.T / 2)


def _compute_whitening_basis(hessian: Floats, free: Bools) -> Floats:
    """Return a matrix V with |`hessian`|⁻¹ = V V' on the `free` parameters, omitting flat axes."""
    scales = np.sqrt(np.abs(hessian.diagonal()[free]))
    eigenvalues, vectors = np.linalg.eigh(hessian[np.ix_(free, free)] / scales / scales[:, None])
    is_curved = np.abs(eigenvalues) > _MIN_EIGENVALUE * len(scales)
    basis = np.zeros((len(free), is_curved.sum()))
    basis[free] = vectors[:, is_curved] / np.sqrt(np.abs(eigenvalues[is_curved])) / scales[:, None]
    return basis
