"""Random effects and slopes, against brute force and planted parameters."""

import json

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import chi2

import learners
from learners.column_terms import Term
from learners.errors import SettingError, Unsuitable
from learners.loglinear import offset_system
from learners.loglinear.laplace import MarginalLoss, RandomDesign
from learners.loglinear.objective import Likelihood
from learners.result import Result
from support.mixed_data import WEIGHTS, simulate_experiment

CROSSED_SDS = {("participant", "A"): 0.8, ("input", "B"): 0.5}
CROSSED = ["participant=A", "input=B"]


@pytest.fixture(scope="module")
def experiment():
    return simulate_experiment(1, 15, 12, sds=CROSSED_SDS, candidate_count=3, tokens=3, slope=0.4)


def compute_dense_laplace(tableaux, terms, parameters):
    """Compute the Laplace approximation from an explicit design matrix."""
    weights, sds = np.split(parameters, [tableaux.n_constraints])
    blocks = []
    for (column, constraint), sd in zip(terms, sds, strict=True):
        labels, indices = tableaux.get_levels(column)
        violations = tableaux.violations[:, tableaux.constraints.index(constraint)]
        blocks.append(
            sd * violations[:, None] * np.eye(len(labels))[indices[tableaux.tableau_index]]
        )
    design = np.hstack(blocks)
    offsets = np.zeros(design.shape[1])
    for _ in range(30):
        loss, gradient, hessian = offsets @ offsets / 2, offsets.copy(), np.eye(len(offsets))
        for rows in map(tableaux.get_row_slice, range(tableaux.n_inputs)):
            scores = np.exp(-tableaux.violations[rows] @ weights - design[rows] @ offsets)
            p, counts = scores / scores.sum(), tableaux.counts[rows]
            loss -= counts @ np.log(p)
            gradient += (counts - counts.sum() * p) @ design[rows]
            hessian += counts.sum() * design[rows].T @ (np.diag(p) - np.outer(p, p)) @ design[rows]
        offsets -= np.linalg.solve(hessian, gradient)
    return loss + np.linalg.slogdet(hessian).logabsdet / 2


@pytest.mark.parametrize("min_density", [0, 2])
@pytest.mark.parametrize("seed", range(6))
def test_marginal_loss_matches_dense_formula(seed, min_density, monkeypatch):
    monkeypatch.setattr(offset_system, "_MIN_DENSITY", min_density)
    monkeypatch.setattr(offset_system, "_CHUNK_SIZE", 30)
    generator = np.random.default_rng(seed)
    tableaux = simulate_experiment(
        seed, 7, 6, sds={}, candidate_count=4, tokens=2, items_per_participant=4
    )
    tableaux = tableaux.select_candidates((generator.random(112) < 0.7) | (tableaux.counts > 0))
    all_terms = [Term(column, name) for column in tableaux.column_names for name in "ABC"]
    terms = [all_terms[index] for index in generator.choice(9, seed + 1, replace=False)]
    design = RandomDesign.from_tableaux(tableaux, terms)
    likelihood = Likelihood(tableaux.violations, tableaux.sizes, tableaux.counts)
    function = MarginalLoss(likelihood, design, np.ones(tableaux.n_candidates, dtype=bool))
    parameters = generator.uniform(0.1, 0.6, 3 + len(terms))
    point = function.evaluate(parameters, np.zeros(design.layout.size))
    assert point.loss == pytest.approx(compute_dense_laplace(tableaux, terms, parameters))

    direction = 1e-4 * generator.normal(size=len(parameters))
    above, below = (
        compute_dense_laplace(tableaux, terms, parameters + sign * direction) for sign in (1, -1)
    )
    assert point.gradient @ direction == pytest.approx((above - below) / 2, rel=1e-4)


@pytest.mark.parametrize(
    "options",
    [{}, {"upper": 0.9}, {"lower": {"B": 2}}, {"fixed": {"A": 0.3}}, {"sigma": 0.2, "mu": 0.5}],
    ids=str,
)
def test_maxent_random_reaches_optimum_within_bounds_and_prior(experiment, options):
    result = learners.maxent(experiment, random=CROSSED, **options)
    fit = result.estimate.fit

    def compute_objective(parameters):
        point = fit.point.function.evaluate(parameters, fit.point.offsets)
        return point.loss + fit.bounds.compute_penalty(parameters[:3])

    limits = [*zip(fit.bounds.lower, fit.bounds.upper, strict=True), (0.01, 5), (0.01, 5)]
    start = np.concatenate([fit.bounds.clip(np.ones(3)), [1, 1]])
    expected = minimize(compute_objective, start, bounds=limits, options={"eps": 1e-6})
    assert fit.objective <= expected.fun + 1e-6
    assert result.grammar.vector == pytest.approx(expected.x[:3], abs=5e-3)


