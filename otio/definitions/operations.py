"""The operations of GEN: each rewrites one span of a form."""

import re
from collections.abc import Iterator
from itertools import chain, product

from otio.definitions.patterns import Match, Pattern
from otio.definitions.positions import Positions, align_segments, list_positions, remove_boundaries
from otio.definitions.segments import DIACRITIC, Alphabet
from otio.errors import InputError

type Cost = tuple[int, ...]
"""The violations of each faithfulness constraint."""

_REPLACEMENT_TOKEN = r"\\(\d)|\\g<(\w+)>|\\([^\w])|(\\.?|\{[^{}]*\}|\$\d)|([^\\])"


class Operation:
    """A rewrite rule that gives one candidate for every span that matches.

    Args:
        name: The name, for messages.
        pattern: The spans to replace.
        replacement: Literal text, in which `\\1` or `\\g<name>` stands for a group of `pattern`.
        cost: The faithfulness violations of one application.
        alphabet: The encoding of forms.

    Attributes:
        literal_text: The characters that `replacement` itself supplies.

    Raises:
        InputError: Without a location, if `replacement` is invalid.
    """

    def __init__(
        self, name: str, pattern: Pattern, replacement: str, cost: Cost, alphabet: Alphabet
    ) -> None:
        self.name = name
        self.pattern = pattern
        self.cost = cost
        self._alphabet = alphabet
        literals, self._groups = _parse_replacement(replacement, pattern)
        self.literal_text = "".join(literals)
        self._literals = list(map(alphabet.encode, literals))
        # A leading diacritic joins the preceding segment, as in `\1ː`.
        self._changes_segmentation = any(re.match(DIACRITIC, text) for text in literals)

    def apply(self, form: str) -> list[str]:
        """Return the result of one application to each matching span of the encoded `form`."""
        matches = self.pattern.find_spans(form)
        prefix, *suffixes = self._literals
        group_pairs = list(zip(self._groups, suffixes, strict=True))
        results = []
        for match in matches:
            replacement = prefix
            for group, suffix in group_pairs:
                replacement += (match[group] or "") + suffix
            start, end = match.span()
            results.append(form[:start] + replacement + form[end:])
        if self._changes_segmentation:
            return [self._alphabet.encode(self._alphabet.decode(result)) for result in results]
        return results

    def iter_aligned_results(self, form: str) -> Iterator[tuple[str, Positions]]:
        """Yield each result of `apply`, once for each best correspondence to `form`."""
        segment_count = len(remove_boundaries(form))
        for match, result in zip(self.pattern.find_spans(form), self.apply(form), strict=True):
            result_count = len(remove_boundaries(result))
            if result_count == segment_count:
                yield result, list_positions(0, segment_count)
                continue
            try:
                for parts in product(*self._align_parts(form, match)):
                    positions = tuple(chain.from_iterable(parts))
                    if len(positions) != result_count:
                        raise InputError("It joins segments with a tie bar.")
                    yield result, positions
            except InputError as error:
                message = f"Directional loci cannot be located after '{self.name}'. {error.reason}"
                raise InputError(message, self.pattern.location) from None

    def _align_parts(self, form: str, match: Match) -> Iterator[list[Positions]]:
        """Yield the possible positions of each part of a result. Copied groups keep their own."""

        def align_part(start: int, end: int, target: str) -> list[Positions]:
            source, offset = remove_boundaries(form[start:end]), remove_boundaries(form[:start])
            return align_segments(source, remove_boundaries(target), len(offset))

        # A leading diacritic adds no segment.
        pending, *suffixes = (
            text[bool(re.match(DIACRITIC, self._alphabet.decode(text))) :]
            for text in self._literals
        )
        cursor, match_end = match.span()
        yield align_part(0, cursor, form[:cursor])
        for group, suffix in zip(self._groups, suffixes, strict=True):
            start, end = match.span(group)
            if cursor <= start < end <= match_end:
                yield align_part(cursor, start, pending)
                yield align_part(start, end, form[start:end])
                cursor, pending = end, suffix
            else:
                pending += (match[group] or "") + suffix
        yield align_part(cursor, match_end, pending)
        yield align_part(match_end, len(form), form[match_end:])


def _parse_replacement(text: str, pattern: Pattern) -> tuple[list[str], list[int | str]]:
    """Split `text` into group references, and the literals before, between and after them."""
    literals = [""]
    groups: list[int | str] = []
    for number, name, escaped, invalid, character in re.findall(_REPLACEMENT_TOKEN, text):
        if invalid:
            raise InputError(
                rf"'{invalid}' is not valid in a replacement, which holds literal text and group "
                r"references such as \1. Write one operation for each resulting segment."
            )
        if group := number or name:
            if group not in pattern.group_names:
                raise InputError(f"The pattern '{pattern.text}' has no group {group}.")
            groups.append(int(group) if group.isdecimal() else group)
            literals.append("")
        else:
            literals[-1] += escaped or character
    return literals, groups
