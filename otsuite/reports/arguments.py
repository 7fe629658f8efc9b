"""Report sections on ranking arguments: basis, Hasse diagram, necessity and mini-tableaux."""

from collections.abc import Sequence
from math import factorial

import numpy as np

from learners.demotion.result import RankingResult
from learners.erc.analyses import ErcSubset
from learners.erc.broken_arguments import MAX_SINGLE_PAIRS, find_broken_arguments
from learners.erc.fred import Argument, RankingArgument
from learners.grammars.ranking import Ranking
from otio import Ercs, Tableaux
from otio.documents import Annotated, Block, Comparative, Heading, Section, Table, Text
from otio.documents.diagrams import MAX_EDGES, Edge, Node, build_diagram
from otio.text import format_count, format_large_integer

type Strata = Sequence[Sequence[int]]
"""Constraint indices by stratum, highest first."""

ARGUMENTS_ROLE = "arguments"
MAX_MINI_TABLEAUX = 60
_BASIS_DESCRIPTIONS = {
    "skeletal": "The skeletal basis, which leaves out what follows by transitivity",
    "mib": "The most informative basis, which includes what follows by transitivity",
}
_NECESSITY_LABELS = {
    "necessary": "necessary",
    "violated_faithfulness": "not necessary, but shows that a winner is unfaithful",
    "unnecessary": "not necessary",
}


def format_ranking_count(ranking_count: int, constraint_count: int) -> str:
    """State that `ranking_count` of the `constraint_count`! total rankings fit the data."""
    total = format_large_integer(factorial(constraint_count))
    return f"Total rankings that fit: {format_large_integer(ranking_count)} of {total}."


def build_sections(result: RankingResult, strata: Strata) -> list[Section]:
    """Return one section for each analysis of `result` that is not omitted."""
    sections = [
        Section(
            "Ranking arguments",
            _build_argument_blocks(result, strata),
            role=ARGUMENTS_ROLE,
            name="arguments",
        ),
        Section("Necessity", _build_necessity_blocks(result), shares_sheet=True),
        Section("Mini-tableaux", _build_mini_tableau_blocks(result.mini_tableaux, strata)),
    ]
    return [section for section in sections if section.blocks]


def build_hasse_diagram(skeletal_basis: Sequence[Argument], names: Sequence[str]) -> Block:
    """Draw one node per constraint, and an "or" junction for each disjunctive argument."""
    nodes = [Node(name) for name in names]
    edges = []
    for dominators, dominated in skeletal_basis:
        is_disjunctive = len(dominators) > 1
        source = dominators[0]
        if is_disjunctive:
            source = len(nodes)
            nodes.append(Node("or", junction=True))
            edges += [Edge(dominator, source, dashed=True) for dominator in dominators]
        edges += [Edge(source, target, dashed=is_disjunctive) for target in dominated]
    if max(len(edges), len(nodes)) > MAX_EDGES:
        size = f"{format_count(len(names), 'constraint')} and {format_count(len(edges), 'line')}"
        return Text(f"No Hasse diagram is drawn: with {size} it could not be read.", "note")
    caption = "Hasse diagram. An arrow leads from a constraint to one that it must dominate."
    if len(nodes) > len(names):
        caption += " Of the constraints that meet in 'or', one must dominate all that it points to."
    connected_nodes = {endpoint for edge in edges for endpoint in edge[:2]}
    if len(connected_nodes) < len(nodes):
        caption += " A constraint with no line can rank anywhere."
    return build_diagram("hasse", caption, nodes, edges)


def _build_argument_blocks(result: RankingResult, strata: Strata) -> list[Block]:
    basis_name, names = result.settings.basis, result.tableaux.short_names
    if (basis := result.compute_basis(basis_name)) is None:
        return []
    diagram = build_hasse_diagram(result.compute_basis("skeletal") or [], names)
    if not basis:
        return [Text("No constraint has to dominate another."), diagram]
    introduction = Text(
        f"{_BASIS_DESCRIPTIONS[basis_name]}. A ranking fits if and only if it obeys every argument."
    )
    rows = [[str(RankingArgument.from_columns(argument, names))] for argument in basis]
    if not (supports := result.support):
        return [introduction, Table(["Argument"], rows), diagram]
    for row, support in zip(rows, supports, strict=True):
        row.append(_format_support(support, result.tableaux))
    table = Table(["Argument", "Follows from (input: winner ~ loser)"], rows)
    blocks: list[Block] = [introduction, table, diagram]
    cited_losers = np.concatenate([support.pairs.losers for support in supports])
    cited_pairs = result.ercs.select(np.isin(result.ercs.losers, cited_losers))
    if len(cited_pairs):
        blocks.append(Comparative(cited_pairs, strata, "The pairs cited."))
    return blocks


