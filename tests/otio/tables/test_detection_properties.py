"""Random tables: a regular one is read as it stands, and a decorated one alike or not at all."""

import random
from itertools import pairwise

import pytest

import otio
from otio.grids.delimited import TextGrid
from otio.tables.parser import parse_table
from support.factories import make_tableaux

TABLE_COUNT = 40
NAMES = [
    "NoCoda",
    "Max",
    "Dep",
    "Onset",
    "Ident",
    "*Complex",
    "Align",
    "Weight",
    "Harmony",
    "Parse",
]
SYLLABLES = [consonant + vowel for consonant in "ptkmnsl" for vowel in "aiu"]
TOTAL_LABELS = ["Total", "sum", "Summe", "Gesamt", "合計", "Итого", "yhteensä", "Σ", "toplam"]


def generate_tableaux(rng, min_input_count=2):
    """Generate categorical or variable data, in which candidates are variants of their input."""
    constraint_count, is_variable = rng.randint(3, 7), rng.random() < 0.3
    stems = rng.sample(
        [a + b for a in SYLLABLES for b in SYLLABLES], rng.randint(min_input_count, 8)
    )
    tables = []
    for stem in stems:
        labels = rng.sample([stem, stem[:3], stem + "n", stem[1:], "t" + stem], rng.randint(2, 5))
        frequencies = [rng.randint(0, 40) * is_variable for _ in labels]
        frequencies[rng.randrange(len(labels))] += 1
        rows = [
            (label, frequency, *rng.choices([0, 1, 2, 3], [10, 6, 2, 1], k=constraint_count))
            for label, frequency in zip(labels, frequencies, strict=True)
        ]
        tables.append((stem, rows))
    return make_tableaux(rng.sample(NAMES, constraint_count), *tables)


def lay_out(tableaux):
    """Return the two header rows, and the rows of each tableau."""
    rows = [
        ["", label, int(frequency), *violations]
        for label, frequency, violations in zip(
            tableaux.candidates,
            tableaux.frequencies,
            tableaux.compact_violations.tolist(),
            strict=True,
        )
    ]
    blocks = [rows[start:end] for start, end in pairwise(tableaux.offsets)]
    for block, label in zip(blocks, tableaux.inputs, strict=True):
        block[0][0] = label
    return [["", "", "", *tableaux.constraints] for _ in range(2)], blocks


def read_rows(rng, header, blocks):
    zero = rng.choice(["", "0"])
    rows = [*header, *(row for block in blocks for row in block)]
    lines = ("\t".join(zero if cell == 0 else str(cell) for cell in row) for row in rows)
    return otio.Tableaux(**parse_table(TextGrid("\n".join(lines), "table")))


def sum_rows(rows, label):
    return ["", label, *map(sum, zip(*(row[2:] for row in rows), strict=True))]


def add_grand_total(rng, header, blocks):
    total = sum_rows([row for block in blocks for row in block], rng.choice(TOTAL_LABELS))
    if rng.random() < 0.3:
        total[2] = ""
    blocks.append([rng.choice([total, [total[1], "", *total[2:]]])])


def add_subtotals(rng, header, blocks):
    label = rng.choice(TOTAL_LABELS)
    grand_total = sum_rows([row for block in blocks for row in block], label)
    for block in blocks:
        block.append(sum_rows(block, label))
    if rng.random() < 0.3:
        blocks.append([grand_total])


def append_column(header, blocks, heading, compute_cell):
    for row in header:
        row.append(heading)
    for block in blocks:
        for row in block:
            row.append(compute_cell(row))


def add_sum_column(rng, header, blocks):
    append_column(header, blocks, rng.choice(TOTAL_LABELS), lambda row: sum(row[3:]))


def add_harmony_column(rng, header, blocks):
    weights = [round(rng.uniform(0.5, 9), 2) for _ in header[0][3:]]

    def compute_harmony(row):
        return round(sum(weight * count for weight, count in zip(weights, row[3:], strict=True)), 2)

    append_column(header, blocks, rng.choice(["H", "Harmonie", "调和"]), compute_harmony)


def add_notes_column(rng, header, blocks):
    heading = rng.choice(["Notes", "Anmerkung", "備考"])
    append_column(header, blocks, heading, lambda row: rng.choice(["", "rare", "siehe oben"]))


def add_glosses(rng, header, blocks):
    template = rng.choice(["'{}'", "({})", "{}", "„{}“"])
    for block in blocks:
        block[1][0] = template.format(rng.choice(["dog", "Hund", "犬", "verb", "eau"]))


def add_title(rng, header, blocks):
    header.insert(0, rng.choice([["Codas"], ["Tabelle 3", "", "2021"], ["", "", "", "制約"]]))


def add_section_heading(rng, header, blocks):
    heading = rng.choice(["Forms with clusters:", "Verben", "動詞", "-----", "from my notes"])
    rng.choice(blocks).append(rng.choice([["", heading], [heading]]))


def add_weight_row(rng, header, blocks):
    weights = [rng.randint(1, 90) + rng.choice([0, 0.5]) for _ in header[0][3:]]
    row = ["", rng.choice(["weight", "Gewicht", "重み", ""]), "", *weights]
    rng.choice([header, blocks[-1]]).append(row)


def remove_frequency_column(rng, header, blocks):
    for row in header:
        row[3] = "Weight"
    for row in (*header, *(row for block in blocks for row in block)):
        del row[2]


DECORATIONS = [
    add_grand_total,
    add_subtotals,
    add_sum_column,
    add_harmony_column,
    add_notes_column,
    add_glosses,
    add_title,
    add_section_heading,
    add_weight_row,
    remove_frequency_column,
]


@pytest.mark.parametrize("decorate", DECORATIONS)
def test_decorated_table_is_read_as_clean_or_rejected(decorate):
    for seed in range(TABLE_COUNT):
        rng = random.Random(seed)
        clean = generate_tableaux(rng)
        header, blocks = lay_out(clean)
        decorate(rng, header, blocks)
        if rng.random() < 0.3 and decorate is not add_title:
            add_title(rng, header, blocks)
        try:
            tableaux = read_rows(rng, header, blocks)
        except otio.InputError:
            continue
        assert tableaux == clean, seed


def test_regular_table_is_read_as_it_stands():
    for seed in range(10 * TABLE_COUNT):
        rng = random.Random(seed)
        clean = generate_tableaux(rng, min_input_count=1)
        assert read_rows(rng, *lay_out(clean)) == clean, seed
