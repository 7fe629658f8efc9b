"""Tableaux from definitions: the parallel ones, or the first step of each serial derivation."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from otio.arrays import Ints, compute_offsets
from otio.definitions.system import Candidate, Definitions, InputForm
from otio.errors import InputError, Problem
from otio.generation.closure import Closure, find_path
from otio.limits import check_size
from otio.source import Source
from otio.tableaux import Tableaux
from otio.text import format_count, format_list, format_option


def generate_tableaux(
    definitions: Definitions, source: Source, max_operations: int | None
) -> Tableaux:
    """Build one tableau per input, of all that up to `max_operations` operations reach."""
    closure = Closure(definitions, max_operations)
    candidate_lists, errors = {}, []
    frequencies: list[float] = []
    has_hidden_paths = False
    for label, entry in definitions.inputs.items():
        costs_by_form = closure.find_candidates(entry.form, entry.location)
        candidates = [
            Candidate(form, cost) for form in costs_by_form for cost in costs_by_form[form]
        ]
        counts = dict.fromkeys(candidates, 0.0)
        for output in entry.outputs:
            if costs := costs_by_form.get(output.form):
                counts[Candidate(output.form, costs[0])] += output.frequency
                has_hidden_paths |= len(costs) > 1
            else:
                limit = max_operations if closure.is_truncated else None
                message = format_unreachable_error(definitions, entry.form, output.form, limit)
                errors.append(Problem("error", output.location, message))
        candidate_lists[label] = candidates
        frequencies += counts.values()
        check_size(len(frequencies), len(definitions.constraints), source.name)
    if errors:
        raise InputError(errors)
    matrices = list(map(definitions.count_violations, candidate_lists.values()))
    tableaux = _build_tableaux(definitions, source, candidate_lists, matrices)
    forms = [candidate.form for candidate in chain(*candidate_lists.values())]
    return tableaux.replace(
        frequencies=frequencies,
        overt=tableaux.candidates if has_hidden_paths else None,
        problems=[
            *describe_truncation(closure, max_operations, source.name),
            *describe_directional_counts(definitions, source.name),
            *check_unused_definitions(definitions, forms),
        ],
    )


def generate_first_steps(definitions: Definitions, source: Source) -> Tableaux:
    """Build each input's first serial tableau. Attested outputs stay in `source.definitions`."""
    entries = definitions.inputs.values()
    if errors := [error for entry in entries for error in _check_outputs(definitions, entry)]:
        raise InputError(errors)
    candidate_lists, matrices = {}, []
    for label, entry in definitions.inputs.items():
        candidate_lists[label], matrix = definitions.evaluate_step(entry.form)
        matrices.append(matrix)
    tableaux = _build_tableaux(definitions, source, candidate_lists, matrices)
    return tableaux.replace(problems=describe_directional_counts(definitions, source.name))


def _check_outputs(definitions: Definitions, entry: InputForm) -> Iterator[Problem]:
    for output in entry.outputs:
        if find_path(definitions, entry.form, output.form) == []:
            message = format_unreachable_error(definitions, entry.form, output.form, None)
            yield Problem("error", output.location, message)


def _build_tableaux(
    definitions: Definitions,
    source: Source,
    candidate_lists: Mapping[str, Sequence[Candidate]],
    matrices: Sequence[Ints],
) -> Tableaux:
    if not candidate_lists:
        option = format_option("candidates")
        raise InputError(f"No row is an input. Add one, or give {option}.", source.name)
    sizes = list(map(len, candidate_lists.values()))
    rows = np.repeat([definitions.inputs[label].row for label in candidate_lists], sizes)
    format_form = definitions.alphabet.format_form
    return Tableaux(
        constraints=definitions.constraints,
        inputs=candidate_lists,
        candidates=[format_form(form) for form, _ in chain(*candidate_lists.values())],
        offsets=compute_offsets(sizes),
        violations=np.concatenate(matrices),
        faithfulness=[name in definitions.faithfulness for name in definitions.constraints],
        source=source._replace(rows=rows),
    )


def format_unreachable_error(
    definitions: Definitions, source: str, target: str, max_operations: int | None
) -> str:
    """Return the message for an encoded form `target` that GEN does not reach from `source`."""
    format_form = definitions.alphabet.format_form
    message = f"GEN cannot reach '{format_form(target)}' from '{format_form(source)}'"
    if max_operations is None:
        return f"{message}."
    return f"{message} with {format_option('max_operations', max_operations)}."


def describe_truncation(closure: Closure, limit: int | None, location: str) -> Iterator[Problem]:
    """Yield a warning if the `limit` on operations has excluded candidates."""
    if closure.is_truncated:
        message = (
            f"The limit of {format_count(limit or 0, 'operation')} cut the search: GEN has more "
            "candidates, and results hold only for those within the limit."
        )
        yield Problem("warning", location, message)


def describe_directional_counts(definitions: Definitions, location: str) -> Iterator[Problem]:
    """Yield a note on how directional violations are represented, if there are any."""
    if names := definitions.directional_constraints:
        message = (
            "Directional counts are vectors of loci read as binary numbers, which can be ranked "
            f"but not weighted: {format_list(names, 3)}."
        )
        yield Problem("note", location, message)


def check_unused_definitions(
    definitions: Definitions, forms: Sequence[str], *, include_operations: bool = True
) -> Iterator[Problem]:
    """Yield a warning for each constraint and operation whose pattern matches none of `forms`."""
    for name, constraint in definitions.markedness.items():
        if not any(map(constraint.pattern.find_starts, forms)):
            yield Problem("warning", constraint.pattern.location, f"No candidate violates {name}.")
    for operation in definitions.operations if include_operations else ():
        if not any(map(operation.pattern.find_starts, forms)):
            message = f"The operation '{operation.name}' never applies."
            yield Problem("warning", operation.pattern.location, message)
