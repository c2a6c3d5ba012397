"""Run by a client as `python -I -S hook.py CLIENT`. Compiled at every run, so the work is in cached modules."""

import os
import sys

try:
    _here = os.path.dirname(__file__)
    sys.path += (_here, os.path.dirname(_here) + "/library")
    from vaultmind_hook.run import run

    run(sys.argv[1])
finally:
    os._exit(0)  # any other code disturbs the client, and 2 even prompts its model
