"""Simulated experiments in which MaxEnt weights vary by participant and item."""

import numpy as np

from otio import Tableaux

CONSTRAINTS = ["A", "B", "C"]
WEIGHTS = np.array([1.0, 0.6, 1.5])


def simulate_experiment(
    seed,
    participant_count=30,
    item_count=20,
    *,
    sds,
    candidate_count=2,
    tokens=1,
    slope=0.0,
    items_per_participant=None,
):
    """Return tableaux by participant and item. `sds` maps (column, constraint) to a deviation.

    `slope` multiplies the covariate `rate` and is added to the weight of B.
    """
    generator = np.random.default_rng(seed)
    item_violations = generator.integers(0, 3, (item_count, candidate_count, len(CONSTRAINTS)))
    trial_count = items_per_participant or item_count
    participants = np.arange(participant_count).repeat(trial_count)
    items = np.concatenate(
        [generator.choice(item_count, trial_count, replace=False) for _ in range(participant_count)]
    )
    rates = generator.integers(-2, 3, len(items)) / 2
    weights = np.tile(WEIGHTS, (len(items), 1))
    weights[:, 1] += slope * rates
    for (column, constraint), sd in sds.items():
        levels = participants if column == "participant" else items
        weights[:, CONSTRAINTS.index(constraint)] += generator.normal(0, sd, levels.max() + 1)[
            levels
        ]
    violations = item_violations[items]
    scores = np.exp(-np.einsum("tcj,tj->tc", violations, weights))
    counts = generator.multinomial(tokens, scores / scores.sum(axis=1, keepdims=True))
    return Tableaux(
        constraints=CONSTRAINTS,
        inputs=[f"i{item}" for item in items],
        candidates=[f"c{index}" for index in range(candidate_count)] * len(items),
        offsets=np.arange(len(items) + 1) * candidate_count,
        violations=violations.reshape(-1, len(CONSTRAINTS)),
        frequencies=counts.ravel(),
        covariates={"participant": [f"p{index}" for index in participants], "rate": rates},
        grouping_columns=["participant"],
    )
