"""OTSoft's files for the online learners."""

import math
import re

import numpy as np
import pytest

import otio
from support.otsoft_files import DELETION, SHORT_RUN


def test_gla_files_match_json(output):
    result = output.run_command("learn", "gla", DELETION, *SHORT_RUN)
    values, constraint_count = list(result["values"].values()), 5
    table = output.read_rows("TabbedOutput.txt")
    assert [float(value) for _, value in table[:constraint_count]] == values
    separator, header, *rows = table[constraint_count:]
    assert (separator, header[:3], len(header)) == ([""], ["Input#", "Input", "Cand#"], 9)
    assert rows[3][:5] == ["2", "wɛst ɛnd", "2", "wɛs ɛnd", "32"]
    assert sum(int(row[5]) for row in rows) == 2000
    assert [float(row[8]) for row in rows] == [row["predicted"] for row in result["predictions"]]
    assert [int(row[6]) / 1e5 for row in rows] == pytest.approx(
        [float(row[8]) for row in rows], abs=1e-5
    )
    header, first, *_, last = output.read_rows("deletionHistory.txt")
    assert (header[:2], first[:2]) == (["Trial", "*CC]"], ["0", "100"])
    assert list(map(float, last)) == [2000, *values]
    edges = re.findall(r"(\d) -> (\d) .*label=([\d.]+)", "\n".join(output.read_lines("Hasse.txt")))
    assert len(edges) >= constraint_count - 1
    for higher, lower, probability in edges:
        difference = values[int(higher) - 1] - values[int(lower) - 1]
        assert float(probability) == pytest.approx((1 + math.erf(difference / 4)) / 2, abs=5e-4)
    recent_values_path = output.directory / "deletionMostRecentRankingValues.txt"
    assert otio.read_values(recent_values_path, otio.read(DELETION)) == result["values"]
    output.run_command("learn", "gla", DELETION, "--start", recent_values_path, "--force", status=1)
    assert "is an input" in output.stderr


def test_online_maxent_history_ends_at_prediction(output):
    result = output.run_command("learn", "maxent", DELETION, "--online", *SHORT_RUN)
    header, first, *_, last = output.read_rows("HistoryOfCandidateProbabilities.txt")
    assert header[:2] == ["Trial #", "wɛst bæŋk -> wɛst bæŋk"]
    assert first == ["(initial)", *["0.5"] * 12]
    assert list(map(float, last)) == pytest.approx(
        [2000, *(row["predicted"] for row in result["predictions"])]
    )


def test_nhg_files_match_json(output, tmp_path):
    result = output.run_command("learn", "nhg", DELETION, "--exponential", *SHORT_RUN)
    lines, rows = output.read_lines("TabbedOutput.txt"), output.read_rows("TabbedOutput.txt")
    weights = np.array([row[1:] for row in rows[:5]], dtype=float)
    assert weights[:, 0].tolist() == list(result["values"].values())
    assert weights[:, 1] == pytest.approx(np.exp(weights[:, 0]))
    assert [len(row) for row in rows[5:18]] == [6] * 12 + [1]
    (tmp_path / "copy.txt").write_text("\n".join(lines[18:]), "utf-8")
    assert otio.read(tmp_path / "copy.txt") == otio.read(DELETION)
    assert list(map(float, output.read_rows("deletionHistory.xls")[-1])) == [*weights[:, 0], 2000]


def test_gla_full_history_lists_each_error(output):
    result = output.run_command("learn", "gla", DELETION, "--full-history", *SHORT_RUN)
    header, *rows = output.read_rows("FullHistory.txt")
    assert header[:5] == ["Trial #", "Input", "Generated", "Heard", "*CC]"]
    assert len(rows) == sum(stage["errors"] for stage in result["stages"])
    tableaux, values = otio.read(DELETION), np.full(5, 100.0)
    for _, name, generated, observed, *after in rows:
        generated_row, observed_row = map(tableaux.candidates.index, (generated, observed))
        assert tableaux.inputs[tableaux.tableau_index[observed_row]] == name
        violations, updated = tableaux.compact_violations, np.array(after, float)
        expected_signs = violations[generated_row] - violations[observed_row]
        assert np.array_equal(np.sign(updated - values), expected_signs)
        values = updated
    assert values.tolist() == list(result["values"].values())


def test_nhg_full_history_has_changes_and_values(output):
    result = output.run_command(
        "learn", "nhg", DELETION, "--full-history", "--start", 3, *SHORT_RUN
    )
    header, *rows = output.read_rows("FullHistory.xls")
    assert header[:6] == ["Trial", "Input", "Generated", "Heard", "*CC]", "now"]
    numbers = np.array([[cell or 0 for cell in row[4:]] for row in rows], dtype=float)
    assert 3 + numbers[:, ::2].sum(axis=0) == pytest.approx(numbers[-1, 1::2])
    assert numbers[-1, 1::2].tolist() == list(result["values"].values())
