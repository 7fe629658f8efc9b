"""Parsing the table of a definition file. Every invalid cell is reported, not only the first."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from otio.definitions.constraints import Counting, PatternConstraint
from otio.definitions.features import get_features
from otio.definitions.operations import Operation
from otio.definitions.patterns import Pattern
from otio.definitions.segments import EMPTY_FORM, remove_slashes, split_segments
from otio.definitions.syntax import PatternSyntax
from otio.definitions.system import AttestedOutput, Definitions, InputForm
from otio.errors import InputError, Problem
from otio.generation.headings import is_heading_row
from otio.grids.grid import Grid
from otio.text import format_list, normalize_label, split_labels

MAX_INPUT_SEGMENTS = 200

_COLUMNS_BY_KIND = {
    "input": ("name", "output", "frequency"),
    "class": ("name", "pattern"),
    "operation": ("name", "pattern", "replacement", "violates"),
    "constraint": ("name", "pattern", "count"),
}
_HEADINGS = ("kind", "name", "pattern", "replacement", "violates", "count", "output", "frequency")
_COMMENT_HEADINGS = ("comment", "comments", "note", "notes", "description", "gloss")
_COUNTINGS: tuple[Counting, ...] = ("loci", "spans", "left-to-right", "right-to-left")


class _Row(NamedTuple):
    """A 1-based row number, and the row's text under each of `_HEADINGS`."""

    number: int
    cells: dict[str, str]


def parse_definitions(grid: Grid) -> tuple[Definitions, list[Problem]]:
    """Return the definitions in `grid` with the warnings about them, or raise `InputError`."""
    parser = _Parser(grid)
    return parser.parse(), parser.problems


