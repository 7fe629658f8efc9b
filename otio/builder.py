"""Construction of tableaux from inputs, a GEN function and constraint definitions."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from numbers import Real

import numpy as np

from otio.arrays import compute_offsets
from otio.definitions.patterns import Pattern
from otio.definitions.syntax import PatternSyntax
from otio.errors import InputError
from otio.tableaux import Tableaux
from otio.text import format_list

type Constraint = str | re.Pattern[str] | Callable[[str], float] | Callable[[str, str], float]
type _Row = tuple[str, str]  # an input and one of its candidates
type _ViolationCounter = Callable[[list[_Row]], Sequence[float]]

# Syntax to which the `regex` library, which has the timeout, gives another meaning than `re` does.
_RE_SPECIFIC_SYNTAX = r"\\[wWbB]|\{[\d<=]*[deis][^a-z]|\[:"


def build(
    inputs: Iterable[str],
    gen: Callable[[str], Iterable[str]],
    constraints: Mapping[str, Constraint],
    *,
    winners: Mapping[str, str | Mapping[str, float]] | None = None,
    faithfulness: Collection[str] | None = None,
    classes: Mapping[str, str] | None = None,
) -> Tableaux:
    """Build one tableau per input, by generating candidates and counting their violations.

    Args:
        inputs: The input forms.
        gen: Returns the candidates of an input. Duplicates are removed.
        constraints: Definitions by constraint name. A function receives the candidate, or the
            input and the candidate, and returns the violation count. A regular expression is
            violated once per index of the candidate at which a match starts: `CC` twice in `CCC`.
        winners: By input, the winning candidate or a mapping from candidates to frequencies.
        faithfulness: The names of the faithfulness constraints. By default, the class of a
            constraint is inferred from its name.
        classes: The members of each segment class, such as `{"V": "a aː i"}`. If it is given, even
            empty, strings are patterns as in a definition file: they match whole IPA segments,
            and may use `{V}` and `{+voi}`. Otherwise they match code points.

    Example:
        >>> tableaux = build(
        ...     ["pat"],
        ...     lambda form: [form, form[:-1]],
        ...     {"NoCoda": "t$", "Max": lambda form, output: len(form) - len(output)},
        ...     winners={"pat": "pa"},
        ... )
        >>> tableaux.violations.tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """
    forms = _validate_strings(inputs, "inputs")
    syntax = None if classes is None else _define_classes(classes)
    counters = {name: _compile_constraint(name, constraints[name], syntax) for name in constraints}
    candidate_lists = [
        list(dict.fromkeys(_validate_strings(gen(form), f"gen({form!r})"))) for form in forms
    ]
    rows = [
        (form, candidate)
        for form, candidates in zip(forms, candidate_lists, strict=True)
        for candidate in candidates
    ]
    frequencies = _build_frequencies(winners or {}, rows)
    if unknown := [name for name in faithfulness or () if name not in counters]:
        raise InputError(f"faithfulness contains unknown constraints: {format_list(unknown)}.")
    columns = [_count_violations(name, counter, rows) for name, counter in counters.items()]
    return Tableaux(
        constraints=list(counters),
        inputs=forms,
        candidates=[candidate for _, candidate in rows],
        offsets=compute_offsets([len(candidates) for candidates in candidate_lists]),
        violations=np.transpose(columns),
        frequencies=frequencies,
        faithfulness=None if faithfulness is None else [name in faithfulness for name in counters],
    )


def _validate_strings(values: Iterable[str], argument_name: str) -> list[str]:
    """Return `values` as a list. Reject a bare string, which would iterate over its characters."""
    strings = list(values)
    if isinstance(values, str) or not all(isinstance(value, str) for value in strings):
        raise InputError(f"{argument_name} must be a list of strings.")
    return strings


def _build_frequencies(
    winners: Mapping[str, str | Mapping[str, float]], rows: list[_Row]
) -> list[float]:
    """Convert the `winners` argument of `build` to one frequency per row."""
    frequencies: dict[_Row, float] = {}
    for form, outputs in winners.items():
        if isinstance(outputs, str):
            frequencies[form, outputs] = 1.0
        else:
            frequencies.update({(form, output): count for output, count in outputs.items()})
    known_rows = set(rows)
    if unknown := [" → ".join(map(str, row)) for row in frequencies if row not in known_rows]:
        raise InputError(f"These winners are not among the candidates: {format_list(unknown)}.")
    return [frequencies.get(row, 0) for row in rows]


def _define_classes(classes: Mapping[str, str]) -> PatternSyntax:
    syntax = PatternSyntax()
    for name, members in classes.items():
        syntax.define_class(name, members)
    return syntax


def _compile_constraint(
    name: str, constraint: Constraint, syntax: PatternSyntax | None
) -> _ViolationCounter:
    """Convert any constraint definition to a function of all (input, candidate) rows."""
    if isinstance(constraint, str) and syntax:
        pattern, encode = Pattern(constraint, name, syntax), syntax.alphabet.encode
        return lambda rows: pattern.count_starts([encode(output) for _, output in rows])
    if isinstance(constraint, str | re.Pattern):
        try:
            match = re.compile(constraint).match
        except re.error as error:
            raise InputError(f"{name} is not a valid regular expression: {error}.") from None
        if isinstance(constraint, str) and not re.search(_RE_SPECIFIC_SYNTAX, constraint):
            pattern = Pattern(constraint, name)
            return lambda rows: pattern.count_starts([output for _, output in rows])
        return lambda rows: [
            sum(bool(match(output, start)) for start in range(len(output) + 1))
            for _, output in rows
        ]
    function: Callable[..., float] = constraint
    parameters = inspect.signature(function).parameters.values()
    if sum(parameter.default is parameter.empty for parameter in parameters) == 1:
        return lambda rows: [function(output) for _, output in rows]
    return lambda rows: [function(form, output) for form, output in rows]


def _count_violations(name: str, counter: _ViolationCounter, rows: list[_Row]) -> list[float]:
    """Evaluate the constraint `name` on every row, and check that each result is a number."""
    counts = counter(rows)
    for (form, output), count in zip(rows, counts, strict=True):
        if not isinstance(count, int | Real | np.bool_):
            raise InputError(f"{name} returned {count!r} for {form} → {output}; expected a number.")
    return [float(count) for count in counts]
