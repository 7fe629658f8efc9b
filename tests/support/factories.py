"""Factories for small tableaux: from literals, or as a Hypothesis strategy."""

from hypothesis import strategies as st

from otio import Tableaux
from otio.arrays import compute_offsets


def make_tableaux(constraints, *tableaux, **fields):
    """Build tableaux from (input, rows) pairs, where a row is (candidate, frequency, *violations).

    For example: `make_tableaux("NoCoda Max", ("pat", [("pa", 1, 0, 1), ("pat", 0, 1, 0)]))`.
    `fields` are further arguments of `Tableaux`.
    """
    rows = [row for _, candidates in tableaux for row in candidates]
    return Tableaux(
        constraints=constraints.split() if isinstance(constraints, str) else constraints,
        inputs=[name for name, _ in tableaux],
        candidates=[row[0] for row in rows],
        offsets=compute_offsets([len(candidates) for _, candidates in tableaux]),
        frequencies=[row[1] for row in rows],
        violations=[row[2:] for row in rows],
        **fields,
    )


@st.composite
def generate_tableaux(draw, constraints=5, inputs=4, candidates=4):
    """Draw tableaux with one winner each, which may or may not be consistent with one ranking.

    The arguments are the maximum numbers of constraints, inputs and candidates per input.
    """
    constraint_count = draw(st.integers(1, constraints))
    names = [draw(st.sampled_from(["*M", "Max"])) + str(i) for i in range(constraint_count)]
    order = draw(st.none() | st.permutations(range(constraint_count)))
    row_strategy = st.lists(
        st.sampled_from([0, 0, 1, 1, 2]), min_size=constraint_count, max_size=constraint_count
    )
    tableaux = []
    for i in range(draw(st.integers(1, inputs))):
        rows = draw(st.lists(row_strategy, min_size=1, max_size=candidates))
        winner = min(rows, key=lambda row: [row[column] for column in order or ()])
        rows = [(f"o{j}", int(row is winner), *row) for j, row in enumerate(rows)]
        tableaux.append((f"i{i}", draw(st.permutations(rows))))
    return make_tableaux(names, *tableaux)
