"""Classifying constraints by name."""

import pytest

from otio.constraints import infer_classes, is_faithfulness


@pytest.mark.parametrize(
    "name",
    [
        "F:Parse",
        "*Map(a,e)",
        "OO-Faith",
        "IO-Ident",
        "BR-Max",
        "Id-voice",
        "ID(hi)",
        "Id",
        "Linearity",
        "DEP",
        "NoFlop",
        "P\\s{ARSE}\n(rtr)",
        *("L-Anchor", "I-Contig", "O-CONTIG", "BI-Max(V)", "RightAnchor", "Onset-Ident(voice)"),
        *("IOMax", "Head-Dep", r"M\s{AX}", r"I\s{DENT}(hi)", "Fill", "Fill-Nuc", "Parse-Seg"),
    ],
)
def test_is_faithfulness_accepts_faithfulness_names(name):
    assert is_faithfulness(name)


@pytest.mark.parametrize(
    "name",
    [
        "m:Max",
        "*Mark",
        "*Faith",
        "MaxOnset",
        "Maximality",
        "Idle",
        "Parse",
        "Onset",
        "Parse-σ",
        "Parse(σ)",
        "Parse-Syll",
        "FtBinMax",
        "Align(Max, L)",
        "Climax",
        "Mid",
        "NoIdentical",
        "Rapid",
    ],
)
def test_is_faithfulness_rejects_markedness_names(name):
    assert not is_faithfulness(name)


def test_infer_classes_treats_parse_with_fill_as_faithfulness():
    assert infer_classes(["Onset", "PARSE", "Fill"]) == [False, True, True]
    assert infer_classes(["Trochee", "Parse", "Max"]) == [False, False, True]
