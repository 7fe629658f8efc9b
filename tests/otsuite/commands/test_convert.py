"""`otsuite convert`."""

import json
import shutil

import pytest

import otio
from support.cli_runner import run_in_process, run_otsuite
from support.paths import SAMPLES


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_convert_protects_existing_files_and_inputs(tmp_path):
    shutil.copy(SAMPLES / "nasals.txt", "a.txt")
    run_in_process("convert", "a.txt", "a.xlsx")
    assert otio.read("a.xlsx") == otio.read("a.txt")
    assert "--force" in run_in_process("convert", "a.txt", "a.xlsx", status=1).stderr
    run_in_process("convert", "a.txt", "a.xlsx", "--force", "--only", "Max,Dep")
    assert otio.read("a.xlsx").constraints == ("Max-IO", "Dep-IO")
    assert "an input" in run_in_process("convert", "a.txt", "a.txt", "--force", status=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [["a.doc"], ["a.xls"], ["a.txt", "--to", "word"], ["a.txt", "--range", "x!"], ["-", "--json"]],
)
def test_convert_invalid_usage_writes_nothing(tmp_path, arguments):
    run_in_process("convert", SAMPLES / "nasals.txt", *arguments, status=2)
    assert not list(tmp_path.iterdir())


def test_convert_directory(tmp_path):
    (tmp_path / "in").mkdir()
    nasals = otio.read(SAMPLES / "nasals.txt").replace(abbreviations=None)
    for name in ("good.txt", "twin.txt", "Twin.csv", "praat.OTGrammar"):
        otio.write(nasals, f"in/{name}")
    (tmp_path / "in/bad.txt").write_text("no tableaux")
    output = run_in_process("convert", "in", "out", "--to", "json", status=1)
    assert "Converted 2 of 5 files" in output.stdout
    assert "Twin.csv, twin.txt would all become" in output.stderr.replace("twin.txt, Twin.csv", "")
    written = sorted((tmp_path / "out").iterdir())
    assert [file.name for file in written] == ["good.json", "praat.json"]
    assert [otio.read(file) for file in written] == [nasals, nasals]


def test_convert_and_check_standard_streams():
    text = (SAMPLES / "nasals.txt").read_text(encoding="utf-8")
    praat = run_otsuite("convert", "-", "-", "--to", "praat", input=text).stdout
    data = json.loads(run_otsuite("check", "-", "--json", input=praat).stdout)
    assert (data["format"], data["sum_frequencies"]) == (
        "praat",
        otio.read(SAMPLES / "nasals.txt").frequencies.sum(),
    )


def test_convert_directory_to_workbook_is_rejected(tmp_path):
    assert "into a directory" in run_in_process("convert", SAMPLES, "all.xlsx", status=2).stderr
    assert not list(tmp_path.iterdir())
