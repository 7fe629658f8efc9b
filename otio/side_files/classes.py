"""Class files, which declare constraints to be markedness or faithfulness."""

from otio.constraints import parse_class
from otio.errors import InputError, Problem
from otio.files import PathLike
from otio.grids.input_file import InputFile
from otio.side_files.table import NameResolver, SideTable
from otio.tableaux import Tableaux
from otio.text import format_list


def apply_class_file(tableaux: Tableaux, path: PathLike) -> Tableaux:
    """Return `tableaux` with the classes that the file `path` declares.

    Each row has a constraint's name or abbreviation, then a class that ends in M or F, such as
    "F", "IO-F" or "faithfulness". A row of headings may precede them. A constraint that is not
    listed keeps its class.

    Raises:
        InputError: If a name is unknown or repeated, or a class is invalid.
    """
    resolver = NameResolver(tableaux)
    table = SideTable(InputFile(path), None, resolver)
    labels, classes = [], []
    for row_number, cells in table.rows:
        label, class_label = _split_row(cells)
        is_faithfulness = parse_class(class_label, allow_prefix=True)
        is_first_row = row_number == table.rows[0][0]
        if is_first_row and is_faithfulness is None and not resolver.find_name(label):
            continue  # the headings
        if is_faithfulness is None:
            message = f"The class of '{label}' must end in M or F, and is '{class_label}'."
            table.add_error(row_number, 1, message)
        labels.append((label, table.grid.format_location(row_number, 0)))
        classes.append(is_faithfulness)
    names = resolver.resolve_labels(labels, table.problems)
    table.raise_for_errors()
    location = table.grid.format_location()
    if not names:
        raise InputError("No row has a constraint's name, then M or F.", location)
    if unlisted := [name for name in tableaux.constraints if name not in names]:
        message = f"Constraints that are not listed keep their class: {format_list(unlisted)}."
        table.problems.append(Problem("note", location, message))
    class_by_name = dict(zip(tableaux.constraints, tableaux.faithfulness, strict=True))
    class_by_name |= zip(names, map(bool, classes), strict=True)
    return tableaux.replace(
        faithfulness=class_by_name.values(), problems=(*tableaux.problems, *table.problems)
    )


def _split_row(cells: list[str]) -> tuple[str, str]:
    """Return a row's name and class. A single cell is split at its last whitespace."""
    values = [cell for cell in cells if cell]
    if len(values) == 1:
        values = values[0].rsplit(maxsplit=1)
    name, class_label, *_ = *values, "", ""
    return name, class_label
