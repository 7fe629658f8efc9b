"""Labels that resemble formulas or terminal escapes, in the output of commands."""

import csv
import json
from xml.etree import ElementTree

import pytest

import otio
from otio.spreadsheet_labels import escape_formula, unescape_formula
from support.cli_runner import run_in_process

TABLE = "\t\t\t{0}\tMax\n\t\t\t{0}\tMax\n-pat\tpa\t1\t\t1\n\t=1+1\t\t1\t\n\t'@ta\t\t2\t\n"


def read_column(path, index):
    return [row[index] for row in csv.reader(path.read_text("utf-8").splitlines())]


@pytest.mark.parametrize("label", ["=a", "'=a", "''-a", "'pa", "-", "-1", "'-1", "+voice", "'"])
def test_escape_formula_is_reversible(label):
    assert unescape_formula(escape_formula(label)) == label


@pytest.mark.parametrize(("options", "expected"), [((), "'=1+1"), (("--exact-labels",), "=1+1")])
def test_csv_output_escapes_formulas(options, expected, tmp_path):
    (tmp_path / "a.txt").write_text(TABLE.format("+Coda"))
    run_in_process("learn", "rcd", "a.txt", "-o", "result.csv", *options, cwd=tmp_path)
    run_in_process("convert", "a.txt", "a.csv", *options, cwd=tmp_path)
    assert expected in read_column(tmp_path / "result.csv", 5)
    assert expected in read_column(tmp_path / "a.csv", 1)
    restored = otio.read(tmp_path / "a.csv", exact_labels=bool(options))
    assert restored == otio.read(tmp_path / "a.txt")


@pytest.mark.parametrize("control", ["\x1b[", "\x9b"])
def test_check_prints_no_control_character(control, tmp_path):
    name = f"{control}31mNoCoda"
    (tmp_path / "a.txt").write_text(TABLE.format(name), "utf-8")
    outputs = [
        run_in_process("check", "a.txt", cwd=tmp_path).stdout,
        run_in_process("check", "a.txt", "--only", "X", cwd=tmp_path, status=1).stderr,
        run_in_process("check", "a.txt", "--json", cwd=tmp_path).stdout,
    ]
    assert all("31mNoCoda" in text and control[0] not in text for text in outputs)
    assert json.loads(outputs[-1])["constraints"][0] == name


def test_svg_output_with_control_character_is_valid_xml(tmp_path):
    (tmp_path / "a.txt").write_text(TABLE.format("\x1b[31m--No<Coda>"))
    run_in_process("learn", "rcd", "a.txt", "-o", "hasse.svg", cwd=tmp_path)
    assert ElementTree.parse(tmp_path / "hasse.svg").getroot().tag.endswith("svg")
    assert r"\x1b[31m" in (tmp_path / "hasse.svg").read_text("utf-8")
