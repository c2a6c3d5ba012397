"""Wakes the watcher of the repository that holds the working directory."""

import os

from vaultmind.upkeep.spool.waking import wake

wake(os.getcwd())
