"""The examples in the README and the manual run and print what is shown, and links resolve."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from otio import __version__
from support.cli_runner import run_in_process
from support.paths import ROOT, SAMPLES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CODE_BLOCK = re.compile(r"^```(sh|python|output)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LOCAL_LINK = re.compile(r'(?:\]\(|src=")([\w./-]+\.\w+)[#)"]')


def iter_examples(page):
    """Yield each Python or output block, and each line of a shell block that runs otsuite."""
    for language, code in CODE_BLOCK.findall(page.read_text("utf-8")):
        if language == "sh":
            lines = code.replace("\\\n", " ").splitlines()
            yield from ((language, line) for line in lines if line.startswith("otsuite "))
        else:
            yield language, code


def run_shell_example(command):
    """Run `command`, assert that it succeeds, and return its standard output."""
    arguments = shlex.split(command, comments=True)
    if not {"|", ">", "<"} & set(arguments):
        return run_in_process(*arguments[1:]).stdout
    pipeline = re.sub(r"\botsuite ", lambda _: f'"{sys.executable}" -m otsuite ', command)
    return subprocess.check_output(pipeline, shell=True, encoding="utf-8")


def match_output(shown, printed):
    """Compare as doctest does: `...` matches any text, and runs of whitespace are equal."""
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, flags)


@pytest.mark.parametrize("page", [p for p in PAGES if any(iter_examples(p))], ids=lambda p: p.name)
def test_examples_run_and_print_shown_output(page, tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / SAMPLES.name)
    monkeypatch.chdir(tmp_path)
    namespace, printed = {}, ""
    for language, code in iter_examples(page):
        match language:
            case "python":
                exec(compile(code, page.name, "exec"), namespace)
            case "sh":
                printed = run_shell_example(code)
            case "output":
                assert match_output(code, printed), f"Shown:\n{code}\nPrinted:\n{printed}"


@pytest.mark.parametrize(
    ("shown", "expected"),
    [("...\nMax 2.5\n...\n", True), ("...\nMax 2.6\n...\n", False), ("Max 2.5\n...\n", False)],
)
def test_match_output_with_omitted_lines(shown, expected):
    assert match_output(shown, "Weights\nMax    2.5\nDep    1.0\n") == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    links = LOCAL_LINK.findall(page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / Path(link)).exists()] == []


def test_version_matches_citation_and_changelog():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
