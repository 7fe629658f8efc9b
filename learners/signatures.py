"""Exposing the fields of a settings class as the keywords of a function.

Learners and analyses take `**options` and pass them to a settings dataclass. This module makes
those keywords visible: to type checkers through a `ParamSpec` captured from the dataclass
constructor, and to `help` and `inspect.signature` through `__doc__` and `__signature__`.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any, Concatenate, Protocol, cast

from learners.settings import Options
from otio import Tableaux

_SECTION_HEADING = re.compile(r"^(?=(?:Args|Returns|Raises|Example):$)", re.MULTILINE)
_COMMON_ARGUMENTS = {
    "tableaux": "The data, from `otio.read` or `otio.Tableaux.from_frame`.",
    "settings": "The options below as one object. Keywords override its fields.",
    "progress": "A callback that receives (task, completed, total) during long computations.",
}


class AnalysisFunction[SettingsType, **Keywords, ReturnType](Protocol):
    """The static type of a function decorated with `accept_keywords`."""

    def __call__(
        self,
        tableaux: Tableaux,
        settings: SettingsType | None = None,
        *args: Keywords.args,
        **options: Keywords.kwargs,
    ) -> ReturnType: ...


class _AnalysisDecorator[**Keywords](Protocol):
    def __call__[SettingsType, ReturnType](
        self, function: Callable[Concatenate[Tableaux, SettingsType | None, ...], ReturnType], /
    ) -> AnalysisFunction[SettingsType, Keywords, ReturnType]: ...


def accept_keywords[**Keywords](
    keyword_class: Callable[Keywords, Options],
) -> _AnalysisDecorator[Keywords]:
    """Declare the keywords of `function(tableaux, settings=None, *, ..., **options)`.

    Args:
        keyword_class: A subclass of the function's settings class that adds one field for each
            of the function's own keyword-only parameters. It is never instantiated.

    Returns:
        A decorator that sets the function's signature and docstring, without wrapping it.
    """

    def decorate(function: Any) -> Any:
        options_class = cast(type[Options], keyword_class)
        function.__doc__ = build_docstring(function, options_class)
        function.__signature__ = build_signature(function, options_class)
        return function

    return decorate


def build_signature(
    function: Callable[..., Any], options_class: type[Options]
) -> inspect.Signature:
    """Return the signature of `function` with the fields of `options_class` for `**options`."""
    signature = inspect.signature(function)
    parameters = {
        name: parameter
        for name, parameter in signature.parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    for option in fields(options_class):
        parameters[option.name] = inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=option.default,
            annotation=option.type,
        )
    return signature.replace(parameters=list(parameters.values()))


def build_docstring(
    function: Callable[..., Any], options_class: type[Options], *, has_progress: bool = False
) -> str:
    """Return the docstring of `function` with an `Args:` section generated from `options_class`.

    Args:
        function: A function of tableaux and settings. An `Args:` section of its own is replaced.
        options_class: The dataclass whose fields are the keywords.
        has_progress: Whether there is a `progress` keyword that is not among those fields.
    """
    description, *sections = _SECTION_HEADING.split(inspect.getdoc(function) or "")
    names = ["tableaux", "settings", "progress"] if has_progress else ["tableaux", "settings"]
    entries = [f"{name}: {_COMMON_ARGUMENTS[name]}" for name in names]
    entries += map(_describe_option, fields(options_class))
    arguments = "\n    ".join(["Args:", *entries])
    sections = [section for section in sections if not section.startswith("Args:")]
    return "\n\n".join(part.strip() for part in [description, arguments, *sections])


def extract_description(function: Callable[..., Any]) -> str:
    """Return the docstring of `function` up to its first section heading, such as `Args:`."""
    return _SECTION_HEADING.split(inspect.getdoc(function) or "")[0].strip()


def _describe_option(option: Field[Any]) -> str:
    help_text = option.metadata.get("help") or _COMMON_ARGUMENTS.get(option.name, "")
    annotation = inspect.formatannotation(option.type).replace("collections.abc.", "")
    return f"{option.name} ({annotation}, default {option.default!r}): {help_text}"
