"""Writing commits. A ref moves only after a whole chain is written, so the chain is stored completely or not at all."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vaultmind.git.command import Git, GitError
from vaultmind.git.history import Revision
from vaultmind.git.maintenance import drop_crash_reports, is_gc_running, packs_kept_by_imports
from vaultmind.git.repository import Identity, ObjectStore, Repository
from vaultmind.text.plain import ScannedBytes, Scrubbed

Changes = Mapping[str, Scrubbed | ScannedBytes | None]  # path to content; None removes the file

_BULK_COMMITS = 8  # from this many on, one pack through fast-import is faster than a synced file per object
_MAX_TRIES_DURING_GC = 4

# A path's new content: bytes, the id of a blob that exists, or None to remove the file.
Files = Mapping[str, bytes | str | None]

_SCRATCH_REF = b"refs/vaultmind/unwritten"


class Commit(NamedTuple):
    subject: str  # names nodes by hash only, so that forgetting one leaves none of its words
    changes: Changes

    @property
    def message(self) -> str:
        return f"{self.subject}\n\n[skip ci]\n"


class Chain(NamedTuple):
    """Commits to write one after another. The first starts from `base`'s tree and has `parents`."""

    commits: Sequence[Commit]
    base: str
    parents: Sequence[str]
    author: Identity
    time: int


def write_commits(
    repository: Repository,
    commits: Sequence[Commit],
    *,
    base: str,
    parents: Sequence[str] | None = None,
    store: ObjectStore | None = None,
) -> str:
    """Write the commits on top of `base`, or with other `parents`, and return the last one's id.

    They go into the vault's repository, unless `store` names another. A process does this once, and starting git takes
    less time than importing pygit2.
    """
    return write_with_git(store or repository.vault_store, _chain(repository, commits, base, parents))


def land_commits(
    repository: Repository,
    commits: Sequence[Commit],
    update_ref: Callable[[str], object],
    *,
    base: str,
    parents: Sequence[str] | None = None,
    store: ObjectStore | None = None,
) -> str:
    """Write the commits, then call `update_ref` with the last one's id. Safe while `git gc --prune=now` runs.

    That command deletes whatever it found unreachable, even if a ref names it by now. But it keeps a pack that is made
    after the ref, and writing a chain again gives the same ids.
    """
    chain = _chain(repository, commits, base, parents)
    store = store or repository.vault_store
    before = _modified(store.git_dir)  # it changes when `git gc` creates or removes gc.pid
    tip, met_gc = "", False
    for tries_left in reversed(range(_MAX_TRIES_DURING_GC)):
        try:
            written = _write(store, chain)
            if not tip:
                # Moving the ref changes the git folder too, so for that moment the packs tell whether a gc ran.
                packs = _modified(store.git_dir / "objects/pack")
                met_gc = is_gc_running(store.git_dir) or _modified(store.git_dir) != before
                update_ref(written)
                tip = written
                met_gc |= is_gc_running(store.git_dir) or _modified(store.git_dir / "objects/pack") != packs
            if met_gc:
                _pack(store, tip, chain)
            break
        except GitError:
            was_disturbed = is_gc_running(store.git_dir) or _modified(store.git_dir) != before
            if not tries_left or not was_disturbed:
                raise
    return tip


def _modified(folder: Path) -> int:
    return folder.stat().st_mtime_ns if folder.exists() else 0


def _chain(repository: Repository, commits: Sequence[Commit], base: str, parents: Sequence[str] | None) -> Chain:
    return Chain(commits, base, [base] if parents is None else parents, repository.identity(), int(time.time()))


def _write(store: ObjectStore, chain: Chain) -> str:
    if len(chain.commits) < _BULK_COMMITS and (written := write_with_libgit2(store, chain)):
        return written
    return write_with_git(store, chain)


def _pack(store: ObjectStore, tip: str, chain: Chain) -> None:
    span = "".join([f"{tip}\n", *(f"^{commit}\n" for commit in (chain.base, *chain.parents) if commit)])
    store.git.run("pack-objects", "--revs", "-q", str(store.git_dir / "objects/pack/pack"), stdin=span.encode())


