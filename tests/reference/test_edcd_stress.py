"""Robust interpretive parsing on the stress system of Tesar & Smolensky (2000)."""

import learners
import otio
from support.external import get_shared_path


def test_edcd_learns_first_stress_language():
    directory = get_shared_path("corpus/jarosz-hidden-structure")
    tableaux = otio.read(
        directory / "TS2000Grammar_secondary.txt", frequencies=directory / "TS1_Dist.txt"
    )
    for seed in range(5):
        assert learners.edcd(tableaux, seed=seed).log_likelihood == 0
