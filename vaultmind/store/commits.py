"""Writing commits. No ref moves here, so a chain of them lands all at once or not at all."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vaultmind.model.layout import ROOT_FILES
from vaultmind.model.text import ScannedBytes, Scrubbed
from vaultmind.store.repository import Identity, Repository
from vaultmind.store.rewriting import data_command, file_command

Changes = Mapping[str, Scrubbed | ScannedBytes | None]  # path to content; None removes the file

_BULK = 8  # from this many commits on, one pack through fast-import beats a synced file per object
ROOT_AUTHOR = Identity("VaultMind", "vaultmind@users.noreply.github.com")
ROOT_TIME = 1767225600


@dataclass(frozen=True)
class Commit:
    subject: str  # names nodes by hash only, so that forgetting one leaves none of its words
    changes: Changes

    @property
    def message(self) -> str:
        return f"{self.subject}\n\n[skip ci]\n"


@dataclass(frozen=True)
class Chain:
    """Commits to write one after another. The first starts from `base`'s tree and has `parents`."""

    commits: Sequence[Commit]
    base: str
    parents: Sequence[str]
    author: Identity
    time: int


def write_commits(
    repository: Repository, commits: Sequence[Commit], *, base: str, parents: Sequence[str] | None = None
) -> str:
    """Write the commits on top of `base`, or with other `parents`, and return the last one's id."""
    chain = Chain(commits, base, [base] if parents is None else parents, repository.identity(), int(time.time()))
    if len(commits) < _BULK and (written := write_with_libgit2(repository, chain)):
        return written
    return write_with_git(repository, chain)


def write_root(repository: Repository) -> str:
    """The first commit, the same in every vault, so that any two clones can merge."""
    files = {path: Scrubbed(text) for path, text in ROOT_FILES.items()}
    return write_with_git(repository, Chain([Commit("Start the vault", files)], "", [], ROOT_AUTHOR, ROOT_TIME))


def write_with_libgit2(repository: Repository, chain: Chain) -> str | None:
    """None where libgit2 cannot do it: reftable, SHA-256, or objects that a partial clone lacks."""
    import pygit2

    pygit2.option(pygit2.enums.Option.ENABLE_FSYNC_GITDIR, True)
    try:
        git = pygit2.Repository(str(repository.common_dir), pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
        tree = git[chain.base].peel(pygit2.Tree) if chain.base else None
        author = pygit2.Signature(*chain.author, chain.time, 0)
        parents = list(chain.parents)
        for commit in chain.commits:
            tree = git[_changed_tree(git, tree, commit.changes)].peel(pygit2.Tree)
            parents = [str(git.create_commit(None, author, author, commit.message, tree.id, list(parents)))]
    except (pygit2.GitError, KeyError, ValueError):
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


def write_with_git(repository: Repository, chain: Chain) -> str:
    scratch_ref = b"refs/vaultmind/unwritten"
    stream = []
    for number, commit in enumerate(chain.commits, 1):
        stream.append(b"commit %s\nmark :%d\n" % (scratch_ref, number))
        stream.append(f"committer {chain.author.name} <{chain.author.email}> {chain.time} +0000\n".encode())
        stream.append(data_command(commit.message.encode()))
        if number == 1:
            stream += [f"{'merge' if i else 'from'} {parent}\n".encode() for i, parent in enumerate(chain.parents)]
            if chain.base and chain.base not in chain.parents[:1]:
                stream.append(f'M 040000 {repository.git.resolve(chain.base + "^{tree}")} ""\n'.encode())
        for path, content in commit.changes.items():
            stream.append(file_command(path, None if content is None else as_bytes(content)))
    # The reset keeps fast-import from ever creating the ref.
    stream.append(b"\nget-mark :%d\nreset %s\ndone\n" % (len(chain.commits), scratch_ref))
    return repository.git.text("fast-import", "--quiet", "--done", stdin=b"".join(stream))


def as_bytes(content: Scrubbed | ScannedBytes) -> bytes:
    if isinstance(content, Scrubbed):
        return content.encode()
    if isinstance(content, ScannedBytes):
        return bytes(content)
    raise TypeError("only scanned content may be stored")
