"""Reading the project's commits and reflog. Each git command handles many commits at once."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from vaultmind.git.command import Git
from vaultmind.git.files import text_if_present
from vaultmind.git.history import lines_of
from vaultmind.git.repository import Repository
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import printable

_TRUNKS = ("main", "master", "trunk", "develop")
_FIELDS = "%H%x00%P%x00%an%x00%ae%x00%at%x00%ce%x00%ct%x00%s"
# With no context lines, a patch keeps its id when the lines around it change.
_PATCH = ("diff-tree", "--stdin", "--root", "-p", "-U0", "--full-index", "--no-renames", "--no-ext-diff")
_PATCHES_PER_CALL = 100

_FIRST_REFLOG_PAGE = 32
_REFLOG_ENTRY = lazy_regex(r"^(\w+) HEAD@\{(\d+)\} ([^:\n]*)", re.MULTILINE)
_REWRITTEN_PAIR = lazy_regex(r"^([0-9a-f]{40,64}) ([0-9a-f]{40,64})\b", re.MULTILINE)


@dataclass(frozen=True)
class CodeCommit:
    id: str
    subject: str
    author: str
    time: datetime


@dataclass(frozen=True)
class Header:
    id: str
    parents: tuple[str, ...]
    author: str
    author_email: str
    authored: int
    committer_email: str
    committed: int
    subject: str

    def summary(self) -> CodeCommit:
        return CodeCommit(self.id, self.subject, self.author, datetime.fromtimestamp(self.authored, UTC))


class History:
    """The project's commits, without the vault branches that a sync with its remote may have brought."""

    def __init__(self, repository: Repository, vault_prefixes: Collection[str]) -> None:
        self._vault_prefixes = vault_prefixes
        # A partial clone would otherwise fetch from its remote, unasked.
        self._git: Git = repository.code_git.with_variables(GIT_NO_LAZY_FETCH="1")

    def branches(self) -> dict[str, str]:
        """Return the code's local and remote-tracking branches, by full ref name, without the vault branches."""
        of_vault = re.compile(
            rf"refs/(?:heads|remotes/[^/]+)/(?:{'|'.join(map(re.escape, self._vault_prefixes))}).*-[0-9a-f]{{6}}"
        )
        listed = self._git.text("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
        pairs = (line.rpartition(" ") for line in listed.split("\n") if line)
        return {ref: commit for ref, _, commit in pairs if not of_vault.fullmatch(ref)}

    def headers(self, commits: Iterable[str]) -> list[Header]:
        """Return the headers of these commits, leaving out those that this clone lacks."""
        return self._list(list(commits), "--no-walk=unsorted")

    def walk(self, tips: Iterable[str], *, seen: Iterable[str] = (), since: int = 0, limit: int) -> list[Header]:
        """Return the commits that `tips` reach and `seen` do not, newest first."""
        return self._list([*tips, *(f"^{commit}" for commit in seen)], f"--max-age={since}", f"--max-count={limit}")

    def patch_ids(self, commits: Collection[str]) -> dict[str, str]:
        """Return each commit's patch id. A merge or an empty commit has none."""
        return self._patch_ids(list(commits))

    def branch_patch_id(self, tip: str, trunks: Collection[str]) -> str:
        """Return the patch id that the branch would have, squashed into one commit."""
        base = self._git.attempt("merge-base", tip, *trunks).stdout.decode().strip()
        return self._patch_ids([f"{tip} {base}"]).get(tip, "") if base else ""

    def changed_files(self, changes: Collection[tuple[str, str]]) -> dict[str, set[str]]:
        """Return the files that each commit changed.

        `changes` pairs it with a base commit, or with "" for its parents.
        """
        files: dict[str, set[str]] = {commit: set() for commit, _ in changes}
        options = ("--stdin", "--root", "-r", "-c", "-z", "--name-only", "--no-renames")
        listed = self._git.attempt("diff-tree", *options, stdin=lines_of(" ".join(pair).strip() for pair in changes))
        current: set[str] = set()
        for field in os.fsdecode(listed.stdout).split("\0")[:-1]:
            if field in files:
                current = files[field]
            else:
                current.add(field)
        return files

    def _patch_ids(self, requests: list[str]) -> dict[str, str]:
        found = {}
        for start in range(0, len(requests), _PATCHES_PER_CALL):
            patches = self._git.attempt(*_PATCH, stdin=lines_of(requests[start : start + _PATCHES_PER_CALL]))
            lines = self._git.text("patch-id", "--stable", stdin=patches.stdout).splitlines()
            # Where a blob was missing, the last patch is cut short.
            for line in lines[:-1] if patches.returncode else lines:
                patch_id, commit = line.split()
                found[commit] = patch_id
        return found

    def _list(self, revisions: list[str], *options: str) -> list[Header]:
        if all(revision.startswith("^") for revision in revisions):
            return []
        command = ("rev-list", "--ignore-missing", *options, f"--format={_FIELDS}", "--stdin")
        rows = (
            line.decode(errors="replace") for line in self._git.run(*command, stdin=lines_of(revisions)).split(b"\n")
        )
        return [_header(*row.split("\0", 7)) for row in rows if "\0" in row]


def trunks_among(branches: dict[str, str]) -> set[str]:
    """Return the tips of the main branches, which others are merged into."""
    trunk = re.compile(rf"refs/(?:heads|remotes/[^/]+)/(?:HEAD|{'|'.join(_TRUNKS)})")
    return {commit for ref, commit in branches.items() if trunk.fullmatch(ref)}


def _header(*fields: str) -> Header:
    commit, parents, name, email, authored, committer, committed, subject = map(printable, fields)
    return Header(
        commit, tuple(parents.split()), name, email, int(authored or 0), committer, int(committed or 0), subject
    )


class NewCommit(NamedTuple):
    commit: str
    time: int
    amended: str = ""  # the commit that it replaced


class Reflog(NamedTuple):
    head: str
    made: list[NewCommit]  # oldest first; neither pulled nor replayed commits
    start: float  # it knows nothing from before this time


def read_reflog(worktree: Path, since: float) -> Reflog:
    """Read a worktree's reflog, back to the time `since` at least."""
    git, count = Git(worktree), _FIRST_REFLOG_PAGE
    while True:
        options = ("-g", f"--max-count={count}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
        log = git.attempt("log", *options, "HEAD", "--").stdout.decode(errors="replace")
        entries = _REFLOG_ENTRY.findall(log)[::-1]
        if len(entries) < count or int(entries[0][1]) < since:
            break
        count *= 8
    if not entries:
        return Reflog(git.resolve("HEAD"), [], float("inf"))
    before = ["", *(commit for commit, _, _ in entries)]
    made = [
        NewCommit(commit, int(time), previous if action.endswith("(amend)") else "")
        for previous, (commit, time, action) in zip(before, entries, strict=False)
        if action.startswith("commit") or action.endswith("(continue)")
    ]
    return Reflog(entries[-1][0], made, int(entries[0][1]))


@contextmanager
def rewritten_commits(file: Path) -> Iterator[list[tuple[str, str]]]:
    """Yield the old and new commit ids that the post-rewrite hook logged. They are kept if the block fails."""
    taken = file.with_suffix(".taken")
    if not taken.exists():
        with suppress(FileNotFoundError):
            file.replace(taken)
    yield _REWRITTEN_PAIR.findall(text_if_present(taken) + text_if_present(file))
    taken.unlink(missing_ok=True)
