"""The sample typologies, against the reference files."""

import pytest

import otio
from support.external import get_shared_path
from support.paths import SAMPLES


@pytest.mark.parametrize("name", ["azba", "voice_aspiration"])
def test_sample_typology_matches_reference_file(name):
    assert otio.read(SAMPLES / f"{name}.txt") == otio.read(get_shared_path(f"papers/{name}.txt"))
