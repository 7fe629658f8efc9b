"""Loading an input file: reading its bytes, decoding its text and selecting a sheet."""

import codecs
import re
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import BinaryIO

lazy import chardet

from otio.errors import InputError, Problem
from otio.files import PathLike
from otio.grids.cells import CellRange
from otio.grids.delimited import TextGrid
from otio.grids.grid import Grid
from otio.grids.workbook_reader import (
    TABLEAUX_SHEET_NAME,
    is_otsuite_workbook,
    is_workbook,
    read_sheets,
)
from otio.limits import check_byte_count
from otio.text import format_list, format_option

_DETECTED_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
"""With cp1250 or Mac Roman among these, more small cp1252 files would be misdetected."""
# Windows decodes the five bytes that cp1252 leaves undefined as the code points of the same
# number. Legacy fonts such as SIL IPA93 have phonetic symbols there.
_WINDOWS_1252 = "".join(
    bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)
)
_HIGH_BYTE_WORD = re.compile(rb"(?<![A-Za-z\x80-\xff])[\x80-\xff]{2,}+(?![A-Za-z])")
_WESTERN_SYMBOLS = frozenset("‘’“”«»‹›…–—·°¹²³µ".encode("cp1252"))
_RARE_WESTERN_BYTE = re.compile(rb"[\x81-\x83\x87\x89\x8d\x8f\x90\x9d\x9f]|[a-z][\x8a\x8c\x8e]")
"""In cp1252: an undefined byte, a rare symbol, or a capital after a lower-case letter."""
_MIN_NON_LATIN_BYTES = 3
_MIN_EVIDENCE = 0.8
"""The detector's confidence times the distinct non-ASCII bytes. Accented words reach 0.6."""
_NON_ASCII_WORD = re.compile(r'(?<![^\s,;"])[^\s,;"\x80-\U0010ffff]*+[^\0-\x7f][^\s,;"]*')
_CONTROL_BYTE = re.compile(rb"[^\t\n\r -~]")
_MAX_SAMPLE_WORDS = 3
_MAX_ASCII_DETECTION_BYTES = 200_000
_MAX_LISTED_SHEETS = 30