def write_with_libgit2(store: ObjectStore, chain: Chain) -> str | None:
    """Write the chain, and return the last commit's id.

    Return None if libgit2 cannot: with reftable, SHA-256, objects that a partial clone lacks, or a full disk. The
    caller then tries the git program, which also gives the better error message.
    """
    import pygit2

    pygit2.option(pygit2.enums.Option.ENABLE_FSYNC_GITDIR, True)
    try:
        git = pygit2.Repository(str(store.git_dir), pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
        tree = git[chain.base].peel(pygit2.Tree) if chain.base else None
        author = pygit2.Signature(*chain.author, chain.time, 0)
        parents = list(chain.parents)
        for commit in chain.commits:
            tree = git[_changed_tree(git, tree, commit.changes)].peel(pygit2.Tree)
            parents = [str(git.create_commit(None, author, author, commit.message, tree.id, list(parents)))]
    except (pygit2.GitError, KeyError, ValueError, OSError):
        return None
    return parents[0]


def _changed_tree(git: Any, tree: Any, changes: Changes) -> Any:
    """Rebuild only the folders on the changed paths; an index would cost time for every file in the vault."""
    builder = git.TreeBuilder() if tree is None else git.TreeBuilder(tree)
    by_folder: dict[str, dict[str, Scrubbed | ScannedBytes | None]] = {}
    for path, content in changes.items():
        name, _, rest = path.partition("/")
        if rest:
            by_folder.setdefault(name, {})[rest] = content
        elif content is not None:
            builder.insert(name, git.create_blob(as_bytes(content)), 0o100644)
        elif builder.get(name) is not None:
            builder.remove(name)
    for name, below in by_folder.items():
        entry = builder.get(name)
        folder = _changed_tree(git, None if entry is None else git[entry.id], below)
        if len(git[folder]):
            builder.insert(name, folder, 0o040000)
        elif entry is not None:
            builder.remove(name)
    return builder.write()


def write_with_git(store: ObjectStore, chain: Chain) -> str:
    """Write the chain through `git fast-import`, and return the last commit's id."""
    stream = []
    for number, commit in enumerate(chain.commits, 1):
        stream.append(b"commit %s\nmark :%d\n" % (_SCRATCH_REF, number))
        stream.append(f"committer {chain.author.name} <{chain.author.email}> {chain.time} +0000\n".encode())
        stream.append(data_command(commit.message.encode()))
        if number == 1:
            stream += [f"{'merge' if i else 'from'} {parent}\n".encode() for i, parent in enumerate(chain.parents)]
            if chain.base and chain.base not in chain.parents[:1]:
                stream.append(f'M 040000 {store.git.resolve(chain.base + "^{tree}")} ""\n'.encode())
        for path, content in commit.changes.items():
            stream.append(file_command(path, None if content is None else as_bytes(content)))
    # The reset keeps fast-import from ever creating the ref.
    stream.append(b"\nget-mark :%d\nreset %s\ndone\n" % (len(chain.commits), _SCRATCH_REF))
    kept = packs_kept_by_imports(store.git_dir)
    try:
        return store.git.text("fast-import", "--quiet", "--done", stdin=b"".join(stream))
    except GitError:
        drop_crash_reports(store.git_dir)
        for marker in packs_kept_by_imports(store.git_dir) - kept:
            marker.unlink(missing_ok=True)
        raise


def as_bytes(content: Scrubbed | ScannedBytes) -> bytes:
    if isinstance(content, Scrubbed):
        return content.encode()
    if isinstance(content, ScannedBytes):
        return bytes(content)
    raise TypeError("only scanned content may be stored")


@dataclass(frozen=True)
class Draft:
    """A commit that starts from its first parent's tree. A parent `:N` is the Nth draft."""

    parents: Sequence[str]
    people: bytes
    message: bytes
    files: Files = field(default_factory=dict)


def author_lines(identity: Identity, when: int | None = None) -> bytes:
    stamp = f"{identity.name} <{identity.email}> {int(time.time()) if when is None else when} +0000\n"
    return f"author {stamp}committer {stamp}".encode()


def write_drafts(git: Git, drafts: Sequence[Draft]) -> list[str]:
    """Write the commits through `git fast-import`, and return their ids. No ref moves."""
    stream = []
    for number, draft in enumerate(drafts, 1):
        stream.append(b"reset %s\ncommit %s\nmark :%d\n" % (_SCRATCH_REF, _SCRATCH_REF, number))
        stream += [draft.people, data_command(draft.message)]
        stream += [f"{'merge' if i else 'from'} {parent}\n".encode() for i, parent in enumerate(draft.parents)]
        stream += [file_command(*file) for file in sorted(draft.files.items(), key=lambda file: file[1] is not None)]
        stream.append(b"\nget-mark :%d\n" % number)
    # The last reset keeps fast-import from ever creating the ref.
    stream.append(b"reset %s\ndone\n" % _SCRATCH_REF)
    options = ("--quiet", "--done", "--date-format=raw-permissive")
    # With core.ignoreCase, fast-import would take two paths for one on some machines only.
    case_sensitive = git.configured({"core.ignoreCase": "false"})
    return case_sensitive.text("fast-import", *options, stdin=b"".join(stream)).split() if drafts else []


def rewrite(
    git: Git,
    history: Sequence[Revision],
    replacements: Mapping[tuple[str, str], bytes | None],
    edit_message: Callable[[bytes], bytes],
    known: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Rewrite `history`, and return the new id of each commit that changed.

    `replacements` maps a path and blob id to new content, or to None to remove the file. A changed commit keeps its
    author, committer and times, and loses its signature. `known` maps commits below `history` to their replacements.
    """
    marks = dict(known or {})
    changed = []
    drafts = []
    for revision in history:
        message = edit_message(revision.message)
        if (
            message != revision.message
            or any(parent in marks for parent in revision.parents)
            or any((change.path, change.new) in replacements for change in revision.changes)
        ):
            files = {
                change.path: replacements.get((change.path, change.new), change.new if change.is_file else None)
                for change in revision.changes
            }
            drafts.append(Draft([marks.get(p, p) for p in revision.parents], revision.people, message, files))
            marks[revision.id] = f":{len(drafts)}"
            changed.append(revision.id)
    return {**(known or {}), **dict(zip(changed, write_drafts(git, drafts), strict=True))}


def file_command(path: str, content: bytes | str | None) -> bytes:
    """Return the fast-import command that writes or removes one file."""
    quoted = b'"%s"' % os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    if content is None:
        return b"D %s\n" % quoted
    if isinstance(content, str):
        return b"M 100644 %s %s\n" % (content.encode(), quoted)
    return b"M 100644 inline %s\n%s" % (quoted, data_command(content))


def data_command(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
