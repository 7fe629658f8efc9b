"""Tableau annotation and truncation, checked against worked examples and brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from otio import InputError, Tableaux
from otio.documents import Annotated, Comparative, Document, Section, Style, Table, Text, to_text
from otio.documents.layout import iter_page_elements
from otio.documents.styled_table import StyledTable
from support.brute_force import find_optima, iter_total_orders
from support.factories import generate_tableaux, make_tableaux


def lay_out_block(block, **style):
    return list(iter_page_elements(Section("", [block]), Style(**style)))


def build_tables(block, **style):
    return [
        element for element in lay_out_block(block, **style) if isinstance(element, StyledTable)
    ]


def collect_notes(block, **style):
    return " ".join(
        element.text for element in lay_out_block(block, **style) if isinstance(element, Text)
    )


def get_column_texts(table, title):
    index = [column.title for column in table.columns].index(title)
    return [row[index].text for row in table.rows]


def compute_win_probabilities(tableaux, strata):
    optima = [find_optima(tableaux, order) * 1.0 for order in iter_total_orders(strata)]
    return np.mean(
        [w / tableaux.reduce_by_tableau(w)[tableaux.tableau_index] for w in optima], axis=0
    )


@st.composite
def generate_ranked_tableaux(draw):
    tableaux = draw(generate_tableaux(candidates=5))
    constraint_count = tableaux.n_constraints
    stratum_indices = draw(
        st.lists(st.integers(0, 2), min_size=constraint_count, max_size=constraint_count)
    )
    return tableaux, [
        [i for i in range(constraint_count) if stratum_indices[i] == n]
        for n in sorted(set(stratum_indices))
    ]


CODA = make_tableaux(
    "NoCoda Max Dep",
    ("pat", [("pa", 3, 0, 1, 0), ("pat", 1, 1, 0, 0), ("pata", 0, 0, 0, 2)]),
    ("wug", [("wu", 0, 0, 1, 0), ("wug", 0, 1, 0, 0)]),
)


def build_large_tableaux(inputs, size):
    n = inputs * size
    return Tableaux(
        constraints=["A", "B"],
        inputs=[f"i{i}" for i in range(inputs)],
        candidates=[f"c{i}" for i in range(n)],
        offsets=range(0, n + 1, size),
        frequencies=np.arange(n) % size == size - 1,
        violations=np.column_stack([abs(np.arange(n) % size - size // 2), np.ones(n)]),
    )


@given(generate_ranked_tableaux())
def test_annotation_matches_all_total_orders(case):
    tableaux, strata = case
    order = [i for stratum in strata for i in stratum]
    predicted = compute_win_probabilities(tableaux, strata)
    for tableau_index, table in enumerate(build_tables(Annotated(tableaux, predicted, strata))):
        row_slice = tableaux.get_row_slice(tableau_index)
        violations = tableaux.compact_violations[row_slice][:, order].tolist()
        optimal_profiles = {
            tuple(m) for m, p in zip(violations, predicted[row_slice], strict=True) if p
        }
        assert ("order within a stratum" in table.caption) == (len(optimal_profiles) > 1)
        rows = zip(
            table.rows, violations, predicted[row_slice], tableaux.counts[row_slice], strict=True
        )
        for row, row_violations, probability, count in rows:
            cells = row[2 : 2 + len(order)]
            assert [cell.text.count("*") for cell in cells] == row_violations
            assert ("☞" in row[0].text) == (probability > 0)
            assert ("✗" in row[0].text) == (count > 0 and probability == 0)
            fatal = [i for i, cell in enumerate(cells) if "!" in cell.text]
            assert len(fatal) <= (probability == 0)
            if probability == 0 and len(optimal_profiles) == 1:
                best = min(violations)
                assert fatal == [next(i for i, n in enumerate(row_violations) if n != best[i])]
            for i in fatal:
                tolerated = cells[i].text.index("!") - 1
                assert tolerated < row_violations[i]
                assert any(
                    o[i] == tolerated and list(o[:i]) == row_violations[:i]
                    for o in optimal_profiles
                )
                assert [cell.shaded for cell in cells] == [n > i for n in range(len(order))]


@given(generate_ranked_tableaux())
def test_annotation_uses_column_order_without_predictions(case):
    tableaux, strata = case
    optima = find_optima(tableaux, [i for stratum in strata for i in stratum])
    possible = compute_win_probabilities(tableaux, strata) > 0
    for tableau_index, table in enumerate(build_tables(Annotated(tableaux, strata=strata))):
        row_slice = tableaux.get_row_slice(tableau_index)
        assert ["☞" in row[0].text for row in table.rows] == optima[row_slice].tolist()
        assert ("order within" in table.caption) == (optima[row_slice] != possible[row_slice]).any()


def test_fatal_mark_is_relative_to_surviving_candidates():
    rows = [("a", 1, 0, 2, 1), ("b", 0, 1, 0, 0), ("c", 0, 0, 4, 0), ("d", 0, 0, 2, 1)]
    (table,) = build_tables(Annotated(make_tableaux("A B C", ("x", rows)), strata=[[0], [1, 2]]))
    assert get_column_texts(table, "") == ["☞", "", "", "☞"]
    assert get_column_texts(table, "A") == ["", "*!", "", ""]
    assert get_column_texts(table, "B") == ["**", "", "***!*", "**"]
    assert get_column_texts(table, "C") == ["*", "", "", "*"]
    assert [c.rule for c in table.columns[2:5]] == ["solid", "solid", "dashed"]


def test_annotation_shows_negative_fractional_and_large_violations_as_digits():
    rows = [("a", 1, -1, 0.5), ("b", 0, 0, 1e20), ("c", 0, -1, 2), ("d", 0, 40, 2)]
    (table,) = build_tables(Annotated(make_tableaux("A B", ("x", rows)), strata=[[0], [1]]))
    assert get_column_texts(table, "A") == ["-1", "0!", "-1", "40!"]
    assert get_column_texts(table, "B") == ["0.5", "1e+20", "2!", "**"]


def test_hidden_constraints_affect_evaluation():
    style = {"constraints": ["dep"], "inputs": ["pat"], "numbers": True}
    (table,) = build_tables(Annotated(CODA, strata=[[0], [2], [1]]), **style)
    assert get_column_texts(table, "") == ["☞", "✗", ""]
    assert get_column_texts(table, "Dep") == ["", "", "2!"]
    assert get_column_texts(table, "Fatal elsewhere") == ["", "NoCoda: 1!", ""]
    (table,) = build_tables(Annotated(CODA, weights=np.array([3, 1, 0.75])), **style)
    assert get_column_texts(table, "Others") == ["1.000", "3.000", "0.000"]
    assert get_column_texts(table, "Harmony") == ["1.000", "3.000", "1.500"]


def test_annotation_marks_sampled_zeros_test_items_and_errors():
    predicted = np.array([0.4, 0.6, 0, 0.5, 0.5])
    block = Annotated(CODA, predicted, values=np.ones(3), sample_size=100_000, undetermined=[1])
    pat, wug = build_tables(block)
    assert get_column_texts(pat, "") == ["✗", "☞", ""]
    assert get_column_texts(pat, "Observed") == ["0.750", "0.250", "0.000"]
    assert get_column_texts(pat, "Predicted") == ["0.400", "0.600", "< 1/100,000"]
    assert get_column_texts(wug, "Observed") == get_column_texts(wug, "Frequency") == ["", ""]
    assert wug.caption == "Test item. The data leave this prediction open."


def test_annotation_sums_parses_and_shows_weighted_frequencies():
    rows = [("(á)a", 3, 1, 0), ("a(á)", 1, 0, 0), ("(áa)", 0, 0, 1)]
    tableaux = make_tableaux("A B", ("aa", rows), overt=["áa", "aá", "áa"], weights=[2])
    (table,) = build_tables(Annotated(tableaux, np.array([0.3, 0.4, 0.3])))
    assert get_column_texts(table, "Overt form") == ["áa", "áa", "aá"]
    assert get_column_texts(table, "") == ["", "", "☞"]
    assert get_column_texts(table, "Frequency") == ["3", "", "1"]
    assert get_column_texts(table, "Weighted") == ["6", "", "2"]
    assert get_column_texts(table, "Predicted overt") == ["0.600", "", "0.400"]


def test_comparative_style_lists_pairs():
    block = Annotated(CODA, strata=[[2], [0], [1]])
    (table,) = build_tables(block, comparative=True)
    assert [[cell.text for cell in row] for row in table.rows] == [
        ["pat", "pa", "pat", "", "W", "L"],
        ["pat", "pa", "pata", "W", "", "L"],
    ]
    assert "want of a winner: 1 input" in table.caption


@pytest.mark.parametrize("style", [Style(inputs=["pet"]), Style(constraints=["Onset"])])
def test_style_rejects_unknown_label(style):
    with pytest.raises(InputError, match=r"is called '(pet|Onset)'"):
        to_text(Document("", [Section("", [Annotated(CODA)])]), style)


def test_layout_truncates_blocks_above_row_limit():
    assert len(build_tables(Annotated(build_large_tableaux(500, 4), strata=[[0, 1]]))) == 500
    block = Annotated(build_large_tableaux(501, 4), strata=[[0, 1]], wrong=[7, 300])
    assert [table.inputs[0] for table in build_tables(block)] == ["i7", "i300"]
    assert "2,004 candidates are too many" in collect_notes(block)
    assert [table.inputs[0] for table in build_tables(block, inputs=["i9"])] == ["i9"]
    assert "the first 50 of the 501 mispredicted" in collect_notes(block._replace(wrong=range(501)))
    assert "200 of 3,000 winner-loser pairs" in collect_notes(
        Comparative(build_large_tableaux(1500, 4).ercs())
    )
    assert "2,000 of 5,000 rows" in collect_notes(Table(["n"], [[n] for n in range(5000)]))


def test_truncated_tableau_keeps_optimum_and_attested_form():
    (table,) = build_tables(Annotated(build_large_tableaux(1, 9000), strata=[[0], [1]], wrong=[0]))
    assert {row[1].text: row[0].text for row in table.rows if row[0].text} == {
        "c4500": "☞",
        "c8999": "✗",
    }
    assert "Only 200 of its 9,000 candidates" in table.caption


def test_legend_appears_once_per_section():
    blocks = [Annotated(CODA, strata=strata) for strata in ([[0, 2], [1]], [[0], [2], [1]])]
    assert to_text(Document("", [Section("", blocks * 2)])).count("fatal violation") == 1
