"""An open vault. It keeps the branch, the folder and the index consistent with each other."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from vaultmind.errors import VaultError
from vaultmind.git.command import GitError
from vaultmind.git.repository import Identity, Repository, Worktree
from vaultmind.index import database
from vaultmind.index.nodes import TIP, Index
from vaultmind.vault.branch import VaultBranch
from vaultmind.vault.checkout import HeldEdit
from vaultmind.vault.paths import state_paths
from vaultmind.vault.settings import Settings
from vaultmind.vault.upgrade import upgrade_if_needed

# The secret scanner and the modules that write are slow to import, and a search needs neither. So each method
# imports them itself.
if TYPE_CHECKING:
    from vaultmind.nodes.node import Node
    from vaultmind.secrets import Scanner
    from vaultmind.vault.transaction import Transaction


def scanner_for(repository: Repository) -> Scanner:
    """Return a secret scanner that ignores the false alarms that the user has allowed."""
    from vaultmind.secrets import Scanner

    return Scanner(frozenset(Settings(repository.config).allowed_secrets.get()))


class OpenVault:
    """One vault's branch, folder, index and settings, through which all reading and writing goes.

    Opening it creates the vault if there is none. Call `refresh` before reading, and write inside `writing`.
    """

    def __init__(self, repository: Repository, link_nodes: Callable[[Transaction, Sequence[Node]], None]) -> None:
        """Open the vault. `link_nodes` is called with the nodes that a person added by hand, as they are committed."""
        upgrade_if_needed(repository)
        self._link_nodes = link_nodes
        self.repository = repository
        self.config = repository.config
        self.settings = Settings(repository.config)
        self.paths = state_paths(repository)
        self.git = repository.vault_git
        self.branch = VaultBranch(repository)
        self.branch_name = self.branch.name
        self.branch_ref = self.branch.ref
        self.clone_id = self.branch.clone_id
        self.has_write_access = self.branch.has_write_access
        self.checkout = self.branch.checkout
        self.held_edits: list[HeldEdit] = []  # as of the last refresh or write
        self._open_index()

    @property
    def folder(self) -> Path:
        return self.checkout.folder

    @property
    def scanner(self) -> Scanner:
        return scanner_for(self.repository)

    @property
    def tip(self) -> str:
        """The commit that the index shows."""
        return self.index.remembered(TIP)

    @property
    def author(self) -> str:
        return self.repository.author

    @property
    def worktree(self) -> Worktree:
        """The checkout of the code that the caller is in."""
        return self.repository.worktree

    @property
    def project_path(self) -> Path:
        """The project's main worktree."""
        return self.repository.main_path

    def code_worktrees(self) -> list[Worktree]:
        return self.repository.code_worktrees()

    def identity(self) -> Identity:
        return self.repository.identity()

    def lock(self) -> AbstractContextManager[None]:
        """Keep all other writers out. The lock is not re-entrant."""
        return self.branch.lock()

    def is_writable(self) -> bool:
        """Return False for a vault in a newer format."""
        return self.branch.is_writable()

    def needs_recovery(self) -> bool:
        """Return whether the next refresh has something to repair."""
        return self.branch.needs_recovery()

    def move_branch(self, old: str, new: str) -> None:
        """Point the branch at `new` if it is still at `old`, and update the folder. The caller holds the lock."""
        self.branch.move(old, new)

    def clean_up(self) -> None:
        """Remove the lock files and temporary files that a killed process left."""
        self.branch.clean_up()

    def refresh(self) -> None:
        """Catch up with changes made by others: hand edits, commits, a crash or a moved folder."""
        self.start_refresh()()

    def start_refresh(self) -> Callable[[], bool]:
        """Start a `refresh`, and return the function that finishes it. The index can be read in between.

        That function returns whether this process changed the index.
        """
        if not self.has_write_access:
            return self._refresh_in_memory
        if self._index_was_replaced():
            self.index.close()
            self._open_index()
        status = None if self.branch.needs_recovery() else self.checkout.start_worktree_status()

        def finish() -> bool:
            with suppress(GitError):  # `recover` repairs the cause, or reports it
                if status and status() == (self.tip, self.branch.name, [], False):
                    self.held_edits = []
                    return False
            with self.lock():
                before = "" if self._index_was_replaced() else self.tip
                self.recover()
                return self.tip != before

        return finish

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Take the lock and open a transaction. Its commits are stored together when the block ends, or not at all."""
        with self.lock():
            self.recover()
            with self.transaction() as transaction:
                yield transaction

    @contextmanager
    def capturing(self) -> Iterator[Transaction]:
        """Like `writing`, but without write access the changes go to an index in memory.

        Use it only for data that can be read again later, such as transcripts.
        """
        with self.writing() if self.has_write_access else self._transaction_in_memory() as transaction:
            yield transaction

    def recover(self) -> None:
        """Bring the folder and the index up to the branch, then commit hand edits. The caller holds the lock."""
        from vaultmind.vault import reindex

        if self._index_was_replaced():
            self.index.close()
            self._open_or_make_index()
        status = self.branch.worktree_status()
        self.checkout.drop_unused_edit_bases(status.changed)
        tip = self.tip if (status.branch, status.tip) == (self.branch.name, self.tip) else self.branch.tip()
        if self.tip not in ("", tip) and not self.git.resolve(f"{self.tip}^{{commit}}"):
            self.renew_index()  # it shows a history that is gone, and its bookmarks would keep those turns unread
        with self.index.transaction():
            arrived = reindex.catch_up(self.index, self.git, self.scanner, tip)
        unlinked = [node for node in arrived if not node.scribe and not node.links and node.author in ("", self.author)]
        self.held_edits = [HeldEdit(".", self.branch.obstacle)] if self.branch.obstacle else []
        if (status.changed or unlinked) and not self.branch.obstacle and self.branch.is_writable():
            from vaultmind.vault.hand_edits import commit_edits

            with self.transaction() as transaction:
                added, self.held_edits = commit_edits(transaction, self.checkout, status.changed)
                new = [node for node in unlinked + added if transaction.index.at(node.path) == node]
                if bug := transaction.attempt(lambda: self._link_nodes(transaction, new)):
                    reason = f"New nodes were stored without links because of a bug ({bug}); please report it."
                    self.held_edits.append(HeldEdit(".", reason))

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Like `writing`, for a caller that already holds the lock and has called `recover`."""
        from vaultmind.vault.transaction import Transaction

        if not self.branch.is_writable():
            raise VaultError("This vault has a newer format and is read-only here; upgrade VaultMind to write to it.")
        with self.index.transaction():
            transaction = Transaction(self.repository, self.index, self.scanner, self.tip)
            yield transaction
            if transaction.commits:
                tip = self.branch.append(
                    transaction.commits, onto=transaction.base, committed_edits=transaction.committed_edits
                )
                transaction.note_stored(tip)

    def discard_index(self) -> None:
        """Replace the index with an empty one. The next refresh fills it from git."""
        with self.lock():
            self.renew_index()

    def renew_index(self) -> None:
        """Like `discard_index`, for a caller that already holds the lock."""
        self._index_inode = 0  # so that the next refresh tries again if this fails
        self.index.close()
        database.discard(self.paths.index)
        self._open_or_make_index()

    def close(self) -> None:
        self.index.close()

    @contextmanager
    def _transaction_in_memory(self) -> Iterator[Transaction]:
        from vaultmind.vault.transaction import Transaction

        with self.index.transaction():
            yield Transaction(self.repository, self.index, self.scanner, self.tip, is_stored=False)

    def _refresh_in_memory(self) -> bool:
        """Refresh without write access. Return whether anything had changed."""
        from vaultmind.vault import hand_edits, reindex

        before, checkout = self.tip, self.checkout
        with self.index.transaction():
            reindex.catch_up(self.index, self.git, self.scanner, self.branch.tip())
        status = checkout.worktree_status() if checkout.is_intact() else None
        if not status or not status.changed or checkout.obstacle(status):
            return self.tip != before
        # Some edits cannot be read in without writing a file.
        with suppress(GitError, OSError), self._transaction_in_memory() as transaction:
            _, self.held_edits = hand_edits.commit_edits(transaction, checkout, status.changed)
        return True

    def _index_was_replaced(self) -> bool:
        """Return whether another process or a person has deleted or replaced the index file."""
        return not self._index_inode or self._inode_of_index() != self._index_inode

    def _inode_of_index(self) -> int:
        try:
            return self.paths.index.stat().st_ino
        except FileNotFoundError:
            return 0

    def _open_index(self) -> None:
        self._index_inode = self._inode_of_index()  # taken first: a file replaced meanwhile must count as replaced
        if not self.has_write_access:
            self.index = Index(database.copy_to_memory(self.paths.index))
        elif connection := database.open_current(self.paths.index):
            self.index = Index(connection)
        else:
            with self.lock():
                self._open_or_make_index()

    def _open_or_make_index(self) -> None:
        self.index = Index(database.open_current(self.paths.index) or database.create(self.paths.index))
        self._index_inode = self._inode_of_index()
