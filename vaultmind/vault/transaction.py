"""A group of commits that are stored together or not at all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath

from vaultmind.errors import FormatError, UsageError, VaultError, describe_bug
from vaultmind.git.command import Git
from vaultmind.git.commits import Changes, Commit
from vaultmind.git.history import deleted_paths
from vaultmind.git.repository import Repository
from vaultmind.index import database
from vaultmind.index.nodes import TIP, Index
from vaultmind.nodes import markdown
from vaultmind.nodes.identity import hash_of
from vaultmind.nodes.kinds import SECRET_REDACTED
from vaultmind.nodes.layout import is_node_path, is_vault_path
from vaultmind.nodes.node import Node
from vaultmind.nodes.tombstone import MARK
from vaultmind.secrets import Scanner
from vaultmind.text.plain import Scrubbed
from vaultmind.vault import tombstones
from vaultmind.vault.settings import Settings
from vaultmind.vault.tombstones import Forgotten

_DELETED_TURNS_KEY = "deleted-turns"


@dataclass
class Transaction:
    """Collects commits. Each one updates the index at once, so a later step sees what an earlier one wrote."""

    repository: Repository
    index: Index
    scanner: Scanner
    base: str  # the vault commit that the transaction starts from
    commits: list[Commit] = field(default_factory=list)
    committed_edits: dict[str, bytes | None] = field(default_factory=dict)  # hand edits, as they were on disk
    previous: dict[str, Node | None] = field(default_factory=dict)  # by path: what `commit` first put a node over
    is_stored: bool = True  # false without write access, when only this process's index gets the changes

    @property
    def author(self) -> str:
        return self.repository.author

    @property
    def in_review_mode(self) -> bool:
        return Settings(self.repository.config).is_review_mode()

    @cached_property
    def forgotten(self) -> Forgotten:
        """The words and nodes that `forget` removed, which capture must leave out."""
        return tombstones.for_capture(self.repository, self.index)

    @cached_property
    def deleted_turns(self) -> set[str]:
        """The hashes of the turns whose files were deleted, which capture must not bring back."""
        return _read_deleted_turns(self.index, self.repository.vault_git, self.base)

    def commit(
        self, subject: str, put: Sequence[Node] = (), *, remove: Sequence[Node] = (), files: Changes | None = None
    ) -> list[Node]:
        """Add one commit, unless nothing changes. Return the nodes as stored, without any that are forgotten."""
        changes = dict(files or {})
        for node in remove:
            self.index.remove(node.path)
            changes[node.path] = None
        stored = []
        for proposed in filter(None, map(self._without_forgotten, put)):
            node, content = self._render_and_scan(proposed)
            if (before := self.index.at(node.path)) != node:
                self.previous.setdefault(node.path, before)
                self.index.put(node)
                changes[node.path] = content
            stored.append(node)
        if changes:
            self.commits.append(Commit(subject, changes))
        return stored

    def attempt(self, step: Callable[[], object]) -> str:
        """Run a step whose failure must not stop the others.

        If a bug or bad input makes it fail, undo its changes and return a description. Otherwise return an empty
        string.
        """
        count_before = len(self.commits)
        try:
            with self.index.savepoint():
                step()
        except Exception as error:
            is_refusal = isinstance(error, VaultError) and not isinstance(error, FormatError | UsageError)
            if is_refusal or isinstance(error, OSError | database.DatabaseError):  # these would fail any step
                raise
            del self.commits[count_before:]
            return describe_bug(error)
        return ""

    def note_stored(self, tip: str) -> None:
        """Record in the index that the commits now end at `tip`."""
        self.index.remember(TIP, tip)
        read_to, _, hashes = self.index.remembered(_DELETED_TURNS_KEY).partition(" ")
        if read_to == self.base and not any(None in commit.changes.values() for commit in self.commits):
            self.index.remember(_DELETED_TURNS_KEY, f"{tip} {hashes}")  # so that git need not search these commits

    def _without_forgotten(self, node: Node) -> Node | None:
        """Remove forgotten words from a captured node, or drop it. Raise if a person or an agent writes such words."""
        if not (forgotten := self.forgotten):
            return node
        is_captured = node.is_machine_made or (node.type == "turn" and not node.edited_by)
        if is_captured:
            return None if forgotten.is_forgotten(node) or MARK in node.quote else forgotten.clean_node(node)
        if not (forgotten := tombstones.from_index(self.index)):
            return node
        if forgotten.is_forgotten(node) or forgotten.has_words_in(node):
            raise VaultError("That holds words, or has a name, that this vault has forgotten; put it another way.")
        return forgotten.clean_node(node)

    def _render_and_scan(self, node: Node) -> tuple[Node, Scrubbed]:
        """Return the node as it will be stored, and its file's text.

        The whole file is scanned, since two fields that are each clean can form a secret together.
        """
        if not (is_node_path(node.path) and is_vault_path(node.path)):
            raise UsageError(f"{node.path!r} is not a place for a node; choose another title or folder.")
        node = replace(node, text=node.text.strip())
        rendered = markdown.render(node)
        if len(rendered.encode()) > markdown.MAX_FILE_BYTES:
            raise UsageError(f"A node holds at most {markdown.MAX_FILE_BYTES // 1_000_000} MB; split the text.")
        content = self.scanner.certify(rendered)
        if content is None:
            content = self.scanner.redact(markdown.render(node.flagged(SECRET_REDACTED)))
            node = markdown.parse(content, node.path)
        return node, content


def _read_deleted_turns(index: Index, git: Git, tip: str) -> set[str]:
    """Return the hashes of the turns deleted in the history. The index remembers how far that has been read."""
    read_to, *known = index.remembered(_DELETED_TURNS_KEY).split() or [""]
    if read_to == tip:
        return set(known)
    if read_to and not git.resolve(f"{read_to}^{{commit}}"):
        read_to, known = "", []
    hashes = {*known, *(hash_of(PurePosixPath(path).stem) for path in deleted_paths(git, "turns", tip, read_to))}
    index.remember(_DELETED_TURNS_KEY, " ".join([tip, *sorted(hashes)]))
    return hashes
