"""Natural classes by the distinctive features of PanPhon (Mortensen et al. 2016, COLING).

The build hook copies PanPhon's table and licence into the directory `vendor`.
"""

import csv
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from otio.errors import InputError

type FeatureValues = Mapping[str, str]
""""+", "-" or "0" for each feature name."""

_FEATURE_ALIASES = {
    "syllabic": "syl",
    "sonorant": "son",
    "consonantal": "cons",
    "continuant": "cont",
    "lateral": "lat",
    "nasal": "nas",
    "strident": "strid",
    "voice": "voi",
    "anterior": "ant",
    "coronal": "cor",
    "distributed": "distr",
    "labial": "lab",
    "high": "hi",
    "low": "lo",
}
# Common spellings that the table lacks. Tone and stress accents do not affect segmental features.
_SPELLING_VARIANTS = str.maketrans(
    {"g": "ɡ", "ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʦ": "t͡s", "ʣ": "d͡z", "ɚ": "ə˞", "ɝ": "ɜ˞"}
    | {"\u035c": "\u0361", "\u030a": "\u0325"}
    | dict.fromkeys("\u0300\u0301\u0302\u0304\u030b\u030c\u030f", "")
)
_FEATURE_VALUE = re.compile(r"([-+0])([a-z]+)")


@cache
def _load_table() -> tuple[list[str], dict[str, list[str]]]:
    """Return the feature names, and the values of each segment in NFD."""
    with (Path(__file__).parent / "vendor" / "ipa_all.csv").open(encoding="utf-8") as file:
        header, *rows = filter(None, csv.reader(file))
    return header[1:], {unicodedata.normalize("NFD", row[0]): row[1:] for row in rows}


def get_features(segment: str) -> FeatureValues:
    """Return the feature values of `segment`; none if PanPhon does not list it."""
    names, table = _load_table()
    key = unicodedata.normalize("NFD", segment)
    values = table.get(key) or table.get(key.translate(_SPELLING_VARIANTS))
    return dict(zip(names, values, strict=True)) if values else {}


def parse_features(text: str) -> FeatureValues:
    """Parse a list such as `+voi, -son`. Raise `InputError` for an unknown feature."""
    names = _load_table()[0]
    values: dict[str, str] = {}
    items = re.sub(r"([-+])\s+", r"\1", re.sub("[−–]", "-", text.lower())).replace(",", " ")
    for item in items.split():
        if not (match := _FEATURE_VALUE.fullmatch(item)):
            raise InputError(f"'{item}' is not a feature value such as +voi or -son.")
        name = _FEATURE_ALIASES.get(match[2], match[2])
        if name not in names:
            raise InputError(f"'{name}' is not a feature. The features are {', '.join(names)}.")
        if values.setdefault(name, match[1]) != match[1]:
            raise InputError(f"The feature '{name}' has two values in {{{text}}}.")
    return values
