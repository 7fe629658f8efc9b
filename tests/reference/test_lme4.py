"""With two candidates, mixed-effects MaxEnt is the logistic mixed model that lme4 fits."""

import pytest

import learners
from support.lme4 import run_glmer
from support.mixed_data import simulate_experiment


@pytest.mark.parametrize(
    ("sds", "tokens", "scale"),
    [
        ({("participant", "A"): 0.8, ("input", "B"): 0.7}, 1, []),
        (
            {("participant", "A"): 0.6, ("participant", "C"): 0.5, ("input", "A"): 0.6},
            4,
            ["rate=B"],
        ),
    ],
)
def test_maxent_random_matches_glmer(tmp_path, sds, tokens, scale):
    tableaux = simulate_experiment(3, 24, 20, sds=sds, tokens=tokens, slope=0.4 * len(scale))
    terms = [
        "A + B + C",
        *["B:rate"] * len(scale),
        *(f"(0 + {name} | {group})" for group, name in sds),
    ]
    expected = run_glmer(tmp_path, tableaux, " + ".join(terms))
    random = [f"{group}={name}" for group, name in sds]
    result = learners.maxent(tableaux, random=random, scale=scale, negative_weights=True)

    assert [*result.coefficients.values()] == pytest.approx(expected["weights"], abs=1e-3)
    assert [*result.standard_errors.values()] == pytest.approx(
        expected["standard_errors"], rel=5e-3
    )
    assert [result.marginal_log_likelihood] == pytest.approx(expected["log_likelihood"], abs=1e-4)
    for effect in result.random_effects:
        key = f"{effect['group']} {effect['constraint']}"
        assert [effect["sd"]] == pytest.approx(expected[f"sd {key}"], abs=1e-3)
        assert [*effect["offsets"].values()] == pytest.approx(expected[f"offsets {key}"], abs=2e-3)
