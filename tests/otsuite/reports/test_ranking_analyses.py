"""The report sections on ranking arguments and inconsistency, in Python and in commands."""

import re

import learners
import otio
from otio.documents import render
from otio.graphs import compute_transitive_reduction
from otsuite.reports.result import build_result_document
from support.cli_runner import run_in_process, run_in_process_json
from support.ercs import render_unwrapped_report
from support.external import get_shared_path
from support.factories import make_tableaux
from support.paths import SAMPLES


def test_report_cites_support_of_each_argument():
    tableaux = make_tableaux(
        "A B C D",
        ("x", [("w", 1, 0, 0, 1, 0), ("l", 0, 1, 1, 0, 0)]),
        ("y", [("v", 1, 0, 0, 0, 1), ("m", 0, 0, 0, 1, 0)]),
    )
    text = render_unwrapped_report(learners.rcd(tableaux))
    assert "C >> D y: v ~ m At least one of {A, B} >> C x: w ~ l" in text
    assert "Total rankings that fit: 6 of 24." in text
    assert "can each go alone, but not all at once" in text
    assert "At least one of {A, B} >> {C, D}" in render_unwrapped_report(
        learners.rcd(tableaux, basis="mib")
    )
    assert "A >> C x: w ~ l a priori: C >> B" in render_unwrapped_report(
        learners.rcd(tableaux, apriori=[("C", "B")])
    )
    text = render_unwrapped_report(learners.rcd(tableaux, apriori=[("D", "C")]))
    assert "The a priori D >> C cannot hold together with the winner-loser pair" in text
    assert "Without the a priori rankings, a ranking exists." in text


def test_report_names_rivals_of_bounded_winners():
    tableaux = make_tableaux(
        "A B",
        ("x", [("worse", 1, 1, 1), ("better", 0, 0, 1)]),
        ("y", [("left", 0, 0, 3), ("middle", 1, 1, 1), ("right", 0, 3, 0)]),
    )
    text = render_unwrapped_report(learners.rcd(tableaux))
    assert "x → worse is harmonically bounded by better" in text
    assert "y → middle is collectively bounded by left, right" in text
    assert "Weights would fail too" in text
    assert "Weights would succeed" in render_unwrapped_report(
        learners.rcd(tableaux.select_inputs([1]))
    )


def test_report_has_no_argument_without_pairs():
    tableaux = make_tableaux("A B C", ("x", [("only", 1, 1, 0, 0)]))
    for learner in (learners.rcd, learners.edcd):
        result = learner(tableaux)
        assert (result.details()["arguments"], result.n_rankings) == ([], 6)
        assert "No constraint has to dominate another." in render_unwrapped_report(result)
    assert learners.hg(tableaux).grammar.vector.tolist() == [1, 1, 1]


def test_hasse_diagram_is_reduced_and_has_disjunction_nodes():
    path = get_shared_path("corpus/sandell-habilitation/Greek_as_work_final_for_Hasse.txt")
    result = learners.rcd(otio.read(path), basis="mib")
    dot = render(build_result_document(result), "hasse.dot")[0].decode()
    edges = [(int(a), int(b)) for a, b in re.findall(r"n(\d+) -> n(\d+);", dot)]
    skeletal = result.compute_basis("skeletal")
    assert edges == compute_transitive_reduction(edges)
    assert edges == [(upper[0], c) for upper, lower in skeletal if len(upper) == 1 for c in lower]
    assert dot.count('label="or"') == sum(len(upper) > 1 for upper, _ in skeletal) == 4


def test_learn_writes_hasse_diagram_in_every_format(tmp_path):
    files = [tmp_path / f"hasse.{suffix}" for suffix in ("svg", "png", "pdf", "dot")]
    options = [part for file in files for part in ("-o", file)]
    data = run_in_process_json("learn", "edcd", SAMPLES / "nasals.txt", "--basis", "mib", *options)
    assert [file.read_bytes()[:4] for file in files] == [b"<?xm", b"\x89PNG", b"%PDF", b"digr"]
    assert len(data["arguments"]) == len(data["support"]) > 0
    assert data["omitted"] == [] and "seed" not in data and "conflict" not in data


def test_learn_succeeds_on_inconsistent_data():
    data = run_in_process_json("learn", "rcd", SAMPLES / "gang_effect.txt")
    assert (data["consistent"], data["n_rankings"], data["weights_would_fit"]) == (False, 0, True)
    assert [pair["tableau"] for pair in data["conflict"]["pairs"]] == [1, 2, 3]
    assert not {"strata", "arguments", "necessity"} & set(data)
    assert "Rows in the file: 3 ~ 4, 5 ~ 6, 8 ~ 7." in " ".join(
        run_in_process("learn", "rcd", SAMPLES / "gang_effect.txt").stdout.split()
    )
