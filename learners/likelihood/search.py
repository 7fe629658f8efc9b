"""Maximizing a `LikelihoodModel` from several starting points, under bounds and a prior."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, minimize

from learners.likelihood.model import LikelihoodModel, Objective
from learners.progress import report_progress
from otio.arrays import Floats, Ints

_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 1e-7, 1e-9  # of the improvement per token in one iteration
_TIE_TOLERANCE = 0.1  # of the log likelihoods of two maxima
_TIE_TOLERANCE_PER_TOKEN = 2e-5, 1e-3  # the range to which it is clipped
_MAX_ITERATIONS = 500
_MAX_SAMPLED_EVALUATIONS = 60  # before an importance sample is designed anew
_MAX_FINAL_ROUNDS = 6
_ERROR_SEED_COUNT = 3
_PROBE_DISTANCE = 20  # in units of `LikelihoodModel.scales`


class StartRule(NamedTuple):
    """Try starting points until `min_agreeing` reach the best fit, or `max_starts` are used."""

    min_agreeing: int
    max_starts: int


class Maximum(NamedTuple):
    """The best point found, and how many of the starts came within tolerance of the best start."""

    values: Floats
    start_count: int
    agreeing_count: int
    converged: bool


class PenalizedLikelihood(NamedTuple):
    """A penalized log likelihood with its constraints.

    Attributes:
        model: The likelihood.
        counts: The counts to fit, from `model.select_fitted_counts`.
        prior_means: The mean of each constraint's Gaussian prior.
        prior_precisions: Its inverse variance; 0 for no prior.
        dominations: The a priori rankings, as rows (higher, lower) of column indices.
        gap: The minimum difference of the two values of a domination.
        seed: The seed of the starting points and of sampled likelihoods.
        sampling_error: The standard error of a sampled likelihood, once it has been estimated.
    """

    model: LikelihoodModel
    counts: Floats
    prior_means: Floats
    prior_precisions: Floats
    dominations: Ints
    gap: float
    seed: int
    sampling_error: float = 0.0

    @property
    def tolerance(self) -> float:
        """The difference of log likelihoods within which two maxima count as the same."""
        token_count = float(self.counts.sum())
        min_share, max_share = _TIE_TOLERANCE_PER_TOKEN
        tolerance = max(min(_TIE_TOLERANCE, max_share * token_count), min_share * token_count)
        return max(2 * tolerance, self.sampling_error) if self.model.is_sampled else tolerance

    def build_objective(self, values: Floats, level: int) -> Objective:
        """Build the log likelihood plus the log density of the prior, up to a constant."""
        compute_log_likelihood = self.model.build_objective(self.counts, values, level, self.seed)

        def compute_log_posterior(values: Floats) -> tuple[float, Floats]:
            log_likelihood, gradient = compute_log_likelihood(values)
            deviations = values - self.prior_means
            prior_gradient = -self.prior_precisions * deviations
            log_prior = float(prior_gradient @ deviations) / 2
            return log_likelihood + log_prior, gradient + prior_gradient

        return compute_log_posterior

    def make_feasible(self, values: Floats) -> Floats:
        """Raise `values` as little as possible to satisfy the lower bound and `dominations`."""
        values = np.maximum(values, self.model.lower_bound)
        higher, lower = self.dominations.T
        while (values[higher] < values[lower] + self.gap).any():
            np.maximum.at(values, higher, values[lower] + self.gap)
        return values

    def maximize_locally(
        self, values: Floats, level: int, tolerance: float
    ) -> tuple[Floats, float]:
        """Run L-BFGS-B (Byrd et al. 1995) or, with dominations, SLSQP (Kraft 1988) from `values`.

        Returns:
            The new values, and by how much they improve the objective.
        """
        objective, token_count = self.build_objective(values, level), self.counts.sum() or 1.0
        # A narrow prior sets the scale of its constraint, to keep the problem well conditioned.
        scales = (self.model.scales**-2 + self.prior_precisions / token_count) ** -0.5
        initial = objective(values)[0]

        def compute_loss(point: Floats) -> tuple[float, Floats]:
            value, gradient = objective(point * scales)
            return (initial - value) / token_count, -gradient * scales / token_count

        options: Any = {"ftol": tolerance, "maxiter": _MAX_ITERATIONS}
        constraints = []
        if len(self.dominations):
            higher, lower = np.diag(scales)[self.dominations.T]
            constraints.append(LinearConstraint(higher - lower, self.gap))
            options["ftol"] /= 100  # SLSQP starts with very short steps
        else:
            options |= {"gtol": tolerance, "maxcor": 30, "maxls": 10}
            if self.model.is_sampled:
                options["maxfun"] = _MAX_SAMPLED_EVALUATIONS
        solution = minimize(
            compute_loss,
            values / scales,
            jac=True,
            method="SLSQP" if constraints else "L-BFGS-B",
            bounds=Bounds(self.model.lower_bound / scales, np.inf),
            constraints=constraints,
            options=options,
        )
        if not (solution.fun <= 0 and np.isfinite(solution.x).all()):
            return values, 0.0
        return self.make_feasible(solution.x * scales), float(-solution.fun * token_count)

    def search_from(self, start: Floats) -> Floats:
        """Maximize at each of the model's `search_levels` in turn."""
        values = self.make_feasible(start)
        for level in self.model.search_levels:
            values = self.maximize_locally(values, level, _SEARCH_TOLERANCE)[0]
        return values

    def refine_maximum(self, values: Floats) -> tuple[Floats, bool]:
        """Restart at the final level until that gains nothing; also return whether it converged."""
        tolerance = _SEARCH_TOLERANCE if self.model.is_sampled else _FINAL_TOLERANCE
        for _ in range(_MAX_FINAL_ROUNDS):
            values, gain = self.maximize_locally(values, self.model.final_level, tolerance)
            if gain <= self.tolerance:
                return values, True
        return values, False

    def compute_score(self, values: Floats) -> float:
        """Evaluate the objective at the final level."""
        return self.build_objective(values, self.model.final_level)(values)[0]

    def estimate_sampling_error(self, values: Floats, score: float) -> float:
        """Compute the standard deviation of `score` and of the scores under a few other seeds."""
        if not self.model.is_sampled:
            return 0.0
        seeds = range(self.seed + 1, self.seed + _ERROR_SEED_COUNT)
        scores = [self._replace(seed=seed).compute_score(values) for seed in seeds]
        return float(np.std([score, *scores], ddof=1))

    def maximize_globally(self, rule: StartRule) -> Maximum:
        """Search from the neutral point and then from random ones, and refine the best maximum."""
        model, rng = self.model, np.random.default_rng(self.seed)
        if not self.counts.any():
            values = np.where(self.prior_precisions > 0, self.prior_means, model.default_value)
            return Maximum(self.make_feasible(values), 1, 1, True)
        maxima: list[Floats] = []
        scores, agreeing_count, likelihood = [], 0, self
        while len(maxima) < rule.max_starts and agreeing_count < rule.min_agreeing:
            report_progress("Maximizing the likelihood", len(maxima), rule.max_starts)
            values = self.search_from(model.draw_start(rng if maxima else None))
            maxima.append(values)
            scores.append(self.compute_score(values))
            if scores[-1] > max(scores[:-1], default=-np.inf) + likelihood.tolerance:
                likelihood = self._replace(
                    sampling_error=self.estimate_sampling_error(values, scores[-1])
                )
            agreeing_count = sum(score >= max(scores) - likelihood.tolerance for score in scores)
        values, converged = likelihood.refine_maximum(maxima[np.argmax(scores)])
        return Maximum(values, len(maxima), agreeing_count, converged)

    def find_unbounded_signs(self, values: Floats) -> Ints:
        """For each constraint, return 1 or -1 if it can move arbitrarily far that way; else 0.

        A direction is unbounded if a long step from the maximum `values` does not lower the
        objective. Each constraint is tried alone, and then the model's proposals for groups.
        """
        model, signs = self.model, np.zeros(len(values), np.int64)
        if not self.counts.any():
            return signs
        level = model.search_levels[-1]
        objective = self.build_objective(values, level)
        threshold = objective(values)[0] - self.tolerance / 10
        units = np.eye(len(values))[~model.is_idle]
        directions: Sequence[Floats] = [
            *units,
            *(-units if model.lower_bound < 0 else ()),
            *model.propose_recession_directions(self.counts, values),
        ]
        higher, lower = self.dominations.T
        for direction in directions:
            if (signs[direction != 0] != 0).all() or (direction[higher] < direction[lower]).any():
                continue
            step = _PROBE_DISTANCE * model.scales * direction
            if objective(values + step)[0] >= threshold:
                signs = np.where(signs, signs, np.sign(direction).astype(np.int64))
        return signs