class InputFile:
    """The content of a text file or workbook.

    Args:
        path: The file, or "-" for standard input.
        encoding: The text encoding. By default, it is detected.

    Attributes:
        name: The file name, for messages.
        data: The raw bytes.
        encoding: The name of the codec that decoded the text; "" for a workbook.
        text: The decoded text; "" for a workbook.
        notes: The problems about a legacy encoding and about skipped sheets.
    """

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        if str(path) == "-":
            self.name = "standard input"
            self.data = _read_stream_once(sys.stdin.buffer)
        else:
            self.name = str(path)
            self.data = _read_file(Path(path), self.name)
        self.encoding = self.text = ""
        self.notes: list[Problem] = []
        if self.data.startswith(b"ooBinaryFile"):
            message = "This is a binary Praat file. Open it in Praat, and save it as a text file."
            raise InputError(message, self.name)
        if is_workbook(self.data):
            return
        self.encoding = _resolve_encoding(self.data, encoding, self.name)
        self.text = decode_text(self.data, self.encoding, self.name)
        if not self.text or self.text.isspace():
            raise InputError("The file is empty.", self.name)
        if encoding is None and not self.encoding.startswith("utf"):
            self.notes.append(self._describe_legacy_encoding())

    def _describe_legacy_encoding(self) -> Problem:
        """Name the detected encoding, with words by which a reader can tell if it is right."""
        samples = _format_sample_words(self.text)
        message = (
            f"The text is not Unicode, and is read in the encoding {self.encoding}: {samples}. "
            f"If that is garbled, name the encoding with {format_option('encoding')}."
        )
        has_utf8_sequences = not self.data.decode("utf-8", "ignore").isascii()
        is_plain = self.encoding == "cp1252" and not has_utf8_sequences  # as OTSoft saves text
        return Problem("note" if is_plain else "warning", self.name, message)

    def select_grid(
        self,
        sheet: str | int | None = None,
        range: str | None = None,
        predicate: Callable[[Grid], bool] = lambda grid: True,
        hint: str | None = None,
    ) -> Grid:
        """Return the text, or one sheet of the workbook, as a grid.

        Args:
            sheet: A sheet's title or 1-based number. By default, the only non-empty sheet that
                satisfies `predicate`.
            range: The cells to read, in the syntax of `CellRange.parse`.
            predicate: Returns whether a sheet has the expected layout.
            hint: The advice in the error message if several sheets qualify.
        """
        cell_range = CellRange.parse(range) if range else None
        if self.text:
            return TextGrid(self.text, self.name, cell_range)
        grids = read_sheets(self.data, self.name, cell_range)
        if sheet is not None:
            return self._find_sheet(grids, str(sheet))
        return self._detect_sheet(grids, predicate, hint)

    def _find_sheet(self, grids: Sequence[Grid], label: str) -> Grid:
        """Match `label` to a title exactly, then ignoring case, then to a 1-based number."""
        titles = [grid.sheet for grid in grids]
        numbers = [str(number) for number in range(1, len(grids) + 1)]
        for keys in (titles, map(str.casefold, titles), numbers):
            for grid, key in zip(grids, keys, strict=True):
                if key in (label, label.casefold()):
                    return grid
        title_list = format_list(titles, _MAX_LISTED_SHEETS)
        message = f"There is no sheet '{label}'. The sheets are {title_list}."
        raise InputError(message, self.name)

    def _detect_sheet(
        self, grids: Sequence[Grid], predicate: Callable[[Grid], bool], hint: str | None
    ) -> Grid:
        """Select the tableaux sheet of an otsuite workbook, or else the only qualifying sheet.

        A sheet qualifies if it is non-empty (`grid.head` holds its first rows) and satisfies
        `predicate`. If none satisfies `predicate`, every non-empty sheet qualifies.
        """
        for grid in grids:
            is_report_data = grid.sheet == TABLEAUX_SHEET_NAME and is_otsuite_workbook(self.data)
            if is_report_data and grid.head and predicate(grid):
                return grid
        non_empty = [grid for grid in grids if grid.head]
        if not non_empty:
            raise InputError("The workbook is empty.", self.name)
        selected, *alternatives = [grid for grid in non_empty if predicate(grid)] or non_empty
        if alternatives:
            titles = format_list([grid.sheet for grid in non_empty], _MAX_LISTED_SHEETS)
            hint = hint or f"Pick one with {format_option('sheet')}."
            raise InputError(f"Several sheets are in use: {titles}. {hint}", self.name)
        if skipped := [grid.sheet for grid in non_empty if grid is not selected]:
            message = f"Only this sheet has the layout. Not read: {format_list(skipped)}."
            self.notes.append(Problem("note", selected.format_location(), message))
        return selected


def _read_file(path: Path, name: str) -> bytes:
    try:
        if path.is_dir():
            raise InputError("This is a directory. Name a file in it.", name)
        check_byte_count(path.stat().st_size, name)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError("There is no such file.", name) from None
    except OSError as error:
        raise InputError(f"Cannot read this file: {error.strerror}.", name) from None


@lru_cache(1)
def _read_stream_once(stream: BinaryIO) -> bytes:
    """Read a stream to its end. The result is cached, because a command may open "-" twice."""
    return stream.read()


