"""Handing the terminal over to the next agent."""

import os
import sys
from typing import NoReturn


def become(command: list[str]) -> NoReturn:
    sys.stdout.flush()
    sys.stderr.flush()
    os.execvp(command[0], command)
