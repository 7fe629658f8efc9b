"""Report content that depends only on the type of a grammar, whichever learner or file gave it."""

from dataclasses import replace
from functools import singledispatch

import numpy as np

from learners.grammars.base import Grammar, NumericGrammar
from learners.grammars.indexed import IndexedGrammar
from learners.grammars.mixed import MixedMaxEnt
from learners.grammars.pairwise import PairwiseRanking
from learners.grammars.ranking import Ranking
from learners.prediction import Prediction
from learners.result import Result
from otio import Tableaux
from otio.documents import Annotated, Block, Text
from otio.text import format_count
from otsuite.reports.fit import find_mispredicted_inputs, format_competitors
lazy from otsuite.reports import arguments, edl, indexation, mixed, numeric


@singledispatch
def summarize_grammar(grammar: Grammar, result: Result) -> list[Block]:
    """Return the verdict on `grammar`, which is `result.grammar`, and its parameters."""
    return [*_build_verdict(result.prediction), Text(str(grammar), "verdict")]


@summarize_grammar.register
def _summarize_ranking(grammar: Ranking, result: Result) -> list[Block]:
    broken = arguments.build_broken_argument_blocks(grammar, result.tableaux)
    return [*_build_verdict(result.prediction), Text(str(grammar), "verdict"), *broken]


@summarize_grammar.register
def _summarize_numeric(grammar: NumericGrammar, result: Result) -> list[Block]:
    return _build_verdict(result.prediction) + numeric.build_value_blocks(grammar)


@summarize_grammar.register
def _summarize_mixed(grammar: MixedMaxEnt, result: Result) -> list[Block]:
    return _summarize_numeric(grammar, result) + mixed.summarize_terms(grammar, result.tableaux)


@summarize_grammar.register
def _summarize_pairwise(grammar: PairwiseRanking, result: Result) -> list[Block]:
    return edl.build_matrix_blocks(grammar)


@summarize_grammar.register
def _summarize_indexed(grammar: IndexedGrammar, result: Result) -> list[Block]:
    expanded_tableaux = grammar.add_indexed_columns(result.tableaux)
    inner_result = replace(result, grammar=grammar.inner, tableaux=expanded_tableaux)
    matches = indexation.describe_matched_words(grammar, result.tableaux)
    return summarize_grammar(grammar.inner, inner_result) + matches


@singledispatch
def annotate_with_grammar(grammar: Grammar, tableaux: Tableaux) -> Annotated:
    """Return `tableaux` with the column order, strata or values of `grammar`."""
    return Annotated(tableaux)


@annotate_with_grammar.register
def _annotate_with_ranking(grammar: Ranking, tableaux: Tableaux) -> Annotated:
    return Annotated(tableaux, strata=grammar.to_column_strata(tableaux))


@annotate_with_grammar.register
def _annotate_with_numeric(grammar: NumericGrammar, tableaux: Tableaux) -> Annotated:
    return numeric.annotate_with_values(grammar, tableaux)


@annotate_with_grammar.register
def _annotate_with_mixed(grammar: MixedMaxEnt, tableaux: Tableaux) -> Annotated:
    return mixed.annotate_tableaux(grammar, tableaux)


@annotate_with_grammar.register
def _annotate_with_pairwise(grammar: PairwiseRanking, tableaux: Tableaux) -> Annotated:
    columns = grammar.match_columns(tableaux)
    return Annotated(tableaux, order=[columns[index] for index in grammar.order])


@annotate_with_grammar.register
def _annotate_with_indexed(grammar: IndexedGrammar, tableaux: Tableaux) -> Annotated:
    return annotate_with_grammar(grammar.inner, grammar.add_indexed_columns(tableaux))


def _build_verdict(prediction: Prediction | None) -> list[Block]:
    """State whether a categorical grammar picks the winners of the attested inputs."""
    if not (prediction and prediction.categorical and prediction.tableaux.attested.any()):
        return []
    tableaux = prediction.tableaux
    _, tied, undecided, near_ties = prediction.classification
    inputs_by_template = {
        "picks a loser in {}": find_mispredicted_inputs(prediction),
        "leaves {} undecided": undecided,
        "lets a loser tie with the winner in {}": tied,
    }
    failures = []
    for template, inputs in inputs_by_template.items():
        if inputs.size:
            description = template.format(format_count(len(inputs), "input"))
            failures.append(f"{description}: {format_competitors(prediction, inputs)}")
    if failures:
        return [Text(f"This grammar {'. It '.join(failures)}.", "verdict")]
    attested_output_count = np.count_nonzero(tableaux.overt_counts)
    if attested_output_count == tableaux.attested.sum():
        return [Text("This grammar picks all the winners.", "verdict")]
    if near_ties.size:
        return []
    return [Text("This grammar makes a most frequent output the likeliest throughout.", "verdict")]