def test_maxent_random_recovers_planted_parameters():
    tableaux = simulate_experiment(2, 100, 80, sds=CROSSED_SDS, candidate_count=4, slope=0.4)
    result = learners.maxent(tableaux, random=CROSSED, scale={"rate": ["B"]})
    assert [*result.coefficients.values()] == pytest.approx([*WEIGHTS, 0.4], abs=0.15)
    assert [effect["sd"] for effect in result.random_effects] == pytest.approx([0.8, 0.5], abs=0.12)


def test_maxent_random_intervals_cover():
    hits = []
    for seed in range(60):
        tableaux = simulate_experiment(seed, 30, 20, sds=CROSSED_SDS, candidate_count=3)
        limits = np.array([*learners.maxent(tableaux, random=CROSSED).intervals.values()])
        hits.append((limits[:, 0] <= WEIGHTS) & (limits[:, 1] >= WEIGHTS))
    assert 0.9 <= np.mean(hits) <= 0.99


def test_maxent_random_identical_groups_match_pooled_fit():
    one = simulate_experiment(0, 1, 10, sds={}, candidate_count=3, tokens=20)
    copies = one.select_inputs(np.tile(np.arange(10), 6))
    copies = copies.replace(covariates={"participant": np.arange(6).repeat(10)})
    result = learners.maxent(copies, random="participant=A,B")
    pooled = learners.maxent(copies, cluster="none")
    assert [effect["sd"] for effect in result.random_effects] == [0, 0]
    assert result.marginal_log_likelihood == pytest.approx(pooled.log_likelihood)
    assert result.standard_errors == pytest.approx(pooled.standard_errors, rel=1e-3)
    assert result.criteria["aic"] == pytest.approx(pooled.criteria["aic"] + 4)


def test_maxent_random_diagnoses_collinear_idle_and_unbounded_weights(experiment):
    violations = experiment.violations
    never_chosen = (experiment.counts == 0) & (np.arange(len(violations)) % 7 == 0)
    names = ["A", "B", "C", "Sum", "Idle", "Hard"]
    extended = experiment.replace(
        constraints=names,
        abbreviations=names,
        faithfulness=[False] * 6,
        violations=np.c_[
            violations, violations[:, 1] + violations[:, 2], np.ones(len(violations)), never_chosen
        ],
    )
    result = learners.maxent(extended, random=CROSSED)
    expected = learners.maxent(experiment.select_candidates(~never_chosen), random=CROSSED)
    assert (result.collinear, result.idle, result.unbounded) == (
        ["B", "C", "Sum"],
        ["Idle"],
        ["Hard"],
    )
    assert result.marginal_log_likelihood == pytest.approx(expected.marginal_log_likelihood)
    assert result.standard_errors["A"] == pytest.approx(expected.standard_errors["A"], rel=1e-3)
    assert result.log_likelihood == pytest.approx(expected.log_likelihood, abs=0.01)


def test_maxent_random_tests_compare_marginal_likelihoods(experiment):
    result = learners.maxent(experiment, random=CROSSED, against=["C"], tests=True)
    reduced = learners.maxent(experiment, random=CROSSED, without=["C"])
    gain = result.marginal_log_likelihood - reduced.marginal_log_likelihood
    assert result.against.statistic == pytest.approx(2 * gain)
    assert result.tests[2].statistic == pytest.approx(2 * gain)


def test_maxent_random_sd_test_compares_with_model_without_term(experiment):
    result = learners.maxent(experiment, random=CROSSED, tests=True)
    reduced = learners.maxent(experiment, random=CROSSED[:1])
    statistic = 2 * (result.marginal_log_likelihood - reduced.marginal_log_likelihood)
    expected = {"statistic": statistic, "p": chi2.sf(statistic, 1) / 2}
    assert result.random_effects[1]["sd_test"] == pytest.approx(expected, rel=1e-5)


def test_maxent_random_profile_limits_have_critical_deviance(experiment):
    result = learners.maxent(experiment, random=CROSSED, profile=True)
    point = result.estimate.fit.point
    limits = {0: result.intervals["A"], 3: result.random_effects[0]["sd_interval"]}
    for index, interval in limits.items():
        for limit in interval:
            bounds = [(limit, limit) if other == index else (None, None) for other in range(5)]
            profile = minimize(
                lambda parameters: point.function.evaluate(parameters, point.offsets).loss,
                np.abs(point.parameters),
                bounds=bounds,
                options={"eps": 1e-6},
            )
            assert 2 * (profile.fun - point.loss) == pytest.approx(chi2.ppf(0.95, 1), abs=0.01)


