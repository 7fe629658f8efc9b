"""Report content for grammars with one number per constraint, and for the online learners."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from learners.grammars.base import NumericGrammar
from learners.grammars.maxent import MaxEnt
from learners.grammars.noisy import (
    CERTAIN_RANKING_PROBABILITY,
    FIRM_RANKING_PROBABILITY,
    MAX_PAIRED_CONSTRAINTS,
    NoisyGrammar,
    NoisyHG,
    StochasticOT,
)
from learners.grammars.noisy_maxent import NoisyMaxEnt
from learners.result import Result
from otio import Tableaux
from otio.documents import Annotated, Block, CellValue, Figure, Section, Table, Text
from otsuite.reports.plots import build_learning_curve
lazy from learners.online.result import OTSOFT_FLOOR, OnlineResult
lazy from otio.documents.diagrams import Edge, build_diagram
lazy from otio.graphs import compute_transitive_reduction

_MAX_HASSE_CONSTRAINTS = 40


def get_value_label(grammar: object) -> str:
    """Return the column or axis title for the parameters of `grammar`."""
    match grammar:
        case StochasticOT():
            return "Ranking value"
        case NumericGrammar():
            return "Log weight" if _has_log_weights(grammar) else "Weight"
        case _:
            return "Value"


def _has_log_weights(grammar: NumericGrammar) -> bool:
    return isinstance(grammar, NoisyHG | NoisyMaxEnt) and grammar.exponential


def _sort_indices_by_value(grammar: NumericGrammar) -> list[int]:
    """Return the constraint indices in descending order of value."""
    return list(np.argsort(-grammar.vector, kind="stable").tolist())


def build_value_blocks(
    grammar: NumericGrammar, remarks: Mapping[str, str] | None = None
) -> list[Block]:
    """Tabulate the values of `grammar` in descending order, with its evaluation parameters."""
    columns = {get_value_label(grammar): grammar.vector}
    if _has_log_weights(grammar):
        columns["Weight"] = np.exp(grammar.vector)
    if isinstance(grammar, NoisyGrammar) and np.ptp(grammar.noise_vector):
        columns["Noise"] = grammar.noise_vector
    names, values = grammar.constraints, np.column_stack(list(columns.values())).tolist()
    rows = [[names[index], *values[index]] for index in _sort_indices_by_value(grammar)]
    formats = [".3e" if 0 < np.abs(column).max() < 0.01 else ".3f" for column in columns.values()]
    header = ["Constraint", *columns]
    if remarks:
        rows = [[*row, remarks.get(row[0], "")] for row in rows]
        header, formats = [*header, "Remark"], [*formats, ""]
    blocks: list[Block] = [Table(header, rows, ["", *formats])]
    if isinstance(grammar, MaxEnt) and grammar.temperature != 1:
        note = f"Harmonies are divided by a temperature of {grammar.temperature:g}."
        blocks.append(Text(note, "note"))
    elif isinstance(grammar, NoisyGrammar):
        blocks.append(Text(_describe_noise(grammar), "note"))
    return blocks


def _describe_noise(grammar: NoisyGrammar) -> str:
    deviation = "as shown" if np.ptp(grammar.noise_vector) else f"{grammar.noise_vector[0]:g}"
    clauses = [f"Evaluation noise: standard deviation {deviation}"]
    if isinstance(grammar, StochasticOT) and grammar.has_pooled_ties:
        clauses.append("the violations of constraints with equal values are summed, as in Praat")
    if isinstance(grammar, NoisyHG):
        model = grammar.noise_model
        clauses.append(f"one draw per {grammar.noise_per}")
        if model.after_weighting:
            clauses.append("added after multiplying")
        if model.zero_cells:
            clauses.append("in cells without violations too")
        if model.demi_gaussian:
            clauses.append("always positive")
        if grammar.floor is not None and not model.exponential:
            clauses.append(f"no weight counts below {model.floor:g}")
    return "; ".join(clauses) + "."


def annotate_with_values(grammar: NumericGrammar, tableaux: Tableaux) -> Annotated:
    """Order the columns of `tableaux` by value, and add the ranking values or effective weights."""
    values = grammar.order_values_by_column(tableaux)
    order = np.argsort(-values, kind="stable").tolist()
    if isinstance(grammar, StochasticOT):
        return Annotated(tableaux, order=order, values=values)
    if isinstance(grammar, NoisyHG):
        values = grammar.noise_model.compute_weights(values)
    elif _has_log_weights(grammar):
        values = np.exp(values)
    is_softmax = isinstance(grammar, MaxEnt) and grammar.temperature == 1
    return Annotated(tableaux, order=order, weights=values, maxent=is_softmax)


def build_default_sections(result: Result) -> list[Section]:
    """Return the ranking probabilities and the learning curves, where `result` has them."""
    sections = _build_ranking_probability_sections(result.grammar)
    if result.history:
        curve = build_learning_curve(result.history, get_value_label(result.grammar))
        sections.append(Section("Learning", [curve]))
    return sections


def _build_ranking_probability_sections(grammar: object) -> list[Section]:
    """For Stochastic OT, tabulate the probability that one constraint outranks another."""
    if not isinstance(grammar, StochasticOT) or grammar.has_pooled_ties:
        return []
    constraint_count = len(grammar.values)
    if not 1 < constraint_count <= MAX_PAIRED_CONSTRAINTS:
        return []
    rows: list[list[CellValue]] = [
        [higher, lower, probability]
        for higher, lower, probability in grammar.pairs()
        if probability < CERTAIN_RANKING_PROBABILITY
    ]
    blocks: list[Block] = []
    if rows:
        blocks.append(Table(["Constraint", "Outranks", "Probability"], rows, ["", "", ".3f"]))
    note = (
        f"Every {'other pair' if rows else 'pair'} keeps the order of its ranking values in at "
        f"least {CERTAIN_RANKING_PROBABILITY:.1%} of evaluations."
    )
    blocks.append(Text(note, "note"))
    if constraint_count <= _MAX_HASSE_CONSTRAINTS:
        blocks.append(_build_hasse_diagram(grammar))
    return [Section("Ranking probabilities", blocks)]


def _build_hasse_diagram(grammar: StochasticOT) -> Figure:
    probabilities = grammar.compute_ranking_probabilities()
    firm_pairs = np.argwhere(probabilities >= FIRM_RANKING_PROBABILITY).tolist()
    solid_pairs = compute_transitive_reduction([(high, low) for high, low in firm_pairs])
    neighbours = pairwise(_sort_indices_by_value(grammar))
    dashed_pairs = [pair for pair in neighbours if probabilities[pair] < FIRM_RANKING_PROBABILITY]
    edges = [
        Edge(*pair, pair in dashed_pairs, f"{probabilities[pair]:.3f}")
        for pair in [*solid_pairs, *dashed_pairs]
    ]
    caption = (
        "The probability that the upper constraint outranks the lower. "
        f"Dashed lines join neighbours for which it is below {FIRM_RANKING_PROBABILITY}."
    )
    labels = [f"{name}\n{value:.1f}" for name, value in grammar.values.items()]
    return build_diagram("hasse", caption, labels, edges)


def summarize_online_result(result: OnlineResult) -> list[Block]:
    """Return the learned values, and OTSoft's log likelihood where it would differ."""
    blocks = build_value_blocks(result.grammar)
    if result.prediction and result.prediction.negligible_probability_rows.size:
        note = (
            f"OTSoft counts an attested form that its sample lacks as {OTSOFT_FLOOR}, and would "
            f"report a log likelihood of {result.otsoft_log_likelihood:.3f}."
        )
        blocks.append(Text(note, "note"))
    return blocks


