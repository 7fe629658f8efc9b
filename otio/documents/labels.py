"""The display of markup in the user's labels: Praat's trigraphs, LaTeX and small capitals."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any
lazy import json
lazy from importlib.resources import files

lazy from matplotlib.text import Text as MatplotlibText

from otio.documents.blocks import Annotated, Comparative, Document, Figure, Section, Style
from otio.tableaux import LABEL_FIELDS, Ercs, Tableaux

_TRIGRAPH = re.compile(r"\\(..)")
_ACCENT_TRIGRAPH = re.compile(r"""\\([A-Za-z]['`"~^])""")  # OTSoft's files have these too
# Words such as Max, Id and NoCoda. Segments and features keep their case: ɢ is not g.
_SMALL_CAPS_WORD = re.compile(r"\[[^\]]*\]|((?:[A-Z][a-z]+){2,}|[A-Z][a-z]{2,}|Id\b)")


def decode_trigraphs(label: str, accents_only: bool = False) -> str:
    r"""Replace Praat's backslash trigraphs, as its function `backslashTrigraphsToUnicode$` does.

    Args:
        label: The text to decode.
        accents_only: Decode only accented letters, so that LaTeX commands stay as they are.

    Example:
        >>> decode_trigraphs(r"\sh\a'k"), decode_trigraphs(r"\sh\a'k", accents_only=True)
        ('ʃák', '\\shák')
    """

    def decode_match(match: re.Match[str]) -> str:
        code = match[1]
        return _load_trigraphs().get(code, code[0] if code[1] == " " else match[0])

    return (_ACCENT_TRIGRAPH if accents_only else _TRIGRAPH).sub(decode_match, label)


@cache
def _load_trigraphs() -> dict[str, str]:
    """Map the two characters after a backslash to the character that they stand for."""
    return dict(json.loads((files("otio.documents") / "templates/trigraphs.json").read_bytes()))


def list_tableaux(document: Document) -> list[Tableaux]:
    """Return the distinct tableaux that the blocks of `document` show."""
    blocks = [block for section in document.sections for block in section.blocks]
    all_tableaux = [block.tableaux for block in blocks if isinstance(block, Annotated)]
    all_tableaux += [block.ercs.tableaux for block in blocks if isinstance(block, Comparative)]
    return list({id(tableaux): tableaux for tableaux in all_tableaux}.values())


def _iter_labels(document: Document, characters: str) -> Iterator[tuple[Tableaux, str]]:
    """Yield each label in `document` that contains one of `characters`, with its tableaux."""
    for tableaux in [*list_tableaux(document), *filter(None, [document.tableaux])]:
        for field in LABEL_FIELDS:
            labels = getattr(tableaux, field) or ()
            if any(map("".join(labels).__contains__, characters)):
                yield from ((tableaux, text) for text in labels if set(characters) & set(text))


def _compile_alternatives(labels: Iterable[str]) -> re.Pattern[str]:
    """Compile a pattern whose one group matches the longest of `labels`; nothing if empty."""
    alternatives = "|".join(map(re.escape, sorted(set(labels), key=len, reverse=True)))
    return re.compile(f"({alternatives or '(?!)'})")


def compile_tex_labels(document: Document) -> re.Pattern[str]:
    """Compile a pattern for the labels that contain a backslash, a dollar sign or a brace."""
    return _compile_alternatives(label for _, label in _iter_labels(document, "\\${"))


def decode_document(document: Document, style: Style) -> tuple[Document, Style]:
    """Decode the trigraphs of each label, wherever the sections or `style` quote that label.

    Labels from a Praat file are decoded in full, and others only in their accented letters.
    `document.tableaux` is unchanged, since a workbook stores it as data.
    """
    decoded_by_label = {}
    for tableaux, label in _iter_labels(document, "\\"):  # `document.tableaux` comes last
        decoded_by_label[label] = decode_trigraphs(label, tableaux.source.format != "praat")
    changed_labels = [label for label, decoded in decoded_by_label.items() if decoded != label]
    if not changed_labels:
        return document, style
    pattern = _compile_alternatives(changed_labels)
    mapper = _TextMapper(lambda text: pattern.sub(lambda match: decoded_by_label[match[0]], text))
    sections: list[Section] = mapper.map_value(document.sections)
    return document._replace(sections=sections), mapper.map_value(style)


class _TextMapper:
    """Applies a function to every string inside sections, blocks and tableaux."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function
        self._tableaux_by_id: dict[int, Tableaux] = {}

    def map_value(self, value: Any) -> Any:
        match value:
            case str():
                return self._function(value) if "\\" in value else value
            case Tableaux():
                if id(value) not in self._tableaux_by_id:
                    labels = {name: self.map_value(getattr(value, name)) for name in LABEL_FIELDS}
                    self._tableaux_by_id[id(value)] = value.replace(**labels)
                return self._tableaux_by_id[id(value)]
            case Ercs():
                return replace(value, tableaux=self.map_value(value.tableaux))
            case Figure():
                return self._map_figure(value)
            case tuple() if hasattr(value, "_fields"):
                return type(value)(*map(self.map_value, value))
            case tuple() | list():
                return [self.map_value(item) for item in value]
            case _:
                return value

    def _map_figure(self, block: Figure) -> Figure:
        def draw_mapped(figure: Any) -> None:
            block.draw(figure)
            for text in figure.findobj(MatplotlibText):
                text.set_text(self._function(text.get_text()))

        return block._replace(caption=self._function(block.caption), draw=draw_mapped)


def split_small_caps(name: str) -> list[tuple[str, bool]]:
    """Split a constraint name into runs, each with whether it is set in small capitals.

    Example:
        >>> split_small_caps("*NoCoda/[Lab]g")
        [('*', False), ('NoCoda', True), ('/[Lab]g', False)]
    """
    runs, start = [], 0
    for match in _SMALL_CAPS_WORD.finditer(name):
        if match[1]:
            runs += [(name[start : match.start()], False), (match[1], True)]
            start = match.end()
    return [run for run in [*runs, (name[start:], False)] if run[0]]
