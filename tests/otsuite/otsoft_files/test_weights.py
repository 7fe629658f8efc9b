"""OTSoft's files for batch MaxEnt, HG and repeated runs."""

import numpy as np
import pytest

import otio
from support.factories import make_tableaux
from support.otsoft_files import DELETION, GANG_EFFECT, SHORT_RUN


def test_maxent_tabbed_output_is_self_consistent(output):
    result = output.run_command("learn", "maxent", DELETION)
    header, weights, *rows = output.read_rows("TabbedOutput.txt")
    assert (header[4], weights[4]) == ("Predicted proportion", "Weights:")
    assert list(map(float, weights[5:])) == list(result["values"].values())
    assert output.read_rows("MostRecentWeights.txt") == list(
        map(list, zip(header[5:], weights[5:], strict=True))
    )
    for pair in zip(rows[::2], rows[1::2], strict=True):
        violations = np.array([[cell or 0 for cell in row[5:]] for row in pair], dtype=float)
        scores = np.exp(-violations @ np.array(weights[5:], dtype=float))
        assert float(pair[0][4]) == pytest.approx(scores[0] / sum(scores))


def test_maxent_histories_run_from_zero_to_fit(output):
    result = output.run_command("learn", "maxent", DELETION)
    header, start, end = output.read_rows("HistoryOfWeights.txt")
    assert (header[:3], start) == (["", "*CC]", "Max"], ["0"] * 6)
    assert list(map(float, end)) == [1, *result["values"].values()]
    header, start, end = output.read_rows("HistoryOfOutputProbabilities.txt")
    for index, row in enumerate(result["predictions"]):
        input_column = 3 * (index // 2)  # an input and its two candidates
        candidate_column = input_column + 1 + index % 2
        assert (header[input_column], start[input_column], end[input_column]) == (
            row["input"],
            "0",
            "1",
        )
        assert (header[candidate_column], start[candidate_column]) == (row["candidate"], "0.5")
        assert float(end[candidate_column]) == pytest.approx(row["predicted"])


def test_hg_writes_weights(output):
    output.run_command("learn", "hg", GANG_EFFECT)
    rows = output.read_rows("MostRecentWeights.txt", "cp1252")
    assert [weight for _, weight in rows] == ["3", "2", "2"]


def test_hg_report_states_infeasibility(output, tmp_path):
    otio.write(make_tableaux("A B", ("i", [("w", 1, 1, 1), ("l", 0, 0, 1)])), tmp_path / "t.txt")
    output.run_command("learn", "hg", tmp_path / "t.txt")
    assert output.list_file_names() == ["tDraftOutput.txt"]
    assert "There are no weights under which all winners win." in output.read_lines(
        "DraftOutput.txt"
    )


def test_collated_runs_match_json(output):
    runs = output.run_command("learn", "gla", DELETION, *SHORT_RUN, "--runs", 3, "--jobs", 1)[
        "runs"
    ]
    assert output.list_file_names() == ["CollateRuns.txt"]
    rows = output.read_rows("CollateRuns.txt")
    for number, run in enumerate(runs, 1):
        run_rows = [row for row in rows if row[1] == str(number)]
        assert {row[2]: float(row[3]) for row in run_rows if row[0] == "G"} == run["values"]
        assert [(row[3], row[5], float(row[7])) for row in run_rows if row[0] == "O"] == [
            (row["input"], row["candidate"], row["predicted"]) for row in run["predictions"]
        ]
