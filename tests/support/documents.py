"""A sample document with every kind of block, whose labels are special in some output format."""

from lxml import html

from otio.documents import (
    Annotated,
    Bullets,
    Comparative,
    Document,
    Figure,
    Heading,
    Scatter,
    Section,
    Table,
    Text,
)
from support.factories import make_tableaux

LABELS = [
    *("=1+1", "-ta", "<b>", r"\input{x}", "50%", "ʔa.t̪ːã", "1-2", "007", "{=A1}", "<r>a&</r>"),
    *("a|b", "*x*", "_x_", "$x^2$", "#~&amp;", "[+high]", "a--b", "\"a'a`", "{{7*7}}", "σ̆→μ"),
]


def draw_curves(figure):
    figure.set_size_inches(4, 2)
    left, right = figure.subplots(1, 2)
    left.plot([1, 10, 1000], [0, 2, 1], "o--")
    left.set(xscale="log", title=r"$\nonsense{$")
    right.imshow([[0, 1], [2, 3]])


def build_document(labels=LABELS):
    tableaux = make_tableaux(
        labels[:3],
        *((label, [(label, 1, 0, 1, 0), ("other", 0, 1, 0, 2)]) for label in labels),
    )
    text_blocks = [Heading(labels[0]), *map(Text, labels), Bullets(labels)]
    table = Table(["Label", "N"], [[label, 0.5] for label in labels], ["", ".1%"], labels[0])
    figure = Figure("curves", labels[0], draw_curves, lambda: "digraph {}")
    scatter = Scatter(
        "Fit", [(label, tableaux.observed, tableaux.observed) for label in labels[:2]]
    )
    annotated = Annotated(tableaux, strata=[[0], [1, 2]])
    sections = [
        Section(
            "Prose", [*text_blocks, table, table._replace(rows=table.rows * 2), figure, scatter]
        ),
        Section(labels[0], [annotated, Comparative(tableaux.ercs())]),
    ]
    return Document(labels[0], sections)


def remove_figures(document):
    def filter_blocks(section):
        return [block for block in section.blocks if not isinstance(block, Figure | Scatter)]

    return document._replace(
        sections=[s._replace(blocks=filter_blocks(s)) for s in document.sections]
    )


def extract_texts(page):
    tree = html.fromstring(page)
    return [{node.text_content() for node in tree.iter(tag)} for tag in ("td", "th", "p", "li")]
