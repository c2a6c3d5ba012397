import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support.programs import need

ROOT = Path(__file__).parents[2]


def built(source, target, into, **variables):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", into]
    done = subprocess.run(command, cwd=source, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [artifact] = into.iterdir()
    return artifact, done.stderr


def web_files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = [name.removeprefix("vaultmind/web/") for name in archive.namelist() if "vaultmind/web/" in name]
    assert "server.py" in names
    return [name for name in names if not name.endswith(".py")]


@pytest.fixture
def programs(home):
    folder = home / "programs"
    folder.mkdir()
    return folder


def failing_npm(programs):
    (programs / "npm").write_text(f"#!/bin/sh\n: > '{programs}/called'\nexit 1\n")
    (programs / "npm").chmod(0o755)


def test_without_npm_the_wheel_is_built_without_the_page(home, programs):
    wheel, warnings = built(ROOT, "wheel", home / "dist", PATH=str(programs), VAULTMIND_SKIP_PAGE="")
    assert (web_files(wheel), "npm was not found" in warnings) == ([], True)


def test_a_failing_build_of_the_page_does_not_fail_the_wheel(home, programs):
    failing_npm(programs)
    wheel, warnings = built(ROOT, "wheel", home / "dist", PATH=str(programs), VAULTMIND_SKIP_PAGE="")
    assert (web_files(wheel), "The page was not built" in warnings) == ([], True)


@pytest.mark.parametrize(
    ("target", "variables"),
    [("wheel", {"VAULTMIND_SKIP_PAGE": "1"}), ("wheel", {"PRE_COMMIT": "1"}), ("wheel:editable", {})],
)
def test_installs_that_need_no_page_never_call_npm(home, programs, target, variables):
    failing_npm(programs)
    built(ROOT, target, home / "dist", **{"PATH": str(programs), "VAULTMIND_SKIP_PAGE": ""} | variables)
    assert not (programs / "called").exists()


def test_the_lock_file_names_no_download_address():
    assert '"resolved"' not in (ROOT / "vaultmind/web/page/package-lock.json").read_text()


@pytest.mark.browser
def test_a_wheel_built_from_the_sdist_carries_the_bundle_and_none_of_its_source(home):
    need("npm")
    sdist, _ = built(ROOT, "sdist", home / "sdist")
    with tarfile.open(sdist) as archive:
        assert not [name for name in archive.getnames() if "node_modules" in name or "/web/static/" in name]
    subprocess.run(["tar", "-xf", sdist, "-C", home], check=True)
    wheel, warnings = built(home / sdist.name.removesuffix(".tar.gz"), "wheel", home / "dist", VAULTMIND_SKIP_PAGE="")
    assert "not built" not in warnings
    assert sorted(re.sub(r"index-[\w-]+", "index", name) for name in web_files(wheel)) == [
        "static/assets/icon.svg",
        "static/assets/index.css",
        "static/assets/index.js",
        "static/index.html",
        "static/third-party-licenses.txt",
    ]
