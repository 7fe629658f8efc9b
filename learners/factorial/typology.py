"""The public entry point for factorial typologies."""

from dataclasses import dataclass
from typing import Any

from learners.factorial.contenders import ContenderSets
from learners.factorial.result import Typology
from learners.factorial.search import count_patterns, list_patterns
from learners.factorial.settings import TypologySettings
from learners.preprocessing import preprocess_tableaux, require_magnitudes, require_violation_counts
from learners.progress import ProgressCallback, watching
from learners.settings import setting
from learners.signatures import accept_keywords
from otio import Tableaux
lazy from learners.factorial.serial import compute_serial_typology


@dataclass(frozen=True, kw_only=True)
class _TypologyKeywords(TypologySettings):
    """All keywords of `typology`, for its signature, its docstring and type checkers."""

    count: bool = setting(
        False, "Only count the patterns, which has a higher limit. They are listed on first access."
    )
    progress: ProgressCallback | None = None


@accept_keywords(_TypologyKeywords)
def typology(
    tableaux: Tableaux,
    settings: TypologySettings | None = None,
    *,
    count: bool = False,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Typology:
    """Find every pattern of winners that some grammar generates (Prince & Smolensky 1993).

    Frequencies are used only to identify the attested pattern.

    Raises:
        OutOfSteps: The typology has more than `max_patterns` patterns.

    Example:
        >>> import learners, otio
        >>> tableaux = otio.read("sample_tableaux/gang_effect.txt")
        >>> learners.typology(tableaux)
        <Typology: 4 patterns in OT>
        >>> learners.typology(tableaux, framework="hg").hg_only
        [1]
    """
    with watching(progress):
        settings = TypologySettings.from_arguments(settings, options)
        tableaux, settings = preprocess_tableaux(tableaux, settings)
        tableaux = tableaux.pool_groups()
        require_violation_counts(tableaux, "A factorial typology")
        if settings.framework == "hg":
            require_magnitudes(tableaux, "Harmonic Grammar")
        if settings.serial:
            return compute_serial_typology(tableaux, settings)
        contender_sets = ContenderSets.from_tableaux(tableaux)
        # `split_ties` gives tied candidates a pattern each; counting those needs the full list.
        search = count_patterns if count and not settings.split_ties else list_patterns
        search_result = search(tableaux, contender_sets, settings)
        return Typology(tableaux, settings, contender_sets, search_result)
