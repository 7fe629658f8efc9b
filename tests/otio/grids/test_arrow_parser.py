"""The bulk parser agrees with the cell-by-cell parser, and is used for large files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import otio
from otio.grids import arrow_parser, delimited
from otio.tableaux import Tableaux
from otio.tables.parser import parse_table

REGULAR_CELL = st.sampled_from(["", "", "0", "1", "2", "12"])
IRREGULAR_CELLS = [
    "-1",
    " 1",
    "+1",
    "300",
    "0.5",
    "1,234",
    "1.234",
    "*",
    "x",
    "nan",
    '"1"',
    " ",
    "1e1",
]
IRREGULAR_CELLS += ["0,5", "inf", "1e999", '"1,5"', '""', "-0.0", "2.", '"2']
LINE = st.tuples(
    st.sampled_from(["", "", "a", " b", '"c"']),
    st.sampled_from(["x", "ʃ ", '"y', "007", 'y"', '"x,y;z"', '"a""b"', '"x"y']),
    *[REGULAR_CELL | REGULAR_CELL | REGULAR_CELL | st.sampled_from(IRREGULAR_CELLS)] * 3,
).map("\t".join) | st.sampled_from(["", "\t\t\t\t", "\tshort", "\tx\t1\t1\t1\t", "\tx\t1\t1\t1\t1"])


def read_or_list_problems(text):
    try:
        tableaux = Tableaux(**parse_table(delimited.TextGrid(text, "file")))
    except otio.InputError as error:
        return sorted(error.problems)
    return tableaux, tableaux.source.rows.tolist(), tableaux.problems


@pytest.fixture
def arrow_outcomes(monkeypatch):
    """A list that records, for each chunk, whether Arrow parsed it."""
    outcomes = []

    def parse_and_record(*arguments):
        parsed = arrow_parser.parse_with_arrow(*arguments)
        outcomes.append(parsed is not None)
        return parsed

    monkeypatch.setattr(delimited, "parse_with_arrow", parse_and_record)
    return outcomes


@settings(max_examples=400)
@given(st.lists(LINE, max_size=6), st.sampled_from("\t;,"), st.sampled_from([1, 20, 1000]))
def test_arrow_parser_agrees_with_cell_parser(lines, delimiter, chunk_size):
    text = "\n".join(["\t\t\tA\tB", "in\tout\t1\t1\t", *lines]).replace("\t", delimiter)
    expected = read_or_list_problems(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "ARROW_MIN_CHARACTERS", 0)
        patch.setattr(delimited, "CHUNK_CHARACTERS", chunk_size)
        assert read_or_list_problems(text) == expected


def test_arrow_parser_falls_back_only_for_irregular_chunk(tmp_path, arrow_outcomes):
    rows = "".join(f"in{i}\tʃa\t1\t\t2\n\tb\t\t1\t\n" for i in range(100_000))
    (tmp_path / "a").write_text(f"\t\t\tA\tB\n{rows}\tc\t\t**\n", encoding="utf-8")
    tableaux = otio.read(tmp_path / "a")
    assert tableaux.compact_violations.sum(axis=0).tolist() == [100_002, 200_000]
    assert tableaux.source.rows[-1] == 200_002
    assert arrow_outcomes == [True, True, False]


@pytest.mark.parametrize("line", ['"in{}";"a;b";1,5;0,25;"2"', '"in{}","a,b",1.5,0.25,"2"'])
def test_arrow_parser_accepts_fractions_and_quoted_cells(tmp_path, arrow_outcomes, line):
    header = ";;;A;B".replace(";", line[6])
    (tmp_path / "a").write_text("\n".join([header, *map(line.format, range(20_000))]))
    tableaux = otio.read(tmp_path / "a")
    assert tableaux.compact_violations.sum(axis=0).tolist() == [5000, 40_000]
    assert (tableaux.frequencies.sum(), tableaux.candidates[-1]) == (30_000, f"a{line[6]}b")
    assert arrow_outcomes == [True]


@pytest.mark.parametrize("format", ["praat", "jarosz"])
def test_large_grammar_file_round_trips(tmp_path, format):
    violations = np.random.default_rng(0).integers(0, 300, (6000, 20))
    tableaux = otio.Tableaux(
        constraints=[f"C{i}" for i in range(20)],
        inputs=["a"],
        candidates=map(str, range(6000)),
        offsets=[0, 6000],
        violations=violations,
    )
    otio.write(tableaux, tmp_path / "a", format=format)
    reread = otio.read(tmp_path / "a")
    assert reread == tableaux
    lines = (tmp_path / "a").read_text().split("\n")
    assert '"5999"' in lines[reread.source.rows[-1] - 1]


@pytest.mark.parametrize("irregular_line", ["", ",x,,**,", ',"x\ny",,1,', ",x,,?,"])
@pytest.mark.parametrize("can_start_threads", [True, False])
def test_threaded_parsing_agrees_with_cell_parser(monkeypatch, irregular_line, can_start_threads):
    def refuse_start(thread):
        raise RuntimeError("can't start new thread")

    if not can_start_threads:
        monkeypatch.setattr("threading.Thread.start", refuse_start)
    lines = [f"in{i},a{i},1,,2\n,b{i},,1," for i in range(60)]
    lines.insert(40, irregular_line)
    text = "\n".join([",,,A,B", *lines])
    expected = read_or_list_problems(text)
    monkeypatch.setattr(delimited, "ARROW_MIN_CHARACTERS", 0)
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 100)
    monkeypatch.setattr(delimited.os, "process_cpu_count", lambda: 4)
    assert read_or_list_problems(text) == expected
