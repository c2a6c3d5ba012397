"""What `resume` asks of git: how two commits differ, and applying a patch to the files, never to the index."""

import os
from collections.abc import Collection

from vaultmind.model.text import printable
from vaultmind.store.git import Git, GitError
from vaultmind.store.history import lines_of

_AS_IT_IS = ("--whitespace=nowarn", "--no-ignore-whitespace")


def subjects(git: Git, tip: str, *, without: str) -> list[str]:
    rows = git.text("rev-list", "--format=%h %s", tip, f"^{without}", "--").split("\n")
    return [printable(row) for row in rows[1::2]]


def files_naming(git: Git, commit: str, names: Collection[str]) -> list[str]:
    if not names:
        return []
    found = git.attempt("grep", "-lzF", "--no-color", "-f", "-", commit, "--", "*.md", stdin=lines_of(names)).stdout
    return [entry.partition(":")[2] for entry in os.fsdecode(found).split("\0")[:-1]]


def files_in(git: Git, patch: bytes) -> list[str]:
    """Read in both directions, so that a rename shows both of its names."""
    rows = [row for way in ([], ["-R"]) for row in git.fields("apply", *way, "--numstat", "-z", stdin=patch)]
    return sorted({row.split("\t", 2)[-1] for row in rows})


def is_applied(git: Git, patch: bytes) -> bool:
    def fits(*way: str) -> bool:
        return git.attempt("apply", *_AS_IT_IS, "--check", *way, stdin=patch).returncode == 0

    return fits("-R") and not fits()


def apply(git: Git, patch: bytes) -> str:
    """Why it failed, or "". Git refuses paths outside the checkout, in .git, or beyond a symlink."""
    done = git.attempt("apply", *_AS_IT_IS, stdin=patch)
    lines = GitError("apply", done.stderr).stderr.splitlines() or ["no reason given"]
    return lines[-1].removeprefix("error: ") if done.returncode else ""
