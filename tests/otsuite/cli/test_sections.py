"""`--sections`, the default terminal view, and rankings typed as options."""

import csv
from itertools import pairwise

import pytest

import learners
import otio
from support.cli_runner import run_in_process, run_in_process_json
from support.ercs import make_tableaux_from_differences
from support.paths import SAMPLES

NASALS = SAMPLES / "nasals.txt"


def list_titles(text):
    lines = text.splitlines()
    return [title for title, rule in pairwise(lines) if rule.startswith("==")]


def test_sections_print_in_requested_order():
    text = run_in_process("learn", "rcd", NASALS, "--sections", "Necessity,grammar").stdout
    assert list_titles(text)[1:] == ["Necessity", "Grammar"]
    assert "Log likelihood" not in text


def test_sections_unknown_name_lists_available_and_writes_nothing(tmp_path):
    arguments = "learn", "rcd", NASALS, "--sections", "tableau", "-o", tmp_path / "x.md"
    error = run_in_process(*arguments, status=2).stderr
    assert all(name in error for name in ("'tableau'", "summary", "tableaux", "steps", "arguments"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        ("learn", "rcd", SAMPLES / "gang_effect.txt"),
        ("learn", "rcd", SAMPLES / "gang_effect.txt", "--index"),
        ("learn", "edcd", NASALS),
        ("learn", "cd", NASALS, "--runs", "2"),
        ("compare", NASALS, "--learners", "rcd,bcd,lfcd"),
        ("typology", NASALS),
        ("survey", SAMPLES / "azba.txt", "--learners", "cd", "--runs", "1"),
    ],
    ids=lambda command: command[0],
)
def test_sections_accept_every_listed_name(command):
    error = run_in_process(*command, "--sections", "?", status=2).stderr
    names = error.partition("Its sections are: ")[2].strip(".\n").split(", ")
    assert {"summary", "tableaux", "all"} <= set(names)
    sections = run_in_process_json(*command, "--sections", ",".join(names))["sections"]
    assert len(sections) >= len(names) - 3
    assert all(section["blocks"] for section in sections)


@pytest.mark.parametrize("suffix", [".md", ".html", ".txt", ".tex", ".csv", ".json"])
def test_sections_select_content_of_each_format(suffix, tmp_path):
    path = tmp_path / f"report{suffix}"
    process = run_in_process("learn", "bcd", NASALS, "--sections", "steps", "-o", path)
    content = path.read_text("utf-8")
    assert "Frees up immediately" in content and "Run details" not in content
    assert "picks all the winners" in process.stdout and "Frees up" not in process.stdout


def test_sections_write_sole_table_as_plain_csv(tmp_path):
    run_in_process("learn", "rcd", NASALS, "--sections", "grammar", "-o", tmp_path / "x.csv")
    rows = list(csv.reader((tmp_path / "x.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0] == ["Stratum", "Constraints"] and rows[-1] == ["3", "*Nasal vowel"]


def test_terminal_truncates_tableaux_and_shows_mispredicted_first(tmp_path):
    path = tmp_path / "long.txt"
    otio.write(make_tableaux_from_differences([[1, -1]] * 99 + [[-1, 1]]), path)
    command = "predict", path, "--ranking", "C0 >> ..."
    text = run_in_process(*command).stdout
    tableaux = text.partition("Annotated tableaux")[2]
    assert len(tableaux.splitlines()) < 70
    assert "i99" in tableaux and "i50" not in tableaux and "--sections tableaux" in tableaux
    assert "i50" in run_in_process(*command, "--sections", "tableaux").stdout
    assert "i50" in run_in_process(*command, "--show-inputs", "i50").stdout


def test_terminal_names_unprinted_sections():
    text = run_in_process("learn", "rcd", NASALS).stdout
    assert "Necessity" not in list_titles(text) and "truncated" not in text
    assert "necessity" in text.partition("Other sections:")[2]


def test_file_argument_runs_compare():
    arguments = NASALS, "--learners", "rcd", "--seed", "1"
    assert run_in_process(*arguments).stdout == run_in_process("compare", *arguments).stdout
    assert "No such command" in run_in_process("lern", status=2).stderr


def test_help_lists_common_options_first():
    text = run_in_process("learn", "bcd", "--help").stdout
    words = "Common", "--output", "this command", "--specific", "--only", "--sheet", "--numbers"
    positions = list(map(text.index, words))
    assert positions == sorted(positions)


def test_ranking_ellipsis_stands_for_remaining_constraints():
    arguments = "predict", NASALS, "--ranking", "NoCoda >> ... >> Max", "--without", "Dep"
    strata = run_in_process_json(*arguments)["strata"]
    assert strata == [["No Coda"], ["*Nasal coda", "*Nasal vowel", "Ident(nasal)"], ["Max-IO"]]
    error = run_in_process("predict", NASALS, "--ranking", "... >> Max >> ...", status=2).stderr
    assert "more than once" in error
    assert "'...'" in run_in_process("predict", NASALS, "--ranking", "Max >> Dep", status=1).stderr


def test_ranking_report_names_broken_arguments():
    def predict(ranking):
        return run_in_process("predict", NASALS, "--ranking", ranking).stdout

    assert "Broken" not in predict("*N], Max, Dep >> ... >> *Ṽ")
    text = " ".join(predict("*N], Max, Dep >> *Ṽ >> ...").split())
    assert "Id(nas) >> *Ṽ broken /ʒɛ̃/" in text and "Max >> {Id(nas), NoCoda}" not in text


def test_apriori_text_equals_pairs_and_table(tmp_path):
    pairs = [("Max", "Dep"), ("Max", "*N]"), ("NoCoda", "Id(nas)")]
    text, table = "Max >> Dep, *N]; NoCoda >> Id(nas)", tmp_path / "table.csv"
    expected = learners.rcd(otio.read(NASALS), apriori=pairs).n_rankings
    assert 0 < expected < 24
    assert learners.rcd(otio.read(NASALS), apriori=text).n_rankings == expected
    run_in_process("apriori", NASALS, table, "--ranking", text)
    for values in [text], text.split(";"), [table]:
        options = [f"--apriori={value}" for value in values]
        assert run_in_process_json("learn", "rcd", NASALS, *options)["n_rankings"] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("Max > Dep", "'A >> B'"), ("Max >> Dep >> Max", "cycle"), ("Max >>", "empty stratum")],
)
def test_apriori_text_rejects_invalid_ranking(text, message):
    status = 1 if message == "cycle" else 2
    assert (
        message in run_in_process("learn", "rcd", NASALS, "--apriori", text, status=status).stderr
    )


def test_apriori_tables_blank_and_learned(tmp_path):
    blank, learned = tmp_path / "blank.txt", tmp_path / "learned.xlsx"
    run_in_process("apriori", NASALS, blank)
    assert not otio.read_apriori(blank, otio.read(NASALS))
    run_in_process("apriori", NASALS, blank, status=1)
    strata = run_in_process_json("learn", "bcd", NASALS, "--write-apriori", learned)["strata"]
    assert strata != run_in_process_json("learn", "rcd", NASALS)["strata"]
    assert strata == run_in_process_json("learn", "rcd", NASALS, "--apriori", learned)["strata"]
