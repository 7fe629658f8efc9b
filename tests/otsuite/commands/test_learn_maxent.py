"""The `learn maxent` command."""

from support.cli_runner import run_in_process, run_in_process_json
from support.paths import SAMPLES


def test_learn_maxent_parses_per_constraint_options():
    path = SAMPLES / "t_deletion.txt"
    data = run_in_process_json(
        "learn", "maxent", path, "--fixed", "Max=1", "--against", "Max-PreV,Max-Final"
    )
    assert data["values"]["Max"] == 1
    assert (data["against"]["dropped"], data["against"]["df"]) == (["Max-PreV", "Max-Final"], 2)
    assert "--online" in run_in_process("learn", "maxent", path, "--trials", "5", status=2).stderr
