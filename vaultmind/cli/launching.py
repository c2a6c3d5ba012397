"""Handing the terminal over to another program."""

import os
import signal
import sys
from typing import NoReturn

from vaultmind.cli.chosen import tell_notices


def become(command: list[str], environment: dict[str, str] | None = None) -> NoReturn:
    tell_notices()
    sys.stdout.flush()
    sys.stderr.flush()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execvpe(command[0], command, os.environ if environment is None else environment)