class _Parser:
    """The state of parsing one table: its columns, classes and problems."""

    def __init__(self, grid: Grid) -> None:
        self.problems: list[Problem] = []
        self._grid = grid
        self._syntax = PatternSyntax()
        self._columns: dict[str, int] = {}
        self._rows: dict[str, list[_Row]] = {kind: [] for kind in _COLUMNS_BY_KIND}

    def parse(self) -> Definitions:
        self._read_rows()
        self._raise_errors()
        inputs = self._parse_inputs()
        self._parse_classes()
        violated_names = [split_labels(row.cells["violates"]) for row in self._rows["operation"]]
        faithfulness = list(dict.fromkeys(name for names in violated_names for name in names))
        operations = self._parse_operations(faithfulness)
        markedness = self._parse_constraints(faithfulness)
        declared_names = [row.cells["name"] for row in self._rows["constraint"]]
        constraints = list(dict.fromkeys([*declared_names, *faithfulness]))
        self._raise_errors()
        if not constraints:
            raise InputError("No row defines a constraint.", self._grid.format_location())
        alphabet = self._syntax.alphabet
        if self._syntax.uses_features:
            self._check_feature_coverage([*inputs, *(item.literal_text for item in operations)])
        return Definitions(alphabet, inputs, operations, constraints, markedness, faithfulness)

    def _raise_errors(self) -> None:
        if any(problem.severity == "error" for problem in self.problems):
            raise InputError(self.problems)

    def _format_cell(self, row: _Row, heading: str) -> str:
        return self._grid.format_location(row.number, self._columns.get(heading))

    def _add_error(self, location: str, message: str) -> None:
        self.problems.append(Problem("error", location, message))

    @contextmanager
    def _record_errors(self, row: _Row, heading: str) -> Iterator[None]:
        """Record an `InputError` in the block, by default at the cell under `heading`."""
        try:
            yield
        except InputError as error:
            location = error.problems[0].where or self._format_cell(row, heading)
            self._add_error(location, error.reason)

    def _read_rows(self) -> None:
        """Group the rows by kind. Skip those above the headings, and those that start with `#`."""
        rows = self._grid.iter_text_rows()
        heading_row, headings = next((row for row in rows if is_heading_row(row[1])), (0, []))
        if not heading_row:
            message = "A definition file needs a row with the headings kind, name and pattern."
            raise InputError(message, self._grid.format_location())
        headings = [normalize_label(heading, casefold=True) for heading in headings]
        for column, heading in enumerate(headings):
            location = self._grid.format_location(heading_row, column)
            if heading in self._columns:
                self._add_error(location, f"The heading '{heading}' is repeated.")
            elif heading in _HEADINGS:
                self._columns[heading] = column
            elif heading and heading not in _COMMENT_HEADINGS:
                known = ", ".join(_HEADINGS)
                self._add_error(location, f"'{heading}' is not one of {known} and comment.")
        for number, cells in rows:
            if not next(filter(None, cells)).startswith("#"):
                self._read_row(number, list(map(normalize_label, cells)), headings)

    def _read_row(self, number: int, cells: list[str], headings: list[str]) -> None:
        headings = headings + [""] * (len(cells) - len(headings))
        row = _Row(number, dict.fromkeys(_HEADINGS, "") | dict(zip(headings, cells, strict=False)))
        kind = row.cells["kind"].casefold()
        if kind not in _COLUMNS_BY_KIND:
            message = f"The kind is '{kind}'; expected input, class, operation or constraint."
            self._add_error(self._format_cell(row, "kind"), message)
            return
        if not row.cells["name"]:
            self._add_error(self._format_cell(row, "name"), f"This {kind} has no name.")
        used_headings = _COLUMNS_BY_KIND[kind]
        for column, (heading, text) in enumerate(zip(headings, cells, strict=False)):
            if text and heading not in ("kind", *used_headings, *_COMMENT_HEADINGS):
                self._add_error(
                    self._grid.format_location(number, column),
                    f"'{text}' is under {heading or 'no heading'}, but a row of kind {kind} uses "
                    f"only {', '.join(used_headings)}. Check the number of delimiters before it.",
                )
        self._rows[kind].append(row)

    def _parse_inputs(self) -> dict[str, InputForm]:
        inputs: dict[str, InputForm] = {}
        parse_form = self._syntax.alphabet.parse_form
        replacements = "".join(row.cells["replacement"] for row in self._rows["operation"])
        for row in self._rows["input"]:
            label, output = remove_slashes(row.cells["name"]), row.cells["output"]
            if "[" not in label + replacements:
                output = re.sub(r"^\[(.+)\]$", r"\1", output)
            entry = InputForm(parse_form(label), row.number, self._format_cell(row, "name"), [])
            entry = inputs.setdefault(label, entry)
            if len(entry.form) > MAX_INPUT_SEGMENTS:
                self._add_error(
                    entry.location, f"The input has over {MAX_INPUT_SEGMENTS} segments."
                )
            with self._record_errors(row, "frequency"):
                if output:
                    frequency = self._parse_frequency(row.cells["frequency"] or "1")
                    location = self._format_cell(row, "output")
                    entry.outputs.append(AttestedOutput(parse_form(output), frequency, location))
                elif row.cells["frequency"]:
                    raise InputError("This frequency has no output.")
        return inputs

    def _parse_frequency(self, text: str) -> float:
        try:
            frequency = float(text.replace(self._grid.default_decimal_mark, "."))
        except ValueError:
            frequency = math.nan
        if not 0 <= frequency < math.inf:
            raise InputError(f"The frequency '{text}' is not a number of 0 or more.")
        return frequency

    def _parse_classes(self) -> None:
        for row in self._rows["class"]:
            with self._record_errors(row, "name"):
                self._syntax.define_class(row.cells["name"], row.cells["pattern"])
        self._raise_errors()
        for row in self._rows["class"]:
            with self._record_errors(row, "pattern"):
                members = row.cells["pattern"]
                if not members or re.search(r"\w\|\w|^\[.+\]$", members):
                    raise InputError("List the members with spaces, as in p t k, or {+syl}.")
                self._syntax.expand_class(row.cells["name"])
        self._raise_errors()

    def _parse_pattern(self, row: _Row) -> Pattern:
        text = row.cells["pattern"].replace(EMPTY_FORM, "")
        return Pattern(text, self._format_cell(row, "pattern"), self._syntax)

    def _parse_operations(self, faithfulness: list[str]) -> list[Operation]:
        operations = []
        for row in self._rows["operation"]:
            name, replacement = row.cells["name"], row.cells["replacement"].replace(EMPTY_FORM, "")
            cost = tuple(map(split_labels(row.cells["violates"]).count, faithfulness))
            with self._record_errors(row, "replacement"):
                pattern, alphabet = self._parse_pattern(row), self._syntax.alphabet
                operations.append(Operation(name, pattern, replacement, cost, alphabet))
        return operations

    def _parse_constraints(self, faithfulness: list[str]) -> dict[str, PatternConstraint]:
        constraints, names = {}, set()
        for row in self._rows["constraint"]:
            name = row.cells["name"]
            if name in names:
                self._add_error(self._format_cell(row, "name"), f"'{name}' is defined twice.")
            names.add(name)
            count_text = row.cells["count"].casefold().replace(" ", "-") or "loci"
            counting = next((item for item in _COUNTINGS if item == count_text), None)
            if counting is None:
                message = f"The count '{count_text}' is not one of {', '.join(_COUNTINGS)}."
                self._add_error(self._format_cell(row, "count"), message)
            with self._record_errors(row, "pattern"):
                if name not in faithfulness:
                    if not row.cells["pattern"]:
                        raise InputError(f"'{name}' has no pattern, and no operation violates it.")
                    pattern = self._parse_pattern(row)
                    constraints[name] = PatternConstraint(pattern, counting or "loci")
                elif row.cells["pattern"] or row.cells["count"]:
                    raise InputError(f"Operations violate '{name}': it takes no pattern or count.")
        return constraints

    def _check_feature_coverage(self, texts: list[str]) -> None:
        """Warn of the letters in `texts` that no feature class can match."""
        segments = dict.fromkeys(segment for text in texts for segment in split_segments(text))
        letters = [item for item in segments if item[-1:].isalpha() or len(item) > 1]
        unknown = [
            letter
            for letter in letters
            if not get_features(letter) and not re.fullmatch("[\u02b0-\u02ff]", letter)
        ]
        if unknown:
            message = f"PanPhon lacks {format_list(unknown)}, so no feature class matches them."
            self.problems.append(Problem("warning", self._grid.format_location(), message))
