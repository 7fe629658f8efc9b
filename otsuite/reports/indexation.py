"""Report content for lexically indexed constraints and the exceptional words that they mark."""

from itertools import compress

from learners.grammars.indexed import IndexedGrammar, WordIndex
from learners.result import Result, Status
from otio import Tableaux
from otio.documents import Block, Bullets, CellValue, Heading, Section, Table, Text
from otio.text import format_count, format_list
lazy from learners.indexation.result import Indexation, IndexingRates

_MIN_DISPLAYED_PROBABILITY = 0.0005  # smaller values round to 0.0%


def summarize_indexation(indexation: Indexation, result: Result) -> list[Block]:
    """State how many words are indexed, and list them by indexed constraint."""
    constraints = indexation.indexed_constraints
    if not constraints:
        caveat = (
            ", but the grammar did not converge" if result.status == Status.NOT_CONVERGED else ""
        )
        return [Text(f"No word is indexed{caveat}.", "verdict")]
    words = {word for constraint in constraints for word in constraint.inputs}
    verdict = (
        f"{format_count(len(words), 'word is', 'words are')} indexed, "
        f"to {format_count(len(constraints), 'constraint')}."
    )
    items = [
        f"{constraint.name}: {format_list(constraint.inputs, 20)}" for constraint in constraints
    ]
    return [Text(verdict, "verdict"), Bullets(items)]


def describe_matched_words(grammar: IndexedGrammar, tableaux: Tableaux) -> list[Block]:
    """List the inputs of `tableaux` whose labels match a word indexed in `grammar`."""
    words = WordIndex(tableaux)
    items = []
    for constraint in grammar.indexed_constraints:
        matches = list(compress(words.labels, words.find_words(constraint.inputs)))
        word_count = format_count(len(constraint.inputs), "word")
        item = f"{constraint.name} finds {len(matches):,} of its {word_count} here"
        items.append(f"{item}: {format_list(matches, 20)}" if matches else item)
    note = Text("Every other input is a new word, with no indexed constraint.", "note")
    return [Bullets(items), note] if items else []


def build_exception_sections(indexation: Indexation, result: Result) -> list[Section]:
    """Tabulate the indexed words, and the predictions for unindexed words like them."""
    if not indexation.indexed_constraints:
        return []
    blocks = [*_build_evidence_blocks(indexation), *_build_new_word_blocks(indexation)]
    return [Section("Exceptions", blocks)]


def _build_evidence_blocks(indexation: Indexation) -> list[Block]:
    rows: list[list[CellValue]] = []
    for constraint, evidence_columns in zip(
        indexation.indexed_constraints, indexation.evidence, strict=True
    ):
        for row in zip(constraint.inputs, *evidence_columns.values(), strict=True):
            rows.append([constraint.name, *row])
    header = ["Indexed constraint", "Word"]
    if indexation.counts is None:
        return [Table(header, rows)]
    return [
        Table([*header, "Tokens", "Evidence"], rows, ["", "", ",.10g", ".1f"]),
        Text(
            "Evidence is the natural logarithm of how much likelier the word's tokens are with "
            "the indexed constraint than without: 3 is 20 times, and 7 is 1,000 times.",
            "note",
        ),
    ]


def _build_new_word_blocks(indexation: Indexation) -> list[Block]:
    probability_keys = ("observed", "predicted", "new_word")
    labels = indexation.words.tableaux.tableau_labels
    rows: list[list[CellValue]] = [
        [labels[record["tableau"] - 1], record["candidate"], *map(record.get, probability_keys)]
        for record in indexation.new_words
        if any(record.get(key, 0) >= _MIN_DISPLAYED_PROBABILITY for key in probability_keys)
    ]
    header = ["Word", "Output", "Observed", "Predicted", "New word"]
    return [
        Heading("What a new word would do"),
        Text("A new word has the same violations as the listed one, and no indexed constraint."),
        Table(header, rows, ["", "", ".1%", ".1%", ".1%"]),
    ]


def build_rate_sections(rates: IndexingRates, result: Result) -> list[Section]:
    """Tabulate in how many of several runs each word was indexed, and to which constraints."""
    rows: list[list[CellValue]] = []
    for word, (run_count, counts_by_constraint) in rates.words.items():
        if run_count:
            counts = ", ".join(f"{name} ({count})" for name, count in counts_by_constraint.items())
            rows.append([word, run_count, run_count / rates.run_count, counts])
    unindexed = format_count(len(rates.words) - len(rows), "word was", "words were")
    summary = f"In {format_count(rates.run_count, 'run')}, {unindexed} never indexed."
    blocks: list[Block] = [Text(summary)]
    if rows:
        header = ["Word", "Runs", "Share", "Constraints copied (runs)"]
        blocks.append(Table(header, rows, ["", ",d", ".0%", ""]))
    return [Section("How often indexed", blocks)]
