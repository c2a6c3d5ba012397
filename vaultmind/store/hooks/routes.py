"""Which way git is made to run our hooks in the code's worktrees."""

import os
import re
from pathlib import Path
from typing import Literal

from vaultmind.store.repository import Repository

Route = Literal["named", "relay", "slots"]

_NAMED_HOOKS_SINCE = (2, 54)
_EVERYDAY_HOOKS = (
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg"),
    *("commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "post-rewrite"),
    *("pre-auto-gc", "sendemail-validate", "pre-receive", "update", "post-receive", "post-update"),
    *("p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)
# These fire all the time, or change what git does just by being there.
_COSTLY_HOOKS = ("reference-transaction", "post-index-change", "push-to-checkout", "proc-receive")


def route_for(repository: Repository) -> Route:
    if runs_named_hooks(repository):
        return "named"
    default = default_folder(repository)
    # A linked `.git/hooks` mostly leads to tracked files.
    is_untouchable = default.is_symlink() or (default.exists() and not os.access(default, os.W_OK))
    return "relay" if _their_setting(repository) or is_untouchable else "slots"


def runs_named_hooks(repository: Repository) -> bool:
    """Whether this git knows `hook.<name>.command`. An older one ignores it in silence."""
    return tuple(map(int, re.findall(r"\d+", repository.git.text("version"))[:2])) >= _NAMED_HOOKS_SINCE


def default_folder(repository: Repository) -> Path:
    return repository.common_dir / "hooks"


def relayed_hooks(repository: Repository) -> list[str]:
    theirs = repository.main_path / os.path.expanduser(_their_setting(repository) or default_folder(repository))
    return [*_EVERYDAY_HOOKS, *(hook for hook in _COSTLY_HOOKS if os.path.exists(theirs / hook))]


def _their_setting(repository: Repository) -> str:
    theirs = [path for path in repository.config.values("core.hooksPath") if "/vaultmind/hooks/" not in path]
    return theirs[-1] if theirs else ""
