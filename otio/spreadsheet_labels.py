"""The leading apostrophe that keeps a label in a CSV file from opening as a formula."""

import re
from collections.abc import Iterable

_FORMULA = re.compile(r"'*\s*[=+\-@].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def escape_formula(label: str) -> str:
    """Prefix an apostrophe if a spreadsheet program would evaluate `label`.

    A label that is already of the escaped form gets another one, so that the escape is reversible.

    Example:
        >>> [escape_formula(label) for label in ("=1+1", "-ing", "'-ing", "'pa", "-1")]
        ["'=1+1", "'-ing", "''-ing", "'pa", '-1']
    """
    is_formula = _FORMULA.match(label) and not _SIGNED_NUMBER.fullmatch(label)
    return f"'{label}" if is_formula else label


def escape_row[T](cells: Iterable[T]) -> list[T | str]:
    """Apply `escape_formula` to the strings among `cells`."""
    return [escape_formula(cell) if isinstance(cell, str) else cell for cell in cells]


def unescape_formula(label: str) -> str:
    """Invert `escape_formula`."""
    return label[1:] if label[:1] == "'" and escape_formula(label[1:]) == label else label
