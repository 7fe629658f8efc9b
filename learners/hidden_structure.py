r"""Hidden structure: overt forms with several parses, and labels like `overt \-> full`."""

import numpy as np

from otio import InputError, Problem, Tableaux
from otio.arrays import Ints
from otio.formats.frequencies import ARROW
from otio.text import format_count, format_list, format_option


def find_ambiguous_parses(tableaux: Tableaux) -> Ints:
    """Return the rows with a positive count whose overt form has several parses."""
    if tableaux.overt is None:
        return np.zeros(0, dtype=np.int64)
    return np.flatnonzero((tableaux.parse_counts > 1) & (tableaux.counts > 0))


def apply_hidden_setting(
    tableaux: Tableaux, hidden: bool, parse_frequencies: str | None = None
) -> Tableaux:
    r"""Apply the setting `hidden` to tableaux without overt forms.

    If it is True, overt forms are parsed from labels like `overt \-> full`. If it is False despite
    such labels, or True without them, a note or a warning is appended to `problems`.
    """
    if tableaux.overt is not None:
        return tableaux
    has_arrow_labels = tableaux.has_label_containing(ARROW)
    if hidden == has_arrow_labels:
        return _parse_overt_forms(tableaux, parse_frequencies) if hidden else tableaux
    option = format_option("hidden", True)
    if has_arrow_labels:
        problem = Problem(
            "note",
            tableaux.source.name,
            f"Labels like 'overt {ARROW} full' are taken as plain candidates, their structure "
            f"known. {option} learns from the overt forms alone.",
        )
    else:
        problem = Problem(
            "warning",
            tableaux.source.name,
            f"{option} changes nothing: no candidate is labelled 'overt {ARROW} full', so each "
            "is its own overt form.",
        )
    return tableaux.replace(problems=[*tableaux.problems, problem])


def _parse_overt_forms(tableaux: Tableaux, parse_frequencies: str | None) -> Tableaux:
    """Set `overt` from the labels, and move each overt form's frequency to its first parse.

    That frequency is the sum over the parses, unless all have the same one. Such a frequency
    may be the form's or each parse's, so `parse_frequencies` must be "once" or "sum".
    """
    overt_forms = [" ".join(label.partition(ARROW)[0].split()) for label in tableaux.candidates]
    tableaux = tableaux.replace(overt=overt_forms)
    first_parse, frequencies = tableaux.outcome_index, tableaux.frequencies
    overt_form_count = np.count_nonzero(np.bincount(first_parse))
    if tableaux.has_hidden_structure and overt_form_count == tableaux.n_inputs:
        raise InputError(
            f"The candidates of each tableau all have the same text before '{ARROW}', so the "
            f"overt forms tell nothing. Label them 'overt {ARROW} full', or leave out "
            f"{format_option('hidden', True)}.",
            tableaux.format_location(0),
        )
    nonzero_parse_counts = tableaux.sum_by_outcome(np.sign(frequencies))
    # These masks are over rows, and can be True only on the first parse of an overt form.
    has_several_frequencies = nonzero_parse_counts > 1
    frequencies_differ = tableaux.sum_by_outcome(np.abs(frequencies - frequencies[first_parse])) > 0
    is_repeated = has_several_frequencies & ~frequencies_differ
    if is_repeated.any() and parse_frequencies is None:
        row = int(is_repeated.argmax())
        frequency, total = frequencies[row], frequencies[row] * tableaux.parse_counts[row]
        raise InputError(
            f"Every parse of '{overt_forms[row]}' has the frequency {frequency:g}. Use "
            f"{format_option('parse_frequencies', 'once')} if the overt form has {frequency:g}, or "
            f"{format_option('parse_frequencies', 'sum')} if it has {total:g}.",
            tableaux.format_location(row),
        )
    counts_once = is_repeated & (parse_frequencies == "once")
    problems = list(tableaux.problems)
    summed_rows = np.flatnonzero(has_several_frequencies & ~counts_once).tolist()
    if summed_rows and parse_frequencies != "sum":
        subject = format_count(len(summed_rows), "overt form has", "overt forms have")
        labels = format_list([overt_forms[row] for row in summed_rows], 3)
        message = f"{subject} frequencies on several parses. They are added up ({labels})."
        problems.append(Problem("warning", tableaux.format_location(summed_rows[0]), message))
    return tableaux.replace(
        frequencies=np.where(counts_once, frequencies, tableaux.sum_by_outcome(frequencies)),
        problems=problems,
    )
