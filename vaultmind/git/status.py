"""The state of a worktree, as a brief reports it."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from vaultmind.git.command import Git
from vaultmind.git.repository import unfinished_operation

_MAX_COMMITS = 200
_LOG = ("log", "--no-show-signature", "--no-color", "--format=%h %s")
_CHANGES = {"A": "new", "D": "deleted", "U": "conflict", "?": "untracked"}


class FileChange(NamedTuple):
    path: str  # an untracked folder ends in a slash
    kind: str  # modified, new, deleted, conflict or untracked
    is_staged: bool
    lines: tuple[int, int] | None  # added and removed; None for a binary or untracked file


class CodeState(NamedTuple):
    """A worktree's state. Each commit is given as a short id and a subject, newest first."""

    branch: str  # empty when HEAD is detached
    head: str  # empty before the first commit
    operation: str  # a merge, rebase or the like that is under way
    recent_commits: list[str]
    unpushed_commits: list[str] | None  # None where no remote has been fetched from
    stashes: list[str]
    changes: list[FileChange]


def read_state(worktree: Path, since: datetime | None, clean: Callable[[str], str]) -> CodeState:
    """Read a worktree's state. `recent_commits` are those made after `since`.

    Each name and subject is passed through `clean`. A git command that fails gives an empty field.
    """
    git = Git(worktree, {"core.hooksPath": os.devnull})
    commands = {
        "status": ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"),
        # Unlike `git diff`, this never rewrites the index.
        "lines": ("diff-index", "--numstat", "-z", "--no-renames", "--no-ext-diff", "--no-textconv", "HEAD", "--"),
        "branch": ("symbolic-ref", "--quiet", "--short", "HEAD"),
        "folder": ("rev-parse", "--absolute-git-dir"),
        "head": (*_LOG, "-1", "HEAD", "--"),
        "recent": (*_LOG, f"-{_MAX_COMMITS}", "--first-parent", f"--since={since:%Y-%m-%dT%H:%M:%S%z}", "HEAD", "--")
        if since
        else (*_LOG, "-0"),
        "remote": ("for-each-ref", "--count=1", "refs/remotes/"),
        "unpushed": (*_LOG, f"-{_MAX_COMMITS}", "HEAD", "--not", "--remotes", "--"),
        "stashes": ("stash", "list", "--no-show-signature", "--no-color", "--format=%gd %gs"),
    }
    running = {name: git.start(*arguments) for name, arguments in commands.items()}
    outputs = {name: finish(b"").stdout.decode(errors="replace") for name, finish in running.items()}
    folder = Path(outputs["folder"].removesuffix("\n"))

    def lines(name: str) -> list[str]:
        return [clean(line) for line in outputs[name].splitlines()]

    return CodeState(
        branch="".join(lines("branch")),
        head="".join(lines("head")),
        operation=unfinished_operation(folder) or ("bisect" if (folder / "BISECT_LOG").exists() else ""),
        recent_commits=lines("recent"),
        unpushed_commits=lines("unpushed") if outputs["remote"] else None,
        stashes=lines("stashes"),
        changes=[each._replace(path=clean(each.path)) for each in _changes(outputs["status"], outputs["lines"])],
    )


def _changes(status: str, numstat: str) -> list[FileChange]:
    counts = (entry.split("\t", 2) for entry in numstat.split("\0")[:-1])
    lines = {path: (int(added), int(removed)) for added, removed, path in counts if added != "-"}
    changes = []
    for entry in status.split("\0")[:-1]:
        code, path = entry[:2], entry[3:]
        letter = "U" if code in ("AA", "DD") else next((letter for letter in "UDA?" if letter in code), "")
        is_staged = code[0] not in " ?" and letter != "U"
        changes.append(FileChange(path, _CHANGES.get(letter, "modified"), is_staged, lines.get(path)))
    return changes
