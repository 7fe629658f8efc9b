"""Predictions of grammars with slopes and offsets, against closed forms and quadrature."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, special, stats

from learners import MaxEnt, MixedMaxEnt
from learners.grammars.mixed import RandomEffect, Slope
from otio import InputError, Tableaux


def build_tableau(violations, **covariates):
    return Tableaux(
        constraints=list("ABCD")[: len(violations[0])],
        inputs=["word"],
        candidates=map(str, range(len(violations))),
        offsets=[0, len(violations)],
        violations=violations,
        covariates={name: [value] for name, value in covariates.items()},
    )


def test_predict_known_group_adds_slope_and_offsets():
    grammar = MixedMaxEnt(
        {"B": 2, "A": 1},
        temperature=2,
        slopes=[Slope("rate", "A", 0.5)],
        random_effects=[
            RandomEffect("speaker", "A", 1, {"7": -0.25}),
            RandomEffect("input", "B", 1, {"word": 1}),
        ],
    )
    tableaux = build_tableau([[1, 0], [0, 1], [2, 2]], speaker=7, rate=3)
    expected = MaxEnt({"A": 1 + 1.5 - 0.25, "B": 3}, temperature=2).predict(tableaux)
    assert grammar.predict(tableaux) == pytest.approx(expected)
    with pytest.raises(InputError, match="no column 'rate'"):
        grammar.predict(build_tableau([[1, 0], [0, 1]]))


@pytest.mark.parametrize("sd", [0.1, 1, 8])
@pytest.mark.parametrize("covariates", [{}, {"speaker": "new"}])
def test_predict_new_group_averages_over_offsets(sd, covariates):
    effects = [RandomEffect("speaker", "A", sd, {"old": 1}), RandomEffect("input", "A", 1, {})]
    grammar = MixedMaxEnt({"A": 1.5}, random_effects=effects)
    tableaux = build_tableau([[0], [2]], **covariates)
    density = stats.norm(1.5, np.hypot(sd, 1)).pdf
    expected, _ = integrate.quad(lambda w: special.expit(2 * w) * density(w), -80, 80, points=[0])
    assert grammar.predict(tableaux)[0] == pytest.approx(expected, abs=1e-6)
    typical = replace(grammar, new_groups="typical")
    assert typical.predict(tableaux)[0] == pytest.approx(special.expit(3))


@pytest.mark.parametrize("names", ["AB", "ABCD"])
def test_predict_new_group_several_constraints_match_simulation(names):
    generator = np.random.default_rng(0)
    violations = generator.integers(0, 3, (5, len(names)))
    effects = [RandomEffect("speaker", name, 1.2, {}) for name in names]
    grammar = MixedMaxEnt(dict.fromkeys(names, 1), random_effects=effects)
    weights = generator.normal(1, 1.2, (300_000, len(names)))
    expected = special.softmax(-weights @ violations.T, axis=1).mean(axis=0)
    assert grammar.predict(build_tableau(violations)) == pytest.approx(expected, abs=3e-3)
