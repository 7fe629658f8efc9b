"""The encoding of OTSoft's files, and stale files from earlier runs."""

import re

import otio
from support.factories import make_tableaux
from support.otsoft_files import GANG_EFFECT, NASALS


def test_stale_file_is_emptied(output):
    output.run_command("learn", "rcd", GANG_EFFECT)
    assert output.list_file_names() == ["gang_effectDraftOutput.txt"]
    report = "\n".join(output.read_lines("DraftOutput.txt"))
    assert "A ranking was found" not in report
    assert re.search(r"/beddo/ +betto +beddo +L +W +W", report)
    (output.directory / "gang_effectHasse.txt").write_text("digraph G {}")
    output.run_command("learn", "rcd", GANG_EFFECT, "--force")
    assert output.read_lines("Hasse.txt") == []
    assert "Emptied" in output.stderr


def test_report_sanitizes_labels_and_keeps_fractions(output, tmp_path):
    rows = [("=1+1", 1, 0, 0.5), ("two\nlines\t{}", 0, 1, 0)]
    otio.write(make_tableaux(["Å{0}", "B"], ("é", rows)), tmp_path / "t.json")
    output.run_command("learn", "rcd", tmp_path / "t.json")
    assert "formula" in output.stderr
    assert "only whole violations" in output.stderr
    assert output.read_lines("Sorted.txt") == []
    tableau = output.read_report()["2. Tableaux"]
    assert ["".join(line.split()) for line in tableau] == [
        "/é/:",
        "Å{0}|B",
        ">=1+1|0.5",
        "twolines{}1!|",
    ]


def test_ipa_is_encoded_as_utf8_with_warning(output):
    output.run_command("typology", NASALS)
    assert "UTF-8" in output.stderr
    assert "bɔ̃" in output.read_rows("FTSum.txt")[1]
