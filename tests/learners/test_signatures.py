"""The public API as `help`, `inspect.signature`, `dir` and mypy see it."""

import inspect
import pickle
import pydoc
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import learners
from learners.comparison import CompareSettings
from learners.registry import GRAMMARS, LEARNERS
from support.factories import make_tableaux

TABLEAUX = make_tableaux("NoCoda Max", ("pat", [("pa", 3, 0, 1), ("pat", 1, 1, 0)]))

MYPY_SNIPPET = """\
import learners
import otio

tableaux = otio.read("data.txt")
learners.maxent(tableaux, sigma=10, progress=lambda task, completed, total: None)
learners.compare(tableaux, test=tableaux, folds=3).results
learners.rcd(tableaux).grammar
learners.maxent(tableaux, sigam=10)  # call-arg
learners.gla(tableaux, trials="many")  # arg-type
learners.compare(tableaux, fold=3)  # call-arg
learners.compare(tableaux, test="test.txt")  # arg-type
learners.compare(tableaux).reslts  # attr-defined
learners.maxent(tableaux).gramar  # attr-defined
"""


@pytest.mark.parametrize("name", [*LEARNERS, "compare"])
def test_signature_and_help_show_every_option(name):
    function = getattr(learners, name.replace("-", "_"))
    parameters = inspect.signature(function).parameters
    help_text = pydoc.render_doc(function, renderer=pydoc.plaintext)
    for option in fields(CompareSettings if name == "compare" else function.settings):
        parameter = parameters[option.name]
        assert (parameter.default, parameter.annotation) == (option.default, option.type)
        assert f"{option.name} (" in help_text
        assert option.metadata["help"] in help_text


@pytest.mark.parametrize("name", LEARNERS)
def test_learner_description_has_no_sections(name):
    learner = getattr(learners, name.replace("-", "_"))
    assert learner.__doc__.startswith(f"{learner.description}\n\nArgs:\n")
    assert "Example:" not in learner.description


@pytest.mark.parametrize("name", [*LEARNERS, "compare"])
def test_public_function_pickles_by_reference(name):
    function = getattr(learners, name.replace("-", "_"))
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("function", [learners.maxent, learners.compare])
def test_misspelt_keyword_raises(function):
    with pytest.raises(TypeError, match="sigam"):
        function(TABLEAUX, sigam=10)


def test_learner_positional_option_raises():
    with pytest.raises(TypeError, match="by keyword"):
        learners.maxent(TABLEAUX, None, None, 10)


def test_package_exports_registered_names():
    names = {name.replace("-", "_") for name in (*LEARNERS, *GRAMMARS)}
    assert names <= set(learners.__all__) <= set(dir(learners))


def test_mypy_rejects_misspelt_and_mistyped_options(tmp_path):
    snippet_path = tmp_path / "snippet.py"
    snippet_path.write_text(MYPY_SNIPPET)
    process = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", snippet_path],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        encoding="utf-8",
    )
    errors = re.findall(r"snippet\.py:(\d+): error: .*\[([\w-]+)\]$", process.stdout, re.MULTILINE)
    lines = enumerate(MYPY_SNIPPET.splitlines(), start=1)
    expected = [(str(number), line.partition("# ")[2]) for number, line in lines if "#" in line]
    assert errors == expected, process.stdout + process.stderr
