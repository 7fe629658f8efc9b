"""The limits, attested patterns, exports and report of a typology."""

import json
import pickle

import numpy as np
import pytest

import learners
import otio
from learners.factorial import (
    hg_feasibility,
    implications,
    ot_feasibility,
    pattern_grammars,
    search,
    settings,
)
from otio.documents import Figure, Table, to_text
from otsuite.reports import t_order
from otsuite.reports import typology as report
from support.cli_runner import run_in_process
from support.factories import make_tableaux
from support.paths import SAMPLES

NASALS, GANG = SAMPLES / "nasals.txt", SAMPLES / "gang_effect.txt"


def make_independent_inputs(n):
    """Make `n` inputs with two private constraints each, which have 2**n patterns."""
    violations = np.eye(2 * n).tolist()
    tableaux = [
        (f"i{i}", [("a", 0, *violations[2 * i]), ("b", 0, *violations[2 * i + 1])])
        for i in range(n)
    ]
    return make_tableaux([f"C{c}" for c in range(2 * n)], *tableaux)


def make_tied_inputs(n):
    return make_tableaux(
        "A B", *((f"i{i}", [("a", 0, 1, 0), ("b", 0, 1, 0), ("c", 0, 0, 1)]) for i in range(n))
    )


def render_report(typology):
    return to_text(report.build_typology_document(typology))


@pytest.mark.parametrize("framework", ["ot", "hg"])
@pytest.mark.parametrize("n", [4, 12])
def test_pattern_limit_is_exact(n, framework):
    assert (
        learners.typology(
            make_independent_inputs(n), max_patterns=2**n, framework=framework
        ).n_patterns
        == 2**n
    )
    with pytest.raises(learners.OutOfSteps, match=f" {2**n:,} patterns"):
        learners.typology(make_independent_inputs(n), max_patterns=2**n - 1, framework=framework)


def test_search_reports_progress_and_stops_at_limit():
    progress_events = []
    with pytest.raises(learners.OutOfSteps, match=r"10 of 200 inputs .* max_patterns=") as caught:
        learners.typology(
            make_independent_inputs(200),
            max_patterns=1000,
            progress=lambda *x: progress_events.append(x),
        )
    assert progress_events[-1] == ("Building the typology", 9, 200)
    assert "at least 1,001 patterns" in str(caught.value)


@pytest.mark.parametrize("framework", ["ot", "hg"])
@pytest.mark.parametrize("n", [4, 12])
def test_count_has_higher_limit_than_listing(monkeypatch, n, framework):
    monkeypatch.setattr(settings, "MAX_LISTED_CELLS", 10 * n)
    typology = learners.typology(make_independent_inputs(n), count=True, framework=framework)
    assert typology.to_dict(count=True)["n_patterns"] == 2**n
    with pytest.raises(learners.OutOfSteps, match="count="):
        typology.to_dict()


def test_count_respects_cumulative_limit(monkeypatch):
    monkeypatch.setattr(search, "MAX_CUMULATIVE_PATTERNS", 2**12)
    with pytest.raises(learners.OutOfSteps, match="12 of 12 inputs"):
        learners.typology(make_independent_inputs(12), count=True)
    assert (
        learners.typology(make_independent_inputs(12), count=True, max_patterns=2**12).n_patterns
        == 2**12
    )


def test_search_respects_step_and_memory_limits(monkeypatch):
    monkeypatch.setattr(hg_feasibility, "STEPS_PER_PATTERN", 1)
    with pytest.raises(learners.OutOfSteps, match=r"after \d of 5 inputs .* programs stopped"):
        learners.typology(otio.read(NASALS), framework="hg")
    monkeypatch.setattr(ot_feasibility, "MAX_ERC_BYTES", 200)
    with pytest.raises(learners.OutOfSteps, match="fewer candidates"):
        learners.typology(make_independent_inputs(11))


@pytest.mark.parametrize(("k", "expected_text"), [(200, "about 3.943e+374"), (2000, "up to 1,000")])
def test_report_handles_huge_ranking_counts(k, expected_text):
    rows = [(label, 0, *row) for label, row in zip("ab", np.eye(2, k), strict=True)]
    typology = learners.typology(make_tableaux([f"C{c}" for c in range(k)], ("i", rows)))
    assert expected_text in render_report(typology)
    assert json.loads(json.dumps(typology.to_dict()))["patterns"] == [["a"], ["b"]]


def test_split_ties_are_counted_without_listing():
    typology = learners.typology(make_tied_inputs(70), split_ties=True)
    assert typology.to_dict(count=True)["n_patterns"] == 2**70 + 1
    with pytest.raises(learners.OutOfSteps, match=f"has {2**70 + 1:,} patterns"):
        typology.to_dict()


def test_tied_winners_share_pattern_and_add_note():
    typology = learners.typology(make_tied_inputs(1))
    assert typology.patterns == [["a & b"], ["c"]]
    assert "split_ties=" in typology.notes[0].message
    losers = make_tableaux("A", ("i", [("a", 0, 0), ("b", 0, 1), ("c", 0, 1)]))
    assert not learners.typology(losers).notes


