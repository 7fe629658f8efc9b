"""The build hook that adds third-party assets and the samples to the package."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from hatch_npm_vendor import vendor_package
from hatch_npm_vendor.plugin import DEFAULT_REGISTRY
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

WORKBENCH = "otsuite/workbench"
# Three files of a 30 MB package. hatch-npm-vendor's own hook would ship all of it.
GRID_FILES = ("LICENSE", "dist/js/tabulator_esm.min.js", "dist/css/tabulator.min.css")

FEATURE_DIRECTORY = "otio/definitions/vendor"
# PanPhon is no dependency, because one of its own has no wheel and would need a C++ compiler.
PANPHON_VERSION = "0.22.2"
PANPHON_SHA256 = "a4c65113430d0699054cb00df978c02712d3c80913a1ef67697f888d96f3a00a"
PANPHON_FILES = ("panphon/data/ipa_all.csv", f"panphon-{PANPHON_VERSION}.dist-info/LICENSE.txt")


def download_feature_table(directory):
    """Extract PanPhon's feature table and licence, unless `directory` holds that version."""
    stamp_path = directory / "sha256.txt"
    if stamp_path.exists() and stamp_path.read_text() == PANPHON_SHA256:
        return
    with TemporaryDirectory() as temporary_directory:
        requirements = Path(temporary_directory, "requirements.txt")
        requirements.write_text(f"panphon=={PANPHON_VERSION} --hash=sha256:{PANPHON_SHA256}")
        options = ["--no-deps", "--only-binary=:all:", "-r", requirements]
        command = [sys.executable, "-m", "pip", "download", *options, "-d", temporary_directory]
        subprocess.run(command, check=True)
        [wheel_path] = Path(temporary_directory).glob("*.whl")
        directory.mkdir(exist_ok=True)
        with ZipFile(wheel_path) as wheel:
            for name in PANPHON_FILES:
                (directory / Path(name).name).write_bytes(wheel.read(name))
    stamp_path.write_text(PANPHON_SHA256)


class AssetsHook(BuildHookInterface):
    def initialize(self, version, build_data):
        vendor_directory = Path(self.root, WORKBENCH, "static", "vendor")
        self._download_grid(vendor_directory)
        download_feature_table(Path(self.root, FEATURE_DIRECTORY))
        if version != "editable":  # an editable install uses the files in the checkout
            build_data["artifacts"] += [f"/{WORKBENCH}/static/vendor/", f"/{FEATURE_DIRECTORY}/"]
            build_data["force_include"]["sample_tableaux"] = f"{WORKBENCH}/samples"

    def _download_grid(self, directory):
        """Fetch the pinned package, unless `directory` already holds that version."""
        package, version, integrity = map(self.config.get, ("package", "version", "integrity"))
        stamp_path = directory / "integrity.txt"
        if stamp_path.exists() and stamp_path.read_text() == integrity:
            return
        with TemporaryDirectory() as temporary_directory:
            source = Path(temporary_directory, package)
            vendor_package(source, package, version, integrity, registry=DEFAULT_REGISTRY)
            directory.mkdir(exist_ok=True)
            for name in GRID_FILES:
                shutil.copy(source / name, directory)
        stamp_path.write_text(integrity)
