"""`otio.read` across formats."""

import numpy as np
import pytest

import otio
from otio.writing import render_files
from support.paths import SAMPLES

READABLE_FORMATS = [name for name in otio.WRITE_FORMATS if name not in ("r", "comparative")]


def test_read_samples_agree_across_formats():
    directory = SAMPLES / "formats"
    praat = otio.read(
        directory / "deletion.OTGrammar", frequencies=directory / "deletion.PairDistribution"
    )
    original = otio.read(SAMPLES / "deletion.txt").replace(abbreviations=None)
    assert praat == otio.read(SAMPLES / "deletion_maxent_ot.csv") == original


@pytest.mark.parametrize("format", [*READABLE_FORMATS, "comparative"])
def test_read_corrupted_file_raises_only_input_error(format, tmp_path):
    rng = np.random.default_rng(0)
    path = tmp_path / ("a" + otio.WRITE_FORMATS[format].suffix)
    tableaux = otio.read(SAMPLES / "gang_effect.txt")
    original = next(iter(render_files(tableaux, path, format).files.values()))
    insertions = [b"", b"\t", b"\n", b'"', b",", b"-", b"9", b"1e999", b"x", b"\xff", b"[", b"null"]
    error_count = 0
    for _ in range(150):
        data = original
        for _ in range(rng.integers(1, 4)):
            start, deleted_count = rng.integers(len(data) + 1), rng.choice([0, 1, 2, 20, 200])
            data = (
                data[:start]
                + insertions[rng.integers(len(insertions))]
                + data[start + deleted_count :]
            )
        path.write_bytes(data)
        try:
            otio.read(path)
        except otio.InputError as error:
            assert str(error)
            error_count += 1
    assert error_count > 30
