"""Telling comparative tableaux from violation tableaux."""

import pytest

import otio


@pytest.mark.parametrize("label", ["loser", "Rival"])
@pytest.mark.parametrize("mark", ["1", "*"])
@pytest.mark.parametrize("input_count", [1, 3])
def test_read_candidate_labelled_loser_is_no_comparative_header(tmp_path, label, mark, input_count):
    rows = [f"x{i}\twinner\t1\t\t{mark}\n\t{label}\t\t{mark}\t\n" for i in range(input_count)]
    path = tmp_path / "tableaux.txt"
    path.write_text("\t\t\tA\tB\n" * 2 + "".join(rows))
    tableaux = otio.read(path)
    assert tableaux.candidates == ("winner", label) * input_count
    assert tableaux.violations.tolist() == [[0, 1], [1, 0]] * input_count