def build_online_sections(result: OnlineResult) -> list[Section]:
    """Return the ranking probabilities, the learning schedule and the learning curves."""
    curve = build_learning_curve(result.history, get_value_label(result.grammar))
    learning_section = Section("Learning", [_build_schedule_table(result), curve])
    return [*_build_ranking_probability_sections(result.grammar), learning_section]


def _build_schedule_table(result: OnlineResult) -> Table:
    """Tabulate the trial count, plasticity, noise and error rate of each stage."""
    stages = result.schedule.stages
    trial_counts, markedness_plasticity, faithful_plasticity, markedness_noise, faithful_noise = (
        list(column) for column in zip(*stages, strict=True)
    )
    parameters = _build_class_columns("Plasticity", markedness_plasticity, faithful_plasticity)
    if markedness_noise[0] is not None:
        parameters |= _build_class_columns("Noise", markedness_noise, faithful_noise)
    error_rates = [
        error_count / stage.trials
        for error_count, stage in zip(result.schedule.error_counts, stages, strict=True)
    ]
    numbers = range(1, len(stages) + 1)
    rows = list(zip(numbers, trial_counts, *parameters.values(), error_rates, strict=True))
    formats = ["", ",d", *[".4g"] * len(parameters), ".2%"]
    return Table(["Stage", "Trials", *parameters, "Errors"], rows, formats)


def _build_class_columns(
    title: str, markedness_values: list[CellValue], faithfulness_values: list[CellValue]
) -> dict[str, list[CellValue]]:
    """Return one column per constraint class, or a single column if their values are equal."""
    if markedness_values == faithfulness_values:
        return {title: markedness_values}
    return {
        f"{title}, markedness": markedness_values,
        f"{title}, faithfulness": faithfulness_values,
    }