def test_analyses_over_limit_are_listed_as_omitted(monkeypatch):
    monkeypatch.setattr(search, "MAX_CONSTRAINTS", 0)
    monkeypatch.setattr(pattern_grammars, "MAX_COUNTING_STEPS", 10)
    monkeypatch.setattr(implications, "MAX_IMPLICATIONS", 1)
    typology = learners.typology(otio.read(NASALS))
    summary = render_report(typology).partition("\nPatterns\n")[0]
    assert "- r_volumes: Counting" in summary and "- t_order: The t-order has more" in summary
    data = typology.to_dict()
    assert sorted(data["omitted"]) == ["r_volumes", "t_order"]
    assert not {"r_volumes", "n_rankings", "t_order"} & set(data)
    assert len(data["patterns"]) == data["n_patterns"]


def test_report_states_truncations(monkeypatch):
    for module, name in (
        (report, "MAX_CELLS"),
        (report, "MAX_LISTED_CANDIDATES"),
        (t_order, "MAX_ROWS"),
        (t_order, "MAX_DRAWN_ELEMENTS"),
    ):
        monkeypatch.setattr(module, name, 2)
    typology = learners.typology(otio.read(NASALS))
    expected_text = render_report(typology)
    assert f"the first 1 of {typology.n_patterns} patterns" in expected_text
    assert (
        f"The {len(typology.t_order)} implications are given here in reduced form" in expected_text
    )
    assert "too large to draw" in expected_text
    assert "cannot win" in expected_text
    assert (
        "not copied into a workbook" in expected_text
        and report.build_typology_document(typology).tableaux is None
    )


def test_pattern_weights_respect_ot_help_minimum(tmp_path):
    lines = ["|||NoCoda|Max|Dep", "|||NoCoda|Max|Dep", "pat|pa|||1|", "|pat||1||", "|pata||||1"]
    lines += ["[end of tableaux]", "[minimal weight]|3|||5|"]
    (path := tmp_path / "coda.txt").write_text("\n".join(lines).replace("|", "\t"))
    data = learners.typology(otio.read(path), framework="hg").to_dict(grammars=True)
    weights = [list(grammar["values"].values()) for grammar in data["grammars"]]
    assert weights == [[6, 5, 6], [3, 5, 4], [4, 5, 3]]


@pytest.mark.parametrize(
    ("frequencies", "attested", "expected_text"),
    [
        ([0, 1, 1, 0], [2], "Pattern 3 has the attested outputs."),
        ([2, 5, 1, 0], [2], "Pattern 3 has the most frequent outputs."),
        ([0, 1, 0, 0], [2, 3], "2 patterns have the attested outputs: 3, 4."),
    ],
)
def test_attested_patterns_match_most_frequent_outputs(frequencies, attested, expected_text):
    typology = learners.typology(make_independent_inputs(2).replace(frequencies=frequencies))
    assert typology.attested == attested
    assert expected_text in render_report(typology)


def test_report_names_closest_pattern_if_none_is_attested():
    typology = learners.typology(otio.read(GANG))
    assert typology.to_dict()["attested"] == []
    assert "closer than pattern 1, which differs on /beddo/." in render_report(typology)


@pytest.mark.parametrize("frequencies", [[1, 0, 0], [0, 1, 0], [2, 2, 3]])
def test_attested_patterns_accept_any_parse(frequencies):
    rows = [("(a)b", 0, 1, 0, 0), ("a(b)", 0, 0, 1, 0), ("(ba)", 0, 0, 0, 1)]
    tableaux = make_tableaux("A B C", ("i", rows), overt=["ab", "ab", "ba"]).replace(
        frequencies=frequencies
    )
    assert learners.typology(tableaux).attested == [0, 1]


def test_typology_supports_frame_html_and_pickle():
    tableaux = make_tableaux(
        "A B", ("<b>", [("=1+1", 1, 1, 0), ("<i>", 0, 0, 1)]), ("<b>", [("x", 0, 0, 0)])
    )
    typology = pickle.loads(pickle.dumps(learners.typology(tableaux)))
    frame = typology.to_frame()
    assert list(frame.columns) == ["<b>", "<b>", "attested", "r_volume"]
    assert frame.to_numpy().tolist() == [["=1+1", "x", True, 1], ["<i>", "x", False, 1]]
    assert "&lt;i&gt;" in typology._repr_html_()
    assert "The first 60 are shown" in learners.typology(make_independent_inputs(7))._repr_html_()


def test_t_order_diagram_has_reduced_edges():
    """The three inputs form an implicational chain in each direction."""
    steps = [
        (f"i{i}", [("old", 0, 0, *[1] * (i + 1), *[0] * (2 - i)), ("new", 0, 1, 0, 0, 0)])
        for i in range(3)
    ]
    document = report.build_typology_document(learners.typology(make_tableaux("F A B C", *steps)))
    blocks = [block for section in document.sections for block in section.blocks]
    (figure,) = (block for block in blocks if isinstance(block, Figure))
    (full_table,) = (b for b in blocks if isinstance(b, Table) and "If this input" in b.header)
    assert (len(full_table.rows), figure.dot().count("->")) == (6, 4)


def test_typology_command_prints_only_summary_when_large(tmp_path):
    otio.write(make_independent_inputs(8), tmp_path / "large.txt")
    process = run_in_process("typology", tmp_path / "large.txt")
    assert "256 patterns" in process.stdout
    assert len(process.stdout.splitlines()) < 20
    assert "Other sections: patterns" in process.stdout
