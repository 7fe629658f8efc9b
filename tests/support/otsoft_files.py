"""Running commands with `--otsoft-files`, and parsing the files that they write."""

import json
import re

from support.cli_runner import run_in_process
from support.paths import SAMPLES

NASALS = SAMPLES / "nasals.txt"
DELETION = SAMPLES / "deletion.txt"
GANG_EFFECT = SAMPLES / "gang_effect.txt"
SHORT_RUN = "--trials", 2000, "--seed", 1


class OtsoftOutput:
    """An output directory, and the standard error of the last command that wrote to it."""

    def __init__(self, directory):
        self.directory = directory
        self.stderr = ""

    def run_command(self, *arguments, status=0):
        """Run a command, assert its exit `status`, and return its JSON output if it succeeded."""
        options = "--json", "--otsoft-files", self.directory
        process = run_in_process(*arguments, *options, status=status)
        self.stderr = process.stderr
        return None if status else json.loads(process.stdout)

    def list_file_names(self):
        return sorted(path.name for path in self.directory.iterdir())

    def read_lines(self, suffix, encoding="utf-8"):
        """Read the only file whose name ends with `suffix`, and assert CRLF line endings."""
        (path,) = self.directory.glob(f"*{suffix}")
        data = path.read_bytes()
        assert data.count(b"\n") == data.count(b"\r\n")
        return data.decode(encoding).splitlines()

    def read_rows(self, suffix, encoding="utf-8"):
        return [line.split("\t") for line in self.read_lines(suffix, encoding)]

    def read_report(self, stem="", encoding="cp1252"):
        return parse_report(self.read_lines(f"{stem}DraftOutput.txt", encoding))


def parse_report(lines):
    """Map "title" to the first line, and each numbered heading to its non-blank lines."""
    sections, heading = {"title": lines[0]}, None
    for line in filter(str.strip, lines):
        if re.match(rf"{len(sections)}\. \S", line):
            heading = line
            sections[heading] = []
        elif heading:
            sections[heading].append(line)
    return sections
