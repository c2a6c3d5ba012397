"""Builds the web page into the wheel. Without it everything else works, so no failure here stops an install."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE = "vaultmind/web/page"
BUNDLE = "vaultmind/web/static"
# The pre-commit framework installs the package for its secret scanner alone.
SKIPPED_BY = ("VAULTMIND_SKIP_PAGE", "PRE_COMMIT")
RETRIES = ("--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=2000")  # npm's own wait a minute when offline
STEPS = (
    ("ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", *RETRIES),
    ("run", "build", "--", "--outDir", "../bundle"),
)
SECONDS_PER_STEP = 300


class PageHook(BuildHookInterface):
    _scratch = ""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or any(os.environ.get(name, "0") not in ("", "0") for name in SKIPPED_BY):
            return
        npm = shutil.which("npm")
        if not npm:
            self.app.display_warning("npm was not found, so `git vault ui` will have no page.")
            return
        # Built in a copy, since the source may be read-only, or someone's checkout.
        self._scratch = tempfile.mkdtemp(prefix="vaultmind-page-")
        copy = Path(self._scratch, "page")
        try:
            shutil.copytree(Path(self.root, SOURCE), copy, ignore=shutil.ignore_patterns("node_modules"))
            for step in STEPS:
                subprocess.run([npm, *step], cwd=copy, check=True, stdin=subprocess.DEVNULL, timeout=SECONDS_PER_STEP)
        except (OSError, subprocess.SubprocessError) as error:
            self.app.display_warning(f"The page was not built ({error}), so `git vault ui` will have none.")
            return
        build_data["force_include"][str(Path(self._scratch, "bundle"))] = BUNDLE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
