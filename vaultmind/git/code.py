"""Read-only questions about the project's code. Nothing here writes to its index, refs or objects."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultmind.errors import NotFoundError, UsageError
from vaultmind.git.command import Git
from vaultmind.git.files import read_if_present
from vaultmind.git.objects import empty_tree, read_objects
from vaultmind.git.repository import Worktree
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import plural, printable

_PLAIN_DIFF = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=all")

_MAX_COMMITS = 300
_MAX_MESSAGE_LENGTH = 4000

_IGNORED_REVISIONS = ".git-blame-ignore-revs"
_HUNK = lazy_regex(rb"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(?:.*\n)*?filename (.*)$", re.MULTILINE)


class CodeWorktree:
    """One checkout of the project. Its HEAD, branch and reflog are read once and cached."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._git = Git(path, {"core.hooksPath": os.devnull})
        self._merged: dict[tuple[str, str], bool] = {}

    @cached_property
    def head(self) -> str:
        """The commit that is checked out; empty before the first commit."""
        return self._git.resolve("HEAD")

    @cached_property
    def branch(self) -> str:
        return os.fsdecode(self._git.attempt("symbolic-ref", "--quiet", "--short", "HEAD").stdout).strip()

    def commit_at(self, moment: datetime) -> str:
        """Return the commit that was checked out at that time, as far as the reflog knows."""
        place = bisect_right(self._checkouts, moment.timestamp(), key=lambda checkout: checkout[0])
        return self._checkouts[place - 1][1] if place else ""

    def is_merged(self, branch: str, into: str) -> bool:
        """Whether `into` holds all of `branch`. A branch that no longer exists counts as merged."""
        if (branch, into) not in self._merged:
            answer = self._git.attempt("merge-base", "--is-ancestor", f"refs/heads/{branch}", f"refs/heads/{into}")
            self._merged[branch, into] = answer.returncode != 1
        return self._merged[branch, into]

    def files(self) -> list[str]:
        """Tracked files, and untracked ones that are not ignored."""
        return sorted(set(self._git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")))

    def contains_any(self, texts: Sequence[str]) -> bool:
        """Whether a file that is not ignored holds one of these texts."""
        return self._git.succeeds("grep", "--quiet", "--untracked", "--fixed-strings", *(f"-e{text}" for text in texts))

    def has_changed(self, path_endings: Sequence[str], *, since: datetime, text: str = "") -> bool:
        """Whether a commit since then changed such a file; with `text`, whether one added or removed that text."""
        options = ["-1", "--format=%H", "--no-show-signature", f"--max-age={max(int(since.timestamp()), 0)}"]
        options += ["--no-textconv", f"-S{text}"] if text else []
        pathspecs = (":(glob)**/" + re.sub(r"[*?\[\\]", r"\\\g<0>", ending) for ending in path_endings)
        return bool(self._git.attempt("log", *options, "HEAD", "--", *pathspecs).stdout)

    def staged_files(self) -> Iterator[tuple[str, bytes]]:
        """Yield the path and staged content of each file that the next commit would add or change."""
        # `git commit -a` stages into a temporary index, which only this variable names.
        index = os.environ.get("GIT_INDEX_FILE")
        git = self._git.with_variables(GIT_INDEX_FILE=os.path.abspath(index)) if index else self._git
        fields = git.fields("diff-index", "--cached", "-z", *_PLAIN_DIFF, self.head or empty_tree(git), "--")
        staged = [
            (path, summary.split()[3])
            for summary, path in zip(fields[::2], fields[1::2], strict=True)
            if summary.split()[1].startswith("100")
        ]
        for (path, _), content in zip(staged, read_objects(git, [oid for _, oid in staged]), strict=True):
            yield path, content or b""

    @cached_property
    def _checkouts(self) -> list[tuple[int, str]]:
        log = self._git.attempt("log", "-g", "--no-show-signature", "--date=unix", "--format=%H %gd", "HEAD", "--")
        entries = (line.split(" HEAD@{") for line in reversed(log.stdout.decode().splitlines()))
        return sorted(((int(when.rstrip("}")), commit) for commit, when in entries), key=lambda entry: entry[0])


class LogEntry(NamedTuple):
    id: str
    authored: datetime
    message: str


def commits_since(git: Git, moment: datetime) -> list[LogEntry]:
    """Return the commits of HEAD that were made since `moment`, newest first."""
    bounds = (f"--max-age={max(int(moment.timestamp()), 0)}", f"--max-count={_MAX_COMMITS}")
    log = git.attempt("rev-list", *bounds, "--encoding=UTF-8", "--format=%x00%H %at %B%x00", "HEAD", "--")
    entries = (entry.split(" ", 2) for entry in log.stdout.decode(errors="replace").split("\0")[1::2])
    return [
        LogEntry(commit, datetime.fromtimestamp(int(time or 0), UTC), printable(message)[:_MAX_MESSAGE_LENGTH])
        for commit, time, message in entries
    ]


class Hunk(NamedTuple):
    commit: str  # empty for lines that are not committed
    path: str  # the file's name in that commit
    first: int
    last: int


def blame(worktree: Worktree, path: str, lines: tuple[int, int] | None = None) -> list[Hunk]:
    """Return the commit behind each run of lines in the file on disk, in line order.

    White space changes are ignored.
    """
    content = read_if_present(worktree.path / path)
    if content is None:
        raise NotFoundError(f"{path} is not a file of this checkout; name a file, PATH:LINE or a commit.")
    length = content.count(b"\n") + (bool(content) and not content.endswith(b"\n"))
    first, last = lines or (1, length)
    if lines and not 1 <= first <= min(last, length):
        raise UsageError(f"{path} has {plural(length, 'line')}; name lines that it has.")
    last = min(last, length)
    git = Git(worktree.path, {"core.quotePath": "false"}, {"GIT_LITERAL_PATHSPECS": "1"})
    if not length:
        return []
    if not git.resolve("HEAD") or not git.run("ls-files", "--", path):
        return [Hunk("", path, first, last)]
    options = ["--incremental", "-w", f"-L{first},{last}"]
    if (worktree.path / _IGNORED_REVISIONS).is_file():
        options += ["--ignore-revs-file", _IGNORED_REVISIONS]
    hunks = [
        Hunk(commit.decode() if commit.strip(b"0") else "", _unquoted(name), int(start), int(start) + int(count) - 1)
        for commit, start, count, name in _HUNK.findall(git.run("blame", *options, "--", path))
    ]
    return sorted(hunks, key=lambda hunk: hunk.first)


def _unquoted(name: bytes) -> str:
    return os.fsdecode(name[1:-1].decode("unicode_escape").encode("latin-1") if name.startswith(b'"') else name)