def test_maxent_scale_matches_explicit_interaction(experiment):
    rates = experiment.get_numeric_column("rate")[experiment.tableau_index]
    names = ["A", "B", "C", "B × rate"]
    explicit = experiment.replace(
        constraints=names,
        abbreviations=names,
        faithfulness=[False] * 4,
        violations=np.c_[experiment.violations, experiment.violations[:, 1] * rates],
    )
    options = {"negative_weights": True, "profile": True, "against": ["B × rate"], "sigma": 2}
    result = learners.maxent(experiment, scale="rate=B", **options)
    expected = learners.maxent(explicit, **options)
    assert result.coefficients == pytest.approx(expected.grammar.values)
    assert result.intervals == expected.intervals
    assert result.against == expected.against
    assert result.log_likelihood == pytest.approx(expected.log_likelihood)


@pytest.mark.parametrize("random", [(), CROSSED])
def test_maxent_scale_does_not_depend_on_distant_origin(experiment, random):
    years = experiment.get_numeric_column("rate") * 10 + 1990
    dated = experiment.replace(covariates={**experiment.covariates, "year": years})
    result = learners.maxent(dated, scale="year=B", random=random)
    expected = learners.maxent(experiment, scale="rate=B", random=random)
    assert result.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-3)
    for name in ("coefficients", "standard_errors"):
        assert 10 * getattr(result, name)["B × year"] == pytest.approx(
            getattr(expected, name)["B × rate"], rel=1e-3
        )


def test_maxent_random_result_survives_json(experiment):
    result = learners.maxent(experiment, random=CROSSED, scale="rate=B")
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert data["random_effects"][0].keys() >= {"group", "constraint", "sd", "offsets"}
    assert data["marginal_log_likelihood"] < data["log_likelihood"]
    stored = Result.from_dict(data)
    assert stored.grammar == result.grammar
    assert stored.log_likelihood == pytest.approx(result.log_likelihood)
    fit = result.estimate.fit
    assert stored.prediction.probabilities == pytest.approx(fit.point.probabilities)


def test_maxent_random_bootstrap_treats_copies_as_new_groups(experiment):
    result = learners.maxent(experiment, random="participant=A", bootstrap=40, seed=1)
    assert result.settings.resample == "participant"
    assert result.bootstrap.standard_errors[0] == pytest.approx(
        result.standard_errors["A"], rel=0.3
    )


def test_maxent_fold_by_predicts_held_out_groups_as_new(experiment):
    options = {"random": "participant=A", "sigma": 5}
    result = learners.maxent(experiment, fold_by="participant", folds=15, seed=1, **options)
    is_first = experiment.get_levels("participant").indices == 0
    grammar = learners.maxent(experiment.select_inputs(~is_first), **options).grammar
    expected = grammar.predict(experiment.select_inputs(is_first))
    assert result.validation.prediction.probabilities[: len(expected)] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"random": "participant"}, "participant=A,B"),
        ({"random": "speaker=A"}, "no column 'speaker'"),
        ({"random": CROSSED, "restarts": 3}, "restarts= cannot"),
        ({"random": CROSSED, "bootstrap": 9, "resample": "tokens"}, "'tokens' cannot"),
        ({"random": CROSSED, "bootstrap": 9}, "grouped by participant, input"),
        ({"random": CROSSED, "online": True}, "random cannot be used with online"),
        ({"scale": "rate=B", "online": True}, "scale cannot be used with online"),
        ({"new_groups": "typical"}, "needs random="),
        ({"resample": "participant"}, "add bootstrap="),
        ({"cluster": ["none", "participant"]}, "takes no columns"),
    ],
)
def test_maxent_invalid_group_options_are_named(experiment, options, message):
    with pytest.raises(SettingError, match=message):
        learners.maxent(experiment, **options)


def test_maxent_random_unidentifiable_data_is_rejected(experiment):
    with pytest.raises(Unsuitable, match="needs token counts"):
        learners.maxent(experiment.replace(frequencies=experiment.observed), random=CROSSED)
    with pytest.raises(Unsuitable, match="at least two values of 'participant'"):
        learners.maxent(experiment.select_inputs(range(12)), random="participant=A")
    mirrored = experiment.replace(violations=experiment.violations[:, [0, 0, 2]] * [1, -1, 1] + 2)
    with pytest.raises(Unsuitable, match="sum of their variances"):
        learners.maxent(mirrored, random="participant=A,B")
