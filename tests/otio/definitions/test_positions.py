"""Directional loci are compared at their positions in the input."""

import random
import re

import pytest

import learners
import otio
from support.definitions import (
    list_violations,
    make_constraint,
    make_input,
    make_operation,
    read_definitions,
)


def derive_paths(directory, form, operation, pattern, counting):
    rows = [make_input(form), make_operation(*operation, "F")]
    rows.append(make_constraint("M", pattern, counting))
    tableaux = read_definitions(directory, rows, serial=True)
    (derivation,) = learners.derive(tableaux, learners.Ranking(["M", "F"])).alternatives[0]
    return [" ".join(path) for path in derivation.paths]


@pytest.mark.parametrize(
    ("form", "operation", "pattern", "counting", "expected"),
    [
        # Insertion cannot improve a form by moving a locus away from the edge.
        ("pat", ("", "ə"), "t", "left-to-right", "pat"),
        ("pat", ("", "ə"), "p", "right-to-left", "pat"),
        # Deleting the first locus wins, although the next one then has its index.
        ("ptka", ("[pt]", ""), "[pt]", "left-to-right", "ptka tka ka"),
        ("aptk", ("[tk]", ""), "[tk]", "right-to-left", "aptk apt ap"),
        ("ptka", ("([ptk])([ptk])", r"\1ə\2"), "[ptk]{2}", "left-to-right", "ptka pətka pətəka"),
        ("ptka", ("([ptk])([ptk])", r"\1ə\2"), "[ptk]{2}", "right-to-left", "ptka ptəka pətəka"),
        ("atat", ("(a)t", r"\1ː"), "t", "right-to-left", "atat ataː aːaː"),
        ("sss", ("ss", "(SS)"), "s", "right-to-left", "sss s(SS)"),
    ],
)
def test_directional_derivation_with_changing_length(
    tmp_path, form, operation, pattern, counting, expected
):
    assert derive_paths(tmp_path, form, operation, pattern, counting) == [expected]


def compute_vector(segments, pattern, counting, size):
    """Count the loci at each position, from (segment, position) pairs."""
    form, vector = "".join(segment for segment, _ in segments), [0] * (2 * size + 1)
    for match in re.finditer(f"(?=({pattern}))", form):
        vector[segments[match.end(1) - 1 if counting[0] == "l" else match.start(1)][1]] += 1
    return vector if counting[0] == "l" else vector[::-1]


@pytest.mark.parametrize("counting", ["left-to-right", "right-to-left"])
def test_directional_order_matches_indexed_segments(tmp_path, counting):
    rng = random.Random(0)
    operations = [make_operation(".", "", "Max"), make_operation("", "ab", "Dep")]
    for _ in range(30):
        form = "".join(rng.choices("ab", k=rng.randint(2, 6)))
        pattern = "".join(rng.choices("ab.", k=rng.randint(1, 2)))
        source = [(segment, 2 * index + 1) for index, segment in enumerate(form)]
        results = [source, *(source[:index] + source[index + 1 :] for index in range(len(form)))]
        results += [
            [*source[:index], ("a", 2 * index), ("b", 2 * index), *source[index:]]
            for index in range(len(form) + 1)
        ]
        expected = {}
        for result in results:
            label = "".join(segment for segment, _ in result)
            vector = compute_vector(result, pattern, counting, len(form))
            expected[label] = min(expected.get(label, vector), vector)
        rows = [make_input(form), *operations, make_constraint("M", pattern, counting)]
        violations = list_violations(read_definitions(tmp_path, rows, serial=True))
        assert len(violations) == len(expected)
        for first, first_counts in violations:
            for second, second_counts in violations:
                assert (first_counts[0] < second_counts[0]) == (expected[first] < expected[second])


def test_parallel_directional_counts_skip_boundaries(tmp_path):
    rows = [make_input("sss"), make_operation("ss", "(SS)"), make_operation("s", "(S)")]
    rows.append(make_constraint("Parse", "s", "left-to-right"))
    counts = dict(list_violations(read_definitions(tmp_path, rows)))
    assert counts["(S)(S)s"] == counts["(SS)s"] == [0b001]
    assert counts["s(S)s"] == [0b101]


def test_parallel_directional_counts_reject_changing_length(tmp_path):
    rows = [make_input("pat"), make_operation("t", "", "Max")]
    with pytest.raises(otio.InputError, match=r"cell C4: M is directional.*'pa' and 'pat'"):
        read_definitions(tmp_path, [*rows, make_constraint("M", "p", "right-to-left")])


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.xlsx", "a.json", "a.OTGrammar"])
def test_converted_directional_column_is_still_rejected_by_weighted_learners(tmp_path, name):
    rows = [make_input("aa", "cc"), make_operation("a", "c", "F")]
    tableaux = read_definitions(tmp_path, [*rows, make_constraint("L", "a", "left-to-right")])
    files = otio.writing.render_files(tableaux, tmp_path / name).files
    otio.writing.write_outputs(files, force=False)
    paths = list(files)
    converted = otio.read(paths[0], frequencies=paths[1] if paths[1:] else None)
    with pytest.raises(learners.Unsuitable, match="directional count"):
        learners.maxent(converted)
    assert learners.rcd(converted).grammar.evaluate(tableaux).accuracy == 1
    with pytest.raises(otio.InputError, match="directional count"):
        otio.write(converted, tmp_path / "b.txt", format="hgr")