def _resolve_encoding(data: bytes, encoding: str | None, name: str) -> str:
    """Return the canonical codec name of `encoding` or, if it is None, of the detected one."""
    if encoding is None:
        is_ascii = data.isascii()
        if is_ascii and not _CONTROL_BYTE.search(data, 0, _MAX_ASCII_DETECTION_BYTES):
            return "utf-8"  # neither binary nor UTF-16, so chardet need not be imported
        # All of a non-ASCII file is examined, because IPA may first occur near its end.
        max_bytes = _MAX_ASCII_DETECTION_BYTES if is_ascii else len(data)
        has_mac_line_ends = b"\r" in data and b"\n" not in data
        choices = (*_DETECTED_ENCODINGS, "mac_roman") if has_mac_line_ends else _DETECTED_ENCODINGS
        detection = chardet.detect(data, max_bytes=max_bytes, include_encodings=choices)
        encoding = "utf-8" if detection["encoding"] == "ascii" else detection["encoding"]
        if encoding is None:
            raise InputError(
                "This is neither a workbook nor text in a common encoding. "
                f"If it is text, name its encoding with {format_option('encoding')}.",
                name,
            )
        if not encoding.lower().startswith("utf"):
            _reject_damaged_utf8(data, name)
            if not _has_evidence_against_cp1252(data, encoding):
                encoding = "cp1252"
            elif detection["confidence"] * sum(byte > 0x7F for byte in set(data)) < _MIN_EVIDENCE:
                _reject_ambiguous_encoding(data, codecs.lookup(encoding).name, name)
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"'{encoding}' is not an encoding. Try utf-8 or cp1252.") from None


def _has_evidence_against_cp1252(data: bytes, detected_encoding: str) -> bool:
    """Whether `data` has non-Latin words, or letters of `detected_encoding` that cp1252 lacks.

    On a few accented letters, the detector's scores for all legacy encodings are near 0, and
    their order is arbitrary.
    """
    word_bytes = set(b"".join(_HIGH_BYTE_WORD.findall(data))) - _WESTERN_SYMBOLS
    if len(word_bytes) >= _MIN_NON_LATIN_BYTES:
        return True
    has_letters_in_c1_range = codecs.lookup(detected_encoding).name in ("cp932", "mac-roman")
    return has_letters_in_c1_range and bool(_RARE_WESTERN_BYTE.search(data))


def _reject_ambiguous_encoding(data: bytes, detected_encoding: str, name: str) -> None:
    """Raise `InputError` with both readings of `data`, if `detected_encoding` is non-Latin."""
    if detected_encoding in ("cp1252", "mac-roman"):
        return
    readings = " or ".join(
        f"{_format_sample_words(data.decode(encoding, 'replace'))} "
        f"({format_option('encoding', encoding)})"
        for encoding in ("cp1252", detected_encoding)
    )
    raise InputError(f"The encoding is ambiguous. Name it: the text reads as {readings}.", name)


def _format_sample_words(text: str) -> str:
    """List the first non-ASCII words of `text`."""
    words = (match[0][:30] for match in _NON_ASCII_WORD.finditer(text))
    return ", ".join(dict.fromkeys(islice(words, _MAX_SAMPLE_WORDS)))


def _reject_damaged_utf8(data: bytes, name: str) -> None:
    """Raise `InputError` if most lines with non-ASCII bytes are valid UTF-8, but not all."""
    is_valid_by_line_number = {
        number: "\ufffd" not in line.decode("utf-8", "replace")
        for number, line in enumerate(data.splitlines(), 1)
        if not line.isascii()
    }
    invalid_lines = [number for number, is_valid in is_valid_by_line_number.items() if not is_valid]
    if 0 < len(invalid_lines) <= len(is_valid_by_line_number) / 2:
        raise InputError(
            "This line is not valid UTF-8, though others are, so the file mixes encodings. "
            f"Type the line again, or name one encoding with {format_option('encoding')}.",
            f"{name}, line {invalid_lines[0]}",
        )


def decode_text(data: bytes, encoding: str | None = None, name: str = "") -> str:
    """Decode `data`, remove a byte order mark, and convert line endings to LF.

    Args:
        data: The content of a text file.
        encoding: The text encoding. By default, it is detected.
        name: The file name, for error messages.
    """
    encoding = _resolve_encoding(data, encoding, name)
    try:
        if encoding == "cp1252":
            text = data.decode("latin-1").translate(_WINDOWS_1252)
        else:
            text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError, LookupError:  # the latter for a codec such as "hex"
        hint = f"Name its encoding with {format_option('encoding')}."
        raise InputError(f"The text is not valid {encoding}. {hint}", name) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def encode_windows_1252(text: str) -> bytes:
    """Invert `decode_text` for cp1252. Raise `UnicodeEncodeError` for any other character."""
    return codecs.charmap_encode(text, "strict", codecs.charmap_build(_WINDOWS_1252))[0]
