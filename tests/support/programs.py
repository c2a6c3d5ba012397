import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

GIT_IS_RECENT = [int(part) for part in re.findall(r"\d+", subprocess.getoutput("git version"))[:2]] >= [2, 54]


def missing(what):
    """Skips the test, except in CI, where a skip would hide a gap."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def need(program):
    """The program's path."""
    return shutil.which(program) or missing(f"{program} is not installed")


def use_latest_git(monkeypatch):
    """`git-latest` on PATH is a link to a git of 2.54 or newer."""
    if not GIT_IS_RECENT:
        monkeypatch.setenv("PATH", f"{Path(need('git-latest')).resolve().parent}{os.pathsep}{os.environ['PATH']}")
