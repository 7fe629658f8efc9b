"""Reading pandas data frames."""

import numpy as np
import pandas as pd
import pytest

import otio
from otio import Tableaux
from support.paths import SAMPLES


def test_from_frame_modified_frames(tmp_path):
    path = SAMPLES / "deletion.txt"
    tableaux = otio.read(path)
    for header in (0, None):
        frame = pd.read_csv(path, sep="\t", header=header)
        assert Tableaux.from_frame(frame) == tableaux
    frame = tableaux.to_frame()
    assert Tableaux.from_frame(frame.set_index("input")) == tableaux
    assert Tableaux.from_frame(frame.replace(0, np.nan)) == tableaux
    assert Tableaux.from_frame(frame.drop(columns="Max-IO")).abbreviations[:2] == ("*CC]", "Max/_V")
    assert Tableaux.from_frame(frame.sort_values("frequency")).n_inputs == tableaux.n_inputs
    frame.to_csv(tmp_path / "with index.csv")
    assert otio.read(tmp_path / "with index.csv") == tableaux.replace(abbreviations=None)
    with pytest.raises(otio.InputError, match="cell C2: 'many'"):
        Tableaux.from_frame(frame.assign(frequency=["many", *frame["frequency"][1:]]))
