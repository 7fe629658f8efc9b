import pytest

from support.otsoft_files import OtsoftOutput


@pytest.fixture
def output(tmp_path):
    return OtsoftOutput(tmp_path / "out")
