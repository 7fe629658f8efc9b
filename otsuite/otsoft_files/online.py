"""The files of the online learners: the GLA, online MaxEnt and Noisy HG."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from learners.grammars.maxent import MaxEnt
from learners.grammars.noisy import MAX_PAIRED_CONSTRAINTS, NoisyHG, StochasticOT
from learners.online.result import OnlineResult
from learners.online.schedule import ErrorHistory
from learners.prediction import MIN_SAMPLE_SIZE
from otio.arrays import Floats, Ints
from otio.formats import tabular
from otio.formats.losses import LossyConversion
from otsuite.otsoft_files.encoding import FileContents, Row, TextFile, TsvFile
from otsuite.otsoft_files.hasse import format_probability_graph
from otsuite.otsoft_files.text_layout import Sections, align_columns, build_apriori_section
from otsuite.otsoft_files.weights import (
    build_constraint_rows,
    build_report,
    format_fixed_point,
    get_probabilities,
    get_values,
    iter_candidate_rows,
)


def build_online_files(result: OnlineResult) -> FileContents:
    """Build the report, the final values and the learning histories."""
    grammar, tableaux, values = result.grammar, result.tableaux, get_values(result)
    names = tableaux.short_names
    heading = "Ranking Values Found" if isinstance(grammar, StochasticOT) else "Weights Found"
    sections: Sections = {
        heading: align_columns(list(zip(names, format_fixed_point(values, 4), strict=True))),
        "Matchup to Input Frequencies": _format_frequency_comparison(result),
    }
    if isinstance(grammar, NoisyHG):
        files, full_history_suffix = _build_nhg_tables(result, grammar), "FullHistory.xls"
    else:
        files, full_history_suffix = _build_gla_tables(result), "FullHistory.txt"
    if (errors := result.schedule.error_history) is not None:
        files[full_history_suffix] = TsvFile(_iter_full_history(result, errors))
    if isinstance(grammar, MaxEnt):
        files["HistoryOfCandidateProbabilities.txt"] = TsvFile(_iter_probability_history(result))
    if isinstance(grammar, StochasticOT) and tableaux.n_constraints <= MAX_PAIRED_CONSTRAINTS:
        probabilities = grammar.compute_ranking_probabilities()
        files["Hasse.txt"] = TextFile(format_probability_graph(values, probabilities, names))
        heading = "Ranking Value to Ranking Probability Conversion"
        sections[heading] = _format_ranking_probabilities(result, probabilities)
    sections |= build_apriori_section(tableaux, getattr(result.settings, "apriori", ()))
    return files | {"DraftOutput.txt": build_report(result, sections)}


def _format_ranking_probabilities(result: OnlineResult, probabilities: Floats) -> Iterator[str]:
    """Yield the upper triangle of `probabilities`, sorted by descending ranking value."""
    names = result.tableaux.short_names
    order = np.argsort(-get_values(result), kind="stable")
    rows = [["", *(names[column] for column in order[1:])]]
    for rank, higher in enumerate(order[:-1]):
        cells = format_fixed_point(probabilities[higher, order[rank + 1 :]], 6)
        rows.append([names[higher], *[""] * rank, *cells])
    yield from ("The probability that the constraint of a row outranks that of a column:", "")
    yield from align_columns(rows)


def _count_generated_tokens(result: OnlineResult) -> Ints:
    """Return each candidate's wins in the prediction's sample, or in `MIN_SAMPLE_SIZE` if exact."""
    assert result.prediction
    sample_size = result.prediction.sample_size or MIN_SAMPLE_SIZE
    return np.rint(result.prediction.probabilities * sample_size).astype(np.int64)


def _format_frequency_comparison(result: OnlineResult) -> Iterator[str]:
    """Yield a table per input that compares the observed and the predicted frequencies."""
    tableaux = result.tableaux
    observed = format_fixed_point(tableaux.observed, 4)
    predicted = format_fixed_point(get_probabilities(result), 4)
    presented = list(map(str, result.schedule.presentation_counts))
    if isinstance(result.grammar, MaxEnt):
        columns = {"Input Fr.": observed, "P": predicted, "Input #": presented}
    else:
        columns = {"Input Fr.": observed, "Gen Fr.": predicted, "Input #": presented}
        columns["Gen. #"] = list(map(str, _count_generated_tokens(result)))
    rows = list(zip(tableaux.candidates, *columns.values(), strict=True))
    for index, input_label in enumerate(tableaux.tableau_labels):
        table = [(f"/{input_label}/", *columns), *rows[tableaux.get_row_slice(index)]]
        yield from align_columns(table, "   ")
        yield ""
    yield f"Log likelihood of data: {result.log_likelihood:z.6f}"


def _list_checkpoints(result: OnlineResult) -> list[tuple[int, list[float]]]:
    """Return the trial number and the constraint values at each recorded point of training."""
    return list(zip(result.history.steps.tolist(), result.history.values.tolist(), strict=True))


def _build_gla_tables(result: OnlineResult) -> FileContents:
    """Build the tab-delimited files of the GLA, whose layouts online MaxEnt shares."""
    tableaux = result.tableaux
    value_rows = build_constraint_rows(tableaux, get_values(result))
    header = (
        *("Input#", "Input", "Cand#", "Cand", "Freq. from input file", "Learning tokens"),
        *("Output of grammar test", "Target proportion", "Predicted proportion"),
    )
    candidate_rows = iter_candidate_rows(
        tableaux,
        tableaux.counts,
        result.schedule.presentation_counts,
        _count_generated_tokens(result),
        tableaux.observed,
        get_probabilities(result),
    )
    history = ([trial, *values] for trial, values in _list_checkpoints(result))
    return {
        "TabbedOutput.txt": TsvFile([*value_rows, [], header, *candidate_rows]),
        "MostRecentRankingValues.txt": TsvFile(value_rows),
        "History.txt": TsvFile([["Trial", *tableaux.short_names], *history]),
    }


def _build_nhg_tables(result: OnlineResult, grammar: NoisyHG) -> FileContents:
    tableaux, weights = result.tableaux, get_values(result)
    weight_columns = [weights, np.exp(weights)] if grammar.exponential else [weights]
    weight_rows = build_constraint_rows(tableaux, *weight_columns)
    candidate_rows = iter_candidate_rows(
        tableaux, result.schedule.presentation_counts, _count_generated_tokens(result)
    )
    input_file_rows = tabular.build_otsoft_rows(LossyConversion(tableaux, "OTSoft"))
    # OTSoft's file has no trial column. Appending it keeps the other columns' positions.
    history = ([*values, trial] for trial, values in _list_checkpoints(result))
    return {
        "TabbedOutput.txt": TsvFile(chain(weight_rows, candidate_rows, [[]], input_file_rows)),
        "MostRecentWeights.txt": TsvFile(build_constraint_rows(tableaux, weights)),
        "History.xls": TsvFile([[*tableaux.short_names, "Trial"], *history]),
    }


def _iter_probability_history(result: OnlineResult) -> Iterator[Row]:
    """Yield each candidate's MaxEnt probability at each checkpoint."""
    tableaux = result.tableaux
    rows = iter_candidate_rows(tableaux)
    yield "Trial #", *(f"{input_label} -> {candidate}" for _, input_label, _, candidate in rows)
    for trial, weights in _list_checkpoints(result):
        grammar = MaxEnt(dict(zip(tableaux.constraints, weights, strict=True)))
        yield trial or "(initial)", *grammar.predict(tableaux).tolist()


def _iter_full_history(result: OnlineResult, errors: ErrorHistory) -> Iterator[Row]:
    """Yield a row per error with the updated values; for Noisy HG, each after its change."""
    tableaux, values = result.tableaux, errors.values
    names, form_headings = tableaux.short_names, ("Input", "Generated", "Heard")
    if isinstance(result.grammar, NoisyHG):
        changes = np.diff(values, axis=0, prepend=result.history.values[:1])
        values = np.stack([changes, values], axis=2).reshape(len(values), 2 * len(names))
        yield "Trial", *form_headings, *(heading for name in names for heading in (name, "now"))
    else:
        yield "Trial #", *form_headings, *names
    candidates = tableaux.candidates
    columns = errors.trials.tolist(), errors.generated.tolist(), errors.observed.tolist(), values
    for trial, generated, observed, row_values in zip(*columns, strict=True):
        input_label = tableaux.tableau_labels[tableaux.tableau_index[observed]]
        yield trial, input_label, candidates[generated], candidates[observed], *row_values.tolist()
