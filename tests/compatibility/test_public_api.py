"""Every Python name and keyword that a released manual shows still resolves."""

import inspect
import pkgutil
import re
from contextlib import suppress
from functools import cache

import pytest

import learners
import otio
from support.paths import ROOT, SAMPLES

LINES = (ROOT / "tests" / "data" / "public_api.txt").read_text("utf-8").splitlines()
ENTRIES = [line for line in LINES if line and not line.startswith("#")]
KEYWORDS = [entry for entry in ENTRIES if entry.endswith("=)")]
ATTRIBUTES = [entry for entry in ENTRIES if "()." in entry and entry not in KEYWORDS]
NAMES = [entry for entry in ENTRIES if entry not in KEYWORDS and entry not in ATTRIBUTES]

# For each function, the samples and keywords that yield every kind of value it returns.
SAMPLE_CALLS = {
    "learners.maxent": [("t_deletion", {"against": ["Max-Past"]})],
    "learners.rcd": [("nasals", {}), ("gang_effect", {}), ("bounded", {})],
    "learners.hg": [("nasals", {}), ("bounded", {})],
    "learners.restrictive": [("nasals", {})],
    "learners.gla": [("t_deletion", {"seed": 1, "trials": 100})],
    "learners.edl": [
        ("t_deletion", {"seed": 1, "iterations": 1}),
        ("hebrew_reconstructed", {"seed": 1, "index": True, "iterations": 16}),
    ],
    "learners.typology": [("nasals", {})],
    "learners.compare": [("deletion", {"learners": ["rcd"]})],
    "learners.survey": [("nasals", {"seed": 1, "runs": 1, "learners": ["cd"]})],
}


def load_sample(name):
    if name == "bounded":
        return otio.build(["a"], lambda _: ["a", "ab"], {"*b": "b"}, winners={"a": "ab"})
    return otio.read(SAMPLES / f"{name}.txt")


@cache
def build_return_values(function_name):
    match function_name:
        case "otio.read":
            return [load_sample("nasals")]
        case "otio.InputError":
            return [otio.InputError("message")]
        case "learners.repeat":
            return [learners.repeat("gla", load_sample("t_deletion"), 2, seed=1, trials=100)]
    function = pkgutil.resolve_name(function_name)
    calls = SAMPLE_CALLS[function_name]
    return [function(load_sample(sample), **keywords) for sample, keywords in calls]


def has_attribute_path(value, path):
    """Follow a path such as `arguments[0].winners` or `to_frame().columns`."""
    with suppress(AttributeError, IndexError, TypeError):
        for name, suffix in re.findall(r"(\w+)(\(\)|\[0\])?", path):
            value = getattr(value, name)
            if suffix:
                value = value() if suffix == "()" else value[0]
        return True
    return False


@pytest.mark.parametrize("name", NAMES)
def test_name_resolves(name):
    assert pkgutil.resolve_name(name) is not None


@pytest.mark.parametrize("entry", ATTRIBUTES)
def test_return_value_has_attribute(entry):
    function_name, _, path = entry.partition("().")
    assert any(has_attribute_path(value, path) for value in build_return_values(function_name))


@pytest.mark.parametrize("entry", KEYWORDS)
def test_function_accepts_keyword(entry):
    function_name, _, keyword = entry.removesuffix("=)").partition("(")
    function = pkgutil.resolve_name(function_name)
    if keyword in inspect.signature(function).parameters:
        return
    # Settings are built first, so an unknown keyword is rejected before the missing tableaux are.
    with pytest.raises((TypeError, ValueError)) as error:
        function(None, **{keyword: None})
    assert "unexpected keyword" not in str(error.value)
