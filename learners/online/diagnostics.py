"""Notes and warnings about a completed run of an online learner."""

from collections.abc import Iterator, Sequence

import numpy as np

from learners.categorical import describe_class_differences
from learners.online.schedule import Schedule
from learners.online.settings import OnlineSettings
from otio import Problem, Stage, Tableaux
from otio.text import format_list, format_option


def diagnose_run(
    tableaux: Tableaux, settings: OnlineSettings, schedule: Schedule
) -> Iterator[Problem]:
    """Report inactive constraints, unpresented inputs, scaled plasticities and classes."""
    location = tableaux.source.name
    is_active = tableaux.varying_constraints[tableaux.attested].any(axis=0)
    if not is_active.all():
        names = format_list([tableaux.constraints[c] for c in np.flatnonzero(~is_active)])
        message = f"The data do not determine {names}: no attested input's candidates differ there."
        yield Problem("note", location, message)
    presentation_counts = tableaux.reduce_by_tableau(schedule.presentation_counts)
    unpresented = np.flatnonzero(tableaux.attested & (presentation_counts == 0))
    if unpresented.size:
        inputs = format_list([tableaux.tableau_labels[index] for index in unpresented])
        message = (
            f"No trial presented {inputs}: increase {format_option('trials')} for rare inputs."
        )
        yield Problem("warning", location, message)
    if schedule.plasticity_scales:
        message = (
            "The plasticity is scaled to the size of the violations of "
            f"{format_list(list(schedule.plasticity_scales))}. "
            f"{format_option('plasticity')} sets one for all constraints."
        )
        yield Problem("note", location, message)
    if distinguishes_classes(settings, schedule.stages):
        yield from describe_class_differences(tableaux)


def build_convergence_warning(tableaux: Tableaux, uses_boersma_update: bool) -> Problem:
    """Warn of remaining errors on rankable data, where Boersma's update can fail (Pater 2008)."""
    if uses_boersma_update:
        alternative = format_option("magri", True)
    else:
        alternative = "rcd or hg, which find a grammar directly"
    message = (
        "A ranking fits the data, but the error rate of the last stage is over 1%. "
        f"Increase {format_option('trials')}, or use {alternative}."
    )
    return Problem("warning", tableaux.source.name, message)


def distinguishes_classes(settings: OnlineSettings, stages: Sequence[Stage]) -> bool:
    """Test whether any start value, plasticity or noise differs by constraint class."""
    return settings.start_markedness != settings.start_faithfulness or any(
        stage.markedness_plasticity != stage.faithfulness_plasticity
        or stage.markedness_noise != stage.faithfulness_noise
        for stage in stages
    )
