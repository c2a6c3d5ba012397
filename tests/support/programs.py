import os
import shutil

import pytest


def need(program):
    """The program's path. Without it the test is skipped, except in CI, where a skip would hide a gap."""
    found = shutil.which(program)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return found
