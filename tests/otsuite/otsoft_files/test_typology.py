"""OTSoft's files for a factorial typology."""

import otio
from support.factories import make_tableaux


def test_typology_writes_compact_summary_and_t_order_lists(output, tmp_path):
    variable = [("a", 0, 1, 0), ("b", 0, 0, 1)]
    swapped = [("b", 0, 1, 0), ("a", 0, 0, 1)]
    fixed = [("c", 0, 0, 1), ("a", 0, 0, 0)]
    otio.write(
        make_tableaux("A B", ("x", variable), ("y", variable), ("z", fixed)), tmp_path / "t.txt"
    )
    output.run_command("typology", tmp_path / "t.txt")
    assert output.read_lines("CompactSum.txt") == ["1\ta\t", "2\tb\ta\t"]
    assert [row for row in output.read_rows("TOrder.txt")[5:] if len(row) == 2] == [
        *(["Input", "Candidate"], ["z", "a"]),
        *(["Input", "Candidate"], ["z", "a"], ["z", "c"]),
    ]
    leading = ("z", fixed), ("w", [("b", 0, 0, 0)])
    otio.write(
        make_tableaux("A B", *leading, ("x", variable), ("y", swapped)),
        tmp_path / "t.txt",
        force=True,
    )
    output.run_command("typology", tmp_path / "t.txt", "--force")
    assert output.read_lines("CompactSum.txt") == ["2\ta\tb\t"]
