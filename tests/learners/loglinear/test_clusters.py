"""Cluster-robust errors and tests, against the textbook formula and in simulation."""

import numpy as np
import pytest
from scipy import stats

import learners
from support.mixed_data import simulate_experiment

SDS = {("participant", "A"): 1.0}


@pytest.fixture(scope="module")
def experiment():
    return simulate_experiment(4, 25, 20, sds=SDS | {("input", "B"): 0.8}, tokens=4)


def compute_sandwich(tableaux, weights, clusters):
    """Return the clustered covariance of the equivalent logistic regression."""
    design = tableaux.violations[1::2] - tableaux.violations[::2]
    p = 1 / (1 + np.exp(-design @ weights))
    scores = design * (tableaux.counts[::2] - tableaux.totals * p)[:, None]
    bread = np.linalg.inv(design.T * (tableaux.totals * p * (1 - p)) @ design)
    sums = np.array([scores[clusters == value].sum(axis=0) for value in np.unique(clusters)])
    return bread @ sums.T @ sums @ bread * len(sums) / (len(sums) - 1)


def test_standard_errors_grouped_data_match_sandwich(experiment):
    result = learners.maxent(experiment)
    participants = experiment.get_levels("participant").indices
    errors = compute_sandwich(experiment, result.grammar.vector, participants).diagonal() ** 0.5
    assert [*result.standard_errors.values()] == pytest.approx(errors)
    lower, upper = result.intervals["C"]
    assert (upper - lower) / 2 == pytest.approx(stats.t.ppf(0.975, 24) * errors[2])
    assert result.to_dict()["cluster_columns"] == ["participant"]
    assert any("cluster-robust, by participant (25" in note.message for note in result.notes)


def test_standard_errors_crossed_clusters_match_inclusion_exclusion(experiment):
    result = learners.maxent(experiment, cluster=["participant", "input"])
    participants, items = (experiment.get_levels(name).indices for name in result.cluster_columns)
    first, second, both = (
        compute_sandwich(experiment, result.grammar.vector, clusters).diagonal()
        for clusters in (participants, items, participants * 100 + items)
    )
    expected = np.max([first, second, first + second - both], axis=0) ** 0.5
    assert [*result.standard_errors.values()] == pytest.approx(expected)


def test_cluster_none_matches_ungrouped_data(experiment):
    ungrouped = learners.maxent(experiment.replace(grouping_columns=()), tests=True)
    result = learners.maxent(experiment, cluster="none", tests=True)
    assert (result.standard_errors, result.tests) == (ungrouped.standard_errors, ungrouped.tests)


@pytest.mark.parametrize("profile", [False, True])
def test_inference_repeated_tokens_add_no_evidence(experiment, profile):
    original, repeated = (
        learners.maxent(
            experiment.replace(frequencies=experiment.counts * factor),
            against=["A", "B"],
            profile=profile,
        )
        for factor in (1, 7)
    )
    assert repeated.intervals["A"] == pytest.approx(original.intervals["A"], rel=1e-4)
    assert repeated.against.p == pytest.approx(original.against.p, rel=1e-4, abs=0)


@pytest.mark.parametrize("random", [(), "input=B"])
def test_against_true_null_rejected_at_nominal_rate(random):
    """A between-participant covariate has no effect, but independent tokens would suggest one."""
    p_values = {"participant": [], "none": []}
    for seed in range(60):
        tableaux = simulate_experiment(
            seed, 20, 10, sds=SDS | {("input", "B"): 0.4}, candidate_count=3, tokens=4
        )
        sides = tableaux.get_levels("participant").indices % 2
        tableaux = tableaux.replace(covariates={**tableaux.covariates, "side": sides})
        options = {"scale": "side=A", "against": ["A × side"], "random": random}
        test = learners.maxent(tableaux, **options).against
        p_values["participant"].append(test.p)
        p_values["none"].append(stats.chi2.sf(test.statistic, 1))
    assert np.mean(np.array(p_values["participant"]) < 0.05) <= 0.1
    assert 0.35 < np.median(p_values["participant"]) < 0.65
    assert np.mean(np.array(p_values["none"]) < 0.05) > 0.25


def test_standard_errors_clusters_equal_to_random_groups_are_near_model_errors():
    tableaux = simulate_experiment(0, 150, 15, sds=SDS, tokens=3)
    model = learners.maxent(tableaux, random="participant=A")
    robust = learners.maxent(tableaux, random="participant=A", cluster="participant")
    assert model.cluster_columns == ()
    assert robust.standard_errors == pytest.approx(model.standard_errors, rel=0.15)


def test_standard_errors_weight_from_one_cluster_withheld(experiment):
    is_first = (experiment.get_levels("participant").indices == 0)[experiment.tableau_index]
    violations = experiment.violations * np.c_[is_first, np.ones((len(is_first), 2))]
    result = learners.maxent(
        experiment.replace(violations=violations), tests=True, negative_weights=True
    )
    assert (result.standard_errors["A"], result.intervals["A"], result.tests[0].p) == (None,) * 3
    assert result.too_few_clusters == ["A"]


def test_cluster_columns_exclude_conditions_and_slopes(experiment):
    covariates = {**experiment.covariates, "block": np.arange(experiment.n_inputs) % 2}
    grouped = experiment.replace(covariates=covariates, grouping_columns=covariates)
    result = learners.maxent(grouped, scale="rate=B")
    assert result.cluster_columns == ("participant",)
    assert any("not clustered by block" in note.message for note in result.notes)


def test_bootstrap_grouped_data_resamples_clusters(experiment):
    result = learners.maxent(experiment, bootstrap=100, seed=1)
    by_token = learners.maxent(experiment, bootstrap=50, seed=1, resample="tokens")
    assert result.bootstrap.standard_errors[0] == pytest.approx(
        result.standard_errors["A"], rel=0.2
    )
    assert by_token.bootstrap.standard_errors[0] < result.standard_errors["A"] / 2
