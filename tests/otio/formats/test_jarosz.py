"""Jarosz's grammar files."""

import pytest

import otio


def test_read_grammar_without_praat_signature(tmp_path):
    lines = [
        "2 constraints",
        'constraint [1]: "Troch" 1',
        'constraint [2]: "Parse" 1',
        "1 tableaus",
        'input [1]: "tata" 2',
        '  candidate [1]: "TAta" 0 0 (TAta) 2 syllables',
        '  candidate [2]: "TAta" 0 1',
    ]
    (tmp_path / "g").write_text("\n".join(lines))
    tableaux = otio.read(tmp_path / "g")
    assert (tableaux.overt, tableaux.compact_violations.tolist()) == (
        ("TAta", "TAta"),
        [[0, 0], [0, 1]],
    )
    (tmp_path / "g").write_text("\n".join(lines) + " 1")
    with pytest.raises(otio.InputError, match="line 7: There are 3 violations for 2"):
        otio.read(tmp_path / "g")


@pytest.mark.parametrize("header", ["", '"ooTextFile"\n"OTGrammar"\n'])
def test_read_structure_symbols_are_removed_from_overt_forms(header, tmp_path):
    (tmp_path / "grammar.txt").write_text(
        f'{header}1 constraints\nconstraint [1]: "Parse" 1 100\nstructure symbols: ( )\n'
        '0 fixed rankings\n1 tableaus\ninput [1]: "tata" 3\n candidate [1]: "(TAta)" 0\n'
        ' candidate [2]: "(TA)ta" 1\n candidate [3]: "(taTA)" 0\n'
    )
    (tmp_path / "distribution.txt").write_text('1 pairs\n"x" "TAta" 5 1 tata\n')
    tableaux = otio.read(tmp_path / "grammar.txt", frequencies=tmp_path / "distribution.txt")
    assert tableaux.overt == ("TAta", "TAta", "taTA")
    assert tableaux.frequencies.tolist() == [5, 0, 0]


def test_write_negative_violations_are_rejected(tmp_path):
    tableaux = otio.build(["pat"], lambda form: [form], {"NoCoda": "t$"}).negated()
    with pytest.raises(otio.InputError, match="no negative violations, and NoCoda has -1"):
        otio.write(tableaux, tmp_path / "a.txt", format="jarosz")
