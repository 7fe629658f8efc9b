"""Labelling parses so that Praat's "Learn from partial outputs" finds the right ones.

Praat takes as the parses of an overt form all candidates, in any tableau, whose label contains it
as a substring (`OTGrammar_getInterpretiveParse` in Praat's source).
"""

import numpy as np

from otio.errors import InputError
from otio.formats.losses import LossyConversion, format_parse_labels
from otio.tableaux import Tableaux

_DELIMITER_PAIRS = ("[]", "<>", "{}", "‹›", "⟦⟧")
_MAX_SUBSTRING_TESTS = 10**7
"""The bound on overt forms times candidates. Above it, delimiters are added without a test."""


def label_parses(conversion: LossyConversion) -> None:
    """Relabel the candidates so that each attested overt form occurs in its own parses only."""
    if conversion.tableaux.overt != conversion.tableaux.candidates:
        conversion.replace_fields(
            "Each parse is labelled with its overt form, an arrow and its own label.",
            candidates=format_parse_labels(conversion.tableaux),
        )
    if not _are_substring_matches_exact(conversion.tableaux):
        _delimit_overt_forms(conversion)
    if conversion.tableaux.overt != conversion.tableaux.candidates:
        conversion.number_repeated_candidates()


def _are_substring_matches_exact(tableaux: Tableaux) -> bool:
    """Whether each attested overt form occurs in no label but those of its own parses."""
    labels, overt_forms = tableaux.candidates, tableaux.overt or ()
    rows = np.flatnonzero(tableaux.overt_counts).tolist()
    return len(rows) * len(labels) <= _MAX_SUBSTRING_TESTS and all(
        sum(overt_forms[row] in label for label in labels) == tableaux.parse_counts[row]
        for row in rows
    )


def _delimit_overt_forms(conversion: LossyConversion) -> None:
    """Enclose each overt form, with its input if inputs share forms, in unused delimiters."""
    tableaux = conversion.tableaux
    old_forms = tableaux.overt or ()
    characters = set("".join((*tableaux.candidates, *tableaux.inputs)))
    delimiters = next((pair for pair in _DELIMITER_PAIRS if characters.isdisjoint(pair)), None)
    outcome_count = len(np.unique(tableaux.outcome_index))
    forms = list(old_forms)
    if len(set(forms)) < outcome_count:
        indices = tableaux.tableau_index.tolist()
        forms = [f"{tableaux.inputs[i]}: {form}" for i, form in zip(indices, forms, strict=True)]
    if delimiters is None or len(set(forms)) < outcome_count:
        raise InputError(
            "Praat matches overt forms by substring, and these labels cannot be made unambiguous. "
            "Remove the brackets and colons from them, or write .json.",
            conversion.location,
        )
    forms = [delimiters[0] + form + delimiters[1] for form in forms]
    labels = zip(forms, old_forms, tableaux.candidates, strict=True)
    conversion.replace_fields(
        "Praat matches an overt form by substring, in all tableaux, so "
        f"'{old_forms[0]}' is written '{forms[0]}', and likewise the others.",
        overt=forms,
        candidates=[form + label.removeprefix(old_form) for form, old_form, label in labels],
    )
