"""Training pairs, verdicts and notes for categorical learners, which need one winner per input."""

from collections.abc import Iterator

import numpy as np

from learners.errors import Unsuitable
from learners.result import Result, Status
from otio import Ercs, Problem, Tableaux
from otio.arrays import Ints
from otio.class_evidence import find_class_conflicts
from otio.constraints import is_faithfulness_in_otsoft
from otio.text import format_count, format_list, format_option, format_percent


def build_training_ercs(tableaux: Tableaux) -> Ercs:
    """Pair each input's most frequent output with its rivals.

    Raises:
        Unsuitable: No input has a unique most frequent output.
    """
    ercs = tableaux.ercs()
    if (ercs.winner_by_input < 0).all():
        raise Unsuitable(
            "No input has a single most frequent output, so there is no winner to learn from. "
            "maxent, gla, nhg and edl learn from variation.",
            tableaux.source.name,
        )
    return ercs


def find_failed_inputs(result: Result, ercs: Ercs) -> Ints:
    """Find the training inputs whose winner is not the only optimum of `result.grammar`.

    A learned grammar satisfies every pair of `ercs`, so in these inputs a loser ties with it.
    """
    if result.prediction is None:
        return np.zeros(0, dtype=np.int64)
    wrong_inputs = result.prediction.wrong
    return wrong_inputs[ercs.winner_by_input[wrong_inputs] >= 0]


def describe_ties(result: Result, ercs: Ercs) -> str:
    """Return a status that counts the inputs of `find_failed_inputs`, or "" if there are none."""
    tie_count = len(find_failed_inputs(result, ercs))
    if not tie_count:
        return ""
    return f"a loser ties with the winner in {format_count(tie_count, 'input')}"


def summarize_verdict(status: str, ercs: Ercs) -> str:
    """Format `Result.verdict` from `status` and the share of tokens that `ercs` exclude."""
    verdict = "picks all winners" if status == Status.FITTED else status
    share = ercs.excluded_token_share
    return f"{verdict} ({format_percent(share)} of tokens set aside)" if share else verdict


def describe_excluded_data(ercs: Ercs) -> Iterator[Problem]:
    """Yield a note for each kind of data that contributes no pair to `ercs`."""
    tableaux = ercs.tableaux
    if ercs.ties.size:
        yield _describe_tied_losers(ercs)
    if ercs.excluded_inputs.size:
        labels = [tableaux.tableau_labels[index] for index in ercs.excluded_inputs]
        yield Problem(
            "warning",
            tableaux.format_location(int(tableaux.offsets[ercs.excluded_inputs[0]])),
            f"Left out: {format_count(len(labels), 'input')} whose most frequent outputs are "
            f"equally frequent ({format_list(labels)}).",
        )
    if share := ercs.excluded_token_share:
        yield Problem(
            "warning",
            tableaux.source.name,
            f"Only each input's most frequent output is learned: {format_percent(share)} of the "
            "tokens are set aside.",
        )
    if not tableaux.attested.all():
        labels = [tableaux.tableau_labels[index] for index in np.flatnonzero(~tableaux.attested)]
        yield Problem(
            "note",
            tableaux.source.name,
            f"Predicted but not trained on: {format_count(len(labels), 'input')} with no attested "
            f"output ({format_list(labels)}).",
        )


def _describe_tied_losers(ercs: Ercs) -> Problem:
    """Warn of the losers that have the same violations as their winner."""
    tableaux = ercs.tableaux
    candidates = tableaux.candidates
    input_indices = np.searchsorted(tableaux.offsets, ercs.ties, side="right") - 1
    ties = [
        f"{tableaux.tableau_labels[index]}: {candidates[loser]} ties with "
        f"{candidates[ercs.winner_by_input[index]]}"
        for index, loser in zip(input_indices.tolist(), ercs.ties.tolist(), strict=True)
    ]
    return Problem(
        "warning",
        tableaux.format_location(int(ercs.ties[0])),
        f"Set aside: {format_count(len(ties), 'candidate')} with the winner's violations, which no "
        f"grammar can tell from it ({format_list(ties, 3)}).",
    )


def describe_class_differences(tableaux: Tableaux) -> Iterator[Problem]:
    """Yield a problem if the data or OTSoft's prefix rule imply another class for a constraint."""
    yield from find_class_conflicts(tableaux)
    differences = [
        f"{name} is {'faithfulness' if is_faithfulness else 'markedness'}"
        for name, is_faithfulness in zip(tableaux.constraints, tableaux.faithfulness, strict=True)
        if is_faithfulness != is_faithfulness_in_otsoft(name)
    ]
    if differences:
        yield Problem(
            "note",
            tableaux.source.name,
            f"Classed otherwise than in OTSoft: {format_list(differences)}. "
            f"{format_option('faithfulness')} and {format_option('markedness')} change that.",
        )
