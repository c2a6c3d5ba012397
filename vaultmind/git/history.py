"""Reading a stretch of history in bulk: each commit, and what it changed against its first parent."""

import os
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from vaultmind.git.command import Git
from vaultmind.git.objects import Difference, parse_difference, read_objects


class Revision(NamedTuple):
    id: str
    parents: tuple[str, ...]
    people: bytes  # the author and committer lines, as stored
    message: bytes
    changes: list[Difference]


def lines_of(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\n" for name in names)


def revision_range(tips: Sequence[str], without: Sequence[str] = ()) -> bytes:
    """Return the standard input that selects the commits in `tips` and not in `without`."""
    return lines_of([*tips, *(f"^{name}" for name in without)])


def revisions(git: Git, tips: Sequence[str], without: Sequence[str] = ()) -> list[Revision]:
    """Return the commits that `tips` hold and `without` do not, parents first."""
    listing = git.text(
        "rev-list", "--topo-order", "--reverse", "--parents", "--stdin", stdin=revision_range(tips, without)
    )
    graph = {commit: tuple(parents) for commit, *parents in map(str.split, listing.splitlines())}
    changes: dict[str, list[Difference]] = {commit: [] for commit in graph}
    pairs = lines_of(" ".join([commit, *parents[:1]]) for commit, parents in graph.items())
    options = ("--stdin", "-r", "-z", "--root", "--no-renames", "--ignore-submodules=none")
    fields = iter(git.fields("diff-tree", *options, stdin=pairs) if graph else ())
    current: list[Difference] = []
    for field in fields:
        if field.startswith(":"):
            current.append(parse_difference(field, next(fields)))
        else:
            current = changes[field]
    found = []
    for (commit, parents), content in zip(graph.items(), read_objects(git, list(graph)), strict=True):
        headers, _, message = (content or b"").partition(b"\n\n")
        people = b"".join(line + b"\n" for line in headers.split(b"\n") if line.startswith((b"author ", b"committer ")))
        found.append(Revision(commit, parents, people, message, changes[commit]))
    return found


def versions(history: Iterable[Revision]) -> list[tuple[str, str]]:
    """Return each path and blob id that these commits added or changed, oldest first."""
    changes = (change for revision in history for change in revision.changes)
    return list(dict.fromkeys((change.path, change.new) for change in changes if change.is_file))


def deleted_paths(git: Git, folder: str, tip: str, since: str = "") -> list[str]:
    """Return the files in a folder that were deleted by a commit which `tip` holds and `since` does not."""
    commits = git.run("rev-list", "--no-merges", "--stdin", stdin=revision_range([tip], [since] if since else []))
    options = ("--stdin", "-r", "-z", "--no-renames", "--no-commit-id", "--name-only", "--diff-filter=D")
    return git.fields("diff-tree", *options, "--", folder, stdin=commits) if commits else []


def describe_objects(git: Git, names: Sequence[str]) -> list[tuple[str, str, int]]:
    """Return each object's id, type and size. A missing object gets empty values."""
    rows = git.text("cat-file", "--batch-check", stdin=lines_of(names)).splitlines() if names else []
    parts = (row.split(" ") for row in rows)
    return [(part[0], part[1], int(part[2])) if part[-1].isdecimal() else ("", "", 0) for part in parts]


def files_at(git: Git, commit: str, folder: str = ".") -> dict[str, str]:
    """Return the blob id of each file in the commit, by path."""
    entries = (entry.split("\t", 1) for entry in git.fields("ls-tree", "-r", "-z", "--full-tree", commit, "--", folder))
    return {path: summary.split()[2] for summary, path in entries}


def is_ancestor(git: Git, commit: str, of: str) -> bool:
    return git.succeeds("merge-base", "--is-ancestor", "--end-of-options", commit, of)


def merge_bases(git: Git, one: str, other: str) -> list[str]:
    return sorted(git.attempt("merge-base", "--all", one, other).stdout.decode().split())


def last_author(git: Git, commit: str, path: str) -> str:
    literal = git.with_variables(GIT_LITERAL_PATHSPECS="1")
    return literal.text("rev-list", "-1", "--format=%an", commit, "--", path).partition("\n")[2]


def refs_under(git: Git, *patterns: str) -> dict[str, str]:
    """Return the object id of each matching ref, by name."""
    rows = git.text("for-each-ref", "--format=%(refname) %(objectname)", *patterns).splitlines()
    return dict(row.split(" ") for row in rows)


class FileVersion(NamedTuple):
    commit: str
    author: str
    time: datetime
    subject: str
    content: bytes  # empty where the commit deleted it


def versions_of(git: Git, tip: str, path: str, *, limit: int) -> list[FileVersion]:
    """Return the versions of one file, newest first."""
    # --remove-empty ends the walk where the file was made, instead of at the root.
    options = ("-z", "--remove-empty", "--no-show-signature", f"--max-count={limit}", "--format=%H%n%an%n%at%n%s")
    entries = [entry.split("\n", 3) for entry in git.fields("log", *options, tip, "--", f":(literal){path}")]
    contents = read_objects(git, [f"{commit}:{path}" for commit, *_ in entries])
    return [
        FileVersion(commit, author, datetime.fromtimestamp(int(time), UTC), subject, content or b"")
        for (commit, author, time, subject), content in zip(entries, contents, strict=True)
    ]