def build_broken_argument_blocks(ranking: Ranking, tableaux: Tableaux) -> list[Block]:
    """Name each ranking argument of the data that `ranking` breaks or leaves open."""
    if tableaux.has_hidden_structure:
        return []
    broken, uses_basis = find_broken_arguments(tableaux.ercs(), ranking.to_column_strata(tableaux))
    if not broken:
        return []
    names = tableaux.short_names
    rows = []
    for argument, undominated, is_reversed, support in broken:
        status = "broken" if is_reversed else "left open within a stratum"
        if len(undominated) < len(argument.dominates_all):
            status += f", for {', '.join(names[column] for column in undominated)}"
        statement = str(RankingArgument.from_columns(argument, names))
        if not argument.any_of:
            statement = "None possible: no constraint prefers the winner"
        rows.append([statement, status, _format_support(support, tableaux)])
    header = ["Argument", "Under this ranking", "Follows from (input: winner ~ loser)"]
    blocks: list[Block] = [Heading("Broken ranking arguments"), Table(header, rows)]
    if not uses_basis:
        note = "The data are inconsistent or too complex for a basis, so each row is a single pair."
        if len(broken) == MAX_SINGLE_PAIRS:
            note += f" These are the first {MAX_SINGLE_PAIRS}."
        blocks.append(Text(note, "note"))
    return blocks


def _format_support(support: ErcSubset, tableaux: Tableaux) -> str:
    """List the winner-loser pairs and a priori rankings that entail an argument, one per line."""
    lines = []
    for pair_index in range(len(support.pairs)):
        input_label, winner, loser = support.pairs.get_pair_labels(pair_index)
        lines.append(f"{input_label}: {winner} ~ {loser}")
    short_names = dict(zip(tableaux.constraints, tableaux.short_names, strict=True))
    for dominator, dominated in support.apriori:
        lines.append(f"a priori: {short_names[dominator]} >> {short_names[dominated]}")
    return "\n".join(lines)


def _build_necessity_blocks(result: RankingResult) -> list[Block]:
    if not result.necessity:
        return []
    status_by_name, is_jointly_removable = result.necessity
    rows = [
        (name, label)
        for status, label in _NECESSITY_LABELS.items()
        for name in status_by_name
        if status_by_name[name] == status
    ]
    blocks: list[Block] = [
        Text("Without a necessary constraint, some loser would tie with or beat its winner."),
        Table(["Constraint", "Status"], rows),
    ]
    if sum(status != "necessary" for status in status_by_name.values()) > 1:
        if is_jointly_removable:
            predicate = "can all be removed together"
        else:
            predicate = "can each go alone, but not all at once"
        blocks.append(Text(f"The constraints that are not necessary {predicate}."))
    return blocks


def _build_mini_tableau_blocks(pairs: Ercs | None, strata: Strata) -> list[Block]:
    if not pairs or pairs.tableaux.source.is_comparative:
        return []
    introduction = (
        "Each pair has just one constraint that prefers the winner, so that one must dominate all "
        "that prefer the loser. Constraints that neither candidate violates are left out."
    )
    if len(pairs) > MAX_MINI_TABLEAUX:
        introduction += f" These are the first {MAX_MINI_TABLEAUX} of {len(pairs):,}."
    indices = range(min(len(pairs), MAX_MINI_TABLEAUX))
    return [Text(introduction), *(_build_mini_tableau(pairs, index, strata) for index in indices)]


def _build_mini_tableau(pairs: Ercs, pair_index: int, strata: Strata) -> Annotated:
    """Build a two-row tableau of one pair, with only the constraints that the pair violates."""
    tableaux = pairs.tableaux
    input_label, winner, loser = pairs.get_pair_labels(pair_index)
    marks = tableaux.compact_violations[[pairs.winners[pair_index], pairs.losers[pair_index]]]
    columns = np.flatnonzero(marks.any(axis=0)).tolist()
    mini_tableau = Tableaux(
        constraints=[tableaux.constraints[column] for column in columns],
        abbreviations=[tableaux.short_names[column] for column in columns],
        inputs=[input_label],
        candidates=[winner, loser],
        offsets=[0, 2],
        violations=marks[:, columns],
    )
    reindexed_strata = [
        [columns.index(column) for column in stratum if column in columns] for stratum in strata
    ]
    return Annotated(mini_tableau, strata=[stratum for stratum in reindexed_strata if stratum])
