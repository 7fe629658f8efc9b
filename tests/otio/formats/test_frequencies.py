"""Joining a frequency file to a grammar."""

import pytest

import otio

GRAMMAR = '"ooTextFile" "OTGrammar" 1 "A" 100 100 0 1 "a" 2 "b" 1 "c" 0\n'


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ('3 "a" "c" 1/4 "a" "b" 2 "a" "c" 1', [2, 1.25]),
        ('2 "a" "c" 1 "z" "z" 0', [0, 1]),
        ('1 "a" "d" 1', "'d' is no candidate"),
        ('1 "a" "b" -1', "negative"),
        ('1 "a" "b" 1 "a" "c" 1', "continues with"),
        ('2 "a" "b" 1', "the file ends"),
    ],
)
def test_join_frequencies_by_label(pairs, expected, tmp_path):
    (tmp_path / "g").write_text(GRAMMAR)
    (tmp_path / "d").write_text(f'"ooTextFile" "PairDistribution" {pairs}\n')
    if isinstance(expected, str):
        with pytest.raises(otio.InputError, match=expected):
            otio.read(tmp_path / "g", frequencies=tmp_path / "d")
    else:
        assert (
            otio.read(tmp_path / "g", frequencies=tmp_path / "d").frequencies.tolist() == expected
        )
