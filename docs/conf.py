"""Sphinx configuration. Build the site with `sphinx-build -W docs site`."""

import io
from contextlib import redirect_stdout

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from learners.registry import LEARNERS
from otio import __version__
from otsuite.app import COMMANDS, dispatch_command

project = "otsuite"
author = "The otsuite contributors"
copyright = f"2027, {author}"
release = __version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
smartquotes = False  # smart quotes would also turn the hyphens of --option into a dash
myst_heading_anchors = 3

default_role = "literal"  # docstrings write code in single backticks
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
napoleon_use_ivar = True
maximum_signature_line_length = 100
python_use_unqualified_type_names = True


class CommandHelp(SphinxDirective):
    """Insert one section with the output of `--help` for each command and learner."""

    def run(self):
        commands = [[name] for name in COMMANDS if name != "learn"]
        commands += [["learn", name] for name in LEARNERS]
        return [build_help_section(command) for command in commands]


def build_help_section(command):
    with redirect_stdout(io.StringIO()) as help_text:
        exit_status = dispatch_command([*command, "--help"])
    if exit_status != 0:
        raise RuntimeError(f"{command} --help exited with status {exit_status}")
    title = " ".join(["otsuite", *command])
    return nodes.section(
        "",
        nodes.title(text=title),
        nodes.literal_block(text=help_text.getvalue(), language="text"),
        ids=[nodes.make_id(title)],
    )


def escape_backslashes(app, kind, name, value, options, lines):
    """Keep the backslashes in docstring prose, which reStructuredText would drop as escapes."""
    in_doctest = False
    for index, line in enumerate(lines):
        in_doctest = line.lstrip().startswith(">>>") or (in_doctest and bool(line.strip()))
        if not in_doctest:
            lines[index] = line.replace("\\", "\\\\")


def setup(app):
    app.connect("autodoc-process-docstring", escape_backslashes, priority=400)  # before Napoleon
    app.add_directive("command-help", CommandHelp)
