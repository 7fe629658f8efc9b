"""Escaping of arbitrary text for LaTeX."""

import re
import unicodedata
from itertools import groupby

from otio.text import ERROR_MARKER, OPTIMUM_MARKER

_ESCAPES = str.maketrans(
    {
        **{char: "\\" + char for char in "#$%&_{}"},
        **{char: f"{{{char}}}" for char in "[]"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        '"': r"{\ttfamily\char34}",  # pdfLaTeX's default encoding has no \textquotedbl
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_LIGATURE_START = re.compile(r"([-,])(?=\1)")  # TeX would merge -- and ,,
_FALLBACK_RUN = re.compile(r"\\ottext\{((?:\\.|[^{}]|\{[^{}]*\})*)\}")
# The symbols that reports themselves use, as commands that every engine has.
_SYMBOL_COMMANDS = str.maketrans(
    {
        OPTIMUM_MARKER: r"\othand{}",
        ERROR_MARKER: r"\otcross{}",
        "†": r"\ensuremath{^\dagger}",
        "‘": "`",
        "’": "'",
        "–": "--",
        "−": r"\ensuremath{-}",
        "→": r"\ensuremath{\rightarrow}",
        "≫": r"\ensuremath{\gg}",
        "∞": r"\ensuremath{\infty}",
        "±": r"\ensuremath{\pm}",
        "×": r"\ensuremath{\times}",
        "²": r"\textsuperscript{2}",
        "χ": r"\ensuremath{\chi}",
    }
)


def convert_to_ascii(source: str) -> str | None:
    """Rewrite escaped `source` for pdfLaTeX; None if a character has no ASCII command."""
    converted = _FALLBACK_RUN.sub(lambda match: match[1].translate(_SYMBOL_COMMANDS), source)
    return converted if converted.isascii() else None


def escape_latex(text: str) -> str:
    r"""Escape special characters, and wrap non-ASCII words in `\ottext`, which finds a font."""
    lines = [re.sub(r"[^ ]+", _escape_word, line) for line in text.split("\n")]
    return r"\newline{}".join(lines)


def _escape_word(match: re.Match[str]) -> str:
    """Escape each run of one font class separately, since no font need cover the whole word."""
    runs = []
    for _, characters in groupby(match[0], _get_font_class):
        run = "".join(characters)
        escaped = _LIGATURE_START.sub(r"\1\\kern0pt{}", run.translate(_ESCAPES))
        runs.append(escaped if run.isascii() else rf"\ottext{{{escaped}}}")
    return "".join(runs)


def _get_font_class(character: str) -> str:
    is_kana_diacritic = "\u3099" <= character <= "\u309a"
    if unicodedata.east_asian_width(character) in ("W", "F") or is_kana_diacritic:
        return "cjk"
    return "symbol" if "\u2190" <= character <= "\u2bff" else "text"
