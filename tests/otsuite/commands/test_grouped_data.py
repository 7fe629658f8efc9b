"""Commands on responses that are grouped by participant."""

import csv

import otio
from support.cli_runner import run_in_process, run_in_process_json
from support.paths import SAMPLES

RESPONSES = SAMPLES / "experiment" / "simulated_responses.csv"
DATA = SAMPLES / "experiment" / "violations.csv", "--responses", RESPONSES


def test_typology_ignores_groups():
    grouped = run_in_process_json("typology", *DATA, "--by", "participant")
    pooled = run_in_process_json("typology", *DATA)
    assert (grouped["inputs"], grouped["patterns"]) == (pooled["inputs"], pooled["patterns"])


def test_predict_groups_by_columns_of_stored_model(tmp_path):
    options = "--random", "participant=Dep", "-o", "model.json", "-o", "rows.csv"
    learned = run_in_process_json("learn", "maxent", *DATA, *options, cwd=tmp_path)
    options = "--simulate", "simulated.json", "--keep-totals"
    predicted = run_in_process_json("predict", "model.json", *DATA, *options, cwd=tmp_path)
    assert predicted["predictions"] == learned["predictions"]
    simulated = otio.read(tmp_path / "simulated.json")
    assert simulated.totals.tolist() == [3] * 240
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig") as file:
        assert len({row["participant"] for row in csv.DictReader(file)}) == 24


def test_responses_file_is_never_overwritten(tmp_path):
    path = tmp_path / "responses.csv"
    path.write_bytes(RESPONSES.read_bytes())
    run_in_process("learn", "maxent", DATA[0], "--responses", path, "-o", path, "--force", status=1)
    assert path.read_bytes() == RESPONSES.read_bytes()
