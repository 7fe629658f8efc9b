"""The shortcut for large tableaux never changes whether the data count as phonotactic."""

import pytest

import learners
import otio


@pytest.mark.parametrize("alternating_input", [None, 0, 599])
def test_licit_forms_of_large_tableaux_are_reported_only_without_alternations(alternating_input):
    input_count = 600
    frequencies, violations = [], []
    for index in range(input_count):
        alternates = index == alternating_input
        frequencies += [0, 1] if alternates else [1, 0]
        violations += [[int(alternates), 0], [0, 1]]
    tableaux = otio.Tableaux(
        constraints=["*Coda", "Max"],
        inputs=[f"ta{index}" for index in range(input_count)],
        candidates=[f"{stem}{index}" for index in range(input_count) for stem in ("ta", "a")],
        offsets=range(0, 2 * input_count + 1, 2),
        frequencies=frequencies,
        violations=violations,
    )
    entries = learners.rcd(tableaux).to_dict(include_tableaux=False)
    assert ("licit" in entries) == (alternating_input is None)
