"""The command-line option `--otsoft-files`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from learners.errors import SettingError
from learners.settings import Options, setting
from otsuite.otsoft_files.file_sets import FilePlan, plan_files


@dataclass(frozen=True, kw_only=True)
class OtsoftFiles(Options):
    otsoft_files: Path | None = setting(None, "Write OTSoft's output files into this directory.")

    def plan_files(self, kind: str, file: Path, settings: Mapping[str, object]) -> FilePlan:
        """Call `plan_files`. Without the option, return a plan that writes nothing."""
        if self.otsoft_files is None:
            return FilePlan(None, {})
        if settings.get("serial"):
            raise SettingError("OTSoft has no serial derivations: leave out --otsoft-files.")
        return plan_files(self.otsoft_files, kind, file, settings)
