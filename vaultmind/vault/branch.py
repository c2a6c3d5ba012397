"""This clone's vault branch: locking it, moving it together with its folder, and recovering after a crash."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from vaultmind.errors import VaultError
from vaultmind.git.command import GitError
from vaultmind.git.files import (
    age_of,
    is_abandoned,
    is_temp_file,
    locked,
    remove_when_stale,
    stays_unchanged,
    text_if_present,
    write_atomically,
)
from vaultmind.git.maintenance import drop_crash_reports, is_gc_running
from vaultmind.git.objects import read_object
from vaultmind.git.repository import NoWriteAccessError, Repository
from vaultmind.nodes.layout import FORMAT_FILE, FORMAT_VERSION
from vaultmind.vault import clone, git_hooks, vault_repository
from vaultmind.vault.checkout import Checkout, WorktreeStatus
from vaultmind.vault.folder import vault_folder
from vaultmind.vault.paths import state_paths
from vaultmind.vault.settings import Settings

if TYPE_CHECKING:
    from vaultmind.git.commits import Commit

_COMMITS_PER_PACK = 200
_COMMITS_PER_CHAIN = 25  # a longer chain counts as this many, since git stores it as one pack
_LOCK_WAIT_SECONDS = 2
_LOCK_ABANDONED_SECONDS = 600

_TEMP_FILE_SECONDS = 2
_VAULT_LOCKS = ("config.lock", "refs/**/*.lock", "logs/refs/**/*.lock")
# The project's files that we write. A lock left on one would stop the person's own `git gc` or `git remote add`.
_CODE_LOCKS = ("config.lock", "reftable/*.lock", "refs/tags/handoff/*.lock", "refs/notes/vault.lock")


def has_vault(repository: Repository) -> bool:
    return Settings(repository.config).branch.is_set()


class VaultBranch:
    """This clone's branch of the vault, together with its checkout.

    Opening it creates the vault if there is none. Hold `lock()` while calling any method that writes.
    """

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.git = repository.vault_git
        self.has_write_access = repository.has_write_access()
        self._journal = state_paths(repository).checkout_journal
        self._lock_file = state_paths(repository).lock
        self.obstacle = ""  # as of the last status: what the person must finish before the branch may move
        if not self.has_write_access and not (has_vault(repository) and vault_repository.exists(repository)):
            raise NoWriteAccessError(repository, "make the vault")
        if self.has_write_access and not clone.is_own_branch(repository):
            repository.identity()  # fail before anything is made
            with self.lock():
                repository.config.reload()
                clone.claim_branch(repository)
        self.name = Settings(repository.config).branch.get()
        self.ref = f"refs/heads/{self.name}"
        self.clone_id = self.name.rpartition("-")[2]
        self.checkout = Checkout(repository, vault_folder(repository), self.name)

    def is_current(self) -> bool:
        """Return False if the vault was deleted, or the settings now name another branch or folder."""
        return (
            Settings(self.repository.config).branch.get() == self.name
            and vault_folder(self.repository) == self.checkout.folder
            and vault_repository.exists(self.repository)
        )

    def lock(self) -> AbstractContextManager[None]:
        if not self.has_write_access:
            raise NoWriteAccessError(self.repository)
        return locked(self._lock_file, if_abandoned=self.clean_up)

    def clean_up(self) -> None:
        """Remove the lock files and temporary files that a killed process left."""
        self._clear_worktree_locks(ours=True)
        remove_stale_files(self.repository, vault_folder(self.repository))

    def tip(self) -> str:
        if tip := self.git.resolve(f"{self.ref}^{{commit}}"):
            return tip
        raise VaultError(
            f"The vault branch {self.name} is gone; restore it with `git vault git branch {self.name} COMMIT`, "
            f"or start a new one with `git config --unset vault.branch`."
        )

    def needs_recovery(self) -> bool:
        """Return whether a write was interrupted, or the folder, hooks or settings need repair. It runs no program."""
        return (
            self._journal.exists()
            or is_abandoned(self._lock_file)
            or not self.checkout.is_intact()
            or self.checkout.has_stale_timestamps()
            or git_hooks.needs_repair(self.repository)
            or not vault_repository.has_current_settings(self.repository)
        )

    def worktree_status(self) -> WorktreeStatus:
        """Recover if need be, then return the files that a person has changed."""
        try:
            self._recover()
            status = self.checkout.worktree_status(refresh=True)
        except GitError:
            self.checkout.drop_damaged_index()
            status = None
        # If the folder was deleted meanwhile, its files must not count as deleted by hand.
        if status is None or not self.checkout.is_intact():
            self._recover()
            status = self.checkout.worktree_status(refresh=True)
        self.obstacle = self.checkout.obstacle(status)
        return status

    def _recover(self) -> None:
        """Finish an interrupted write, and repair the folder and hooks after a move, a copy or a deletion."""
        if not self.checkout.is_intact():
            # Another process may have moved the folder since this one read the settings.
            self.repository.config.reload()
            self.checkout.folder = vault_folder(self.repository)
            self._clear_worktree_locks(ours=True)
            self.checkout.repair(self.tip())
        if self._journal.exists():
            self._clear_worktree_locks(ours=True)
            self.checkout.update(self.git.resolve(f"{text_if_present(self._journal)}^{{commit}}"), self.tip())
            self._journal.unlink()
        if git_hooks.needs_repair(self.repository):
            git_hooks.repair(self.repository)
        if not vault_repository.has_current_settings(self.repository):
            vault_repository.update_settings(self.repository)

    def is_writable(self) -> bool:
        """Return False for a vault in a newer format."""
        version = text_if_present(self.checkout.folder / FORMAT_FILE).strip()
        if version != str(FORMAT_VERSION):
            version = (read_object(self.git, f"{self.ref}:{FORMAT_FILE}") or b"").decode(errors="replace").strip()
        return version in ("", str(FORMAT_VERSION))

    def append(
        self, commits: "Sequence[Commit]", *, onto: str, committed_edits: Mapping[str, bytes | None] | None = None
    ) -> str:
        """Store the commits on top of `onto`, update the folder, and return the new tip."""
        from vaultmind.git.commits import land_commits  # not at the top: it would slow a search

        tip = land_commits(self.repository, commits, lambda new: self._update_ref(onto, new), base=onto)
        self._update_folder(onto, tip, committed_edits)
        self._pack_when_due(len(commits))
        return tip

    def move(self, old: str, new: str) -> None:
        """Point the branch at `new` if it is still at `old`, and update the folder."""
        self._update_ref(old, new)
        self._update_folder(old, new, None)

    def _update_ref(self, old: str, new: str) -> None:
        if self.obstacle:
            raise VaultError(self.obstacle)
        self._clear_worktree_locks(ours=False)
        write_atomically(self._journal, old)
        self.git.run("update-ref", "-m", "vault", self.ref, new, old)

    def _update_folder(self, old: str, new: str, committed_edits: Mapping[str, bytes | None] | None) -> None:
        self.checkout.update(old, new, committed_edits)
        self._journal.unlink(missing_ok=True)

    def _clear_worktree_locks(self, *, ours: bool) -> None:
        """Remove the git lock files that a killed process left.

        Unless they are known to be `ours`, a recent one may belong to a person's git command, and is reported instead.
        """
        git_dir = self.repository.vault_git_dir
        # Only the index stays locked for long, while a person writes a commit message.
        index_lock = git_dir / "index.lock"
        if (
            not ours
            and stays_unchanged(index_lock, _LOCK_WAIT_SECONDS)
            and age_of(index_lock) < _LOCK_ABANDONED_SECONDS
        ):
            raise VaultError(f"Another git command is at work in the vault; finish it, or delete {index_lock}.")
        for lock in (index_lock, git_dir / "HEAD.lock", git_dir / "logs/HEAD.lock"):
            remove_when_stale(lock, _LOCK_WAIT_SECONDS)

    def _pack_when_due(self, written: int) -> None:
        # libgit2 never packs, and loose objects take thirty times the space.
        counter = state_paths(self.repository).unpacked_commits
        counted = text_if_present(counter)
        count = min(written, _COMMITS_PER_CHAIN) + (int(counted) if counted.isdecimal() else 0)
        if count >= _COMMITS_PER_PACK:
            self.git.attempt("repack", "-d", "-q", "--no-write-bitmap-index", "--geometric=2")
            self.checkout.cache_tree_ids()
        with suppress(OSError):  # the commits are stored, and an error would make the caller repeat them
            write_atomically(counter, str(count if count < _COMMITS_PER_PACK else 0))


def tip_stamp(repository: Repository, branch: str) -> str:
    """Return a value that changes when the branch moves or a setting changes. It runs no program."""
    stamps = []
    git_dir = repository.vault_git_dir
    for file in (git_dir / "refs/heads" / branch, git_dir / "packed-refs", repository.common_dir / "config"):
        try:
            status = file.stat()
        except OSError:
            continue
        stamps.append(f"{status.st_ino}:{status.st_mtime_ns}")
    return " ".join(stamps)


def remove_stale_files(repository: Repository, vault_folder: Path) -> None:
    """Remove the git lock files, crash reports and temporary files that a killed process left."""
    for git_dir, patterns in ((repository.vault_git_dir, _VAULT_LOCKS), (repository.common_dir, _CODE_LOCKS)):
        packed = () if is_gc_running(git_dir) else ("packed-refs.lock", "packed-refs.new")
        for lock in [lock for pattern in (*patterns, *packed) for lock in git_dir.glob(pattern)]:
            remove_when_stale(lock)
        drop_crash_reports(git_dir)
    for top in (vault_folder, repository.state_dir, repository.common_dir / "info"):
        for folder, _, names in os.walk(top):
            for name in filter(is_temp_file, names):
                remove_when_stale(Path(folder, name), _TEMP_FILE_SECONDS)
