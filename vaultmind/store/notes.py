"""The git notes that show the vault's nodes on the code's commits."""

import time
from collections.abc import Mapping
from contextlib import suppress

from vaultmind.model.text import Scrubbed
from vaultmind.store.commits import Commit, write_commits
from vaultmind.store.objects import differences
from vaultmind.store.repository import Repository

NOTES_REF = "refs/notes/vault"
_LOCK_ABANDONED_SECONDS = 5


def write_notes(repository: Repository, notes: Mapping[str, Scrubbed | None], *, tip: str, replace_all: bool) -> str:
    """Set or remove each commit's note, on top of `tip`, and return the new tip.

    Old notes stay reachable as history, which is how `forget` finds them.
    """
    base = "" if replace_all else tip
    changes = {f"{commit[:2]}/{commit[2:]}": note for commit, note in notes.items() if note or base}
    if not changes and base == tip:
        return tip
    commit = Commit("Notes from the vault", changes)
    written = write_commits(repository, [commit], base=base, parents=[tip] if tip else [])
    if tip and not differences(repository.git, tip, written):
        return tip
    _clear_lock(repository)
    repository.git.run("update-ref", NOTES_REF, written, tip)
    return written


def drop_notes(repository: Repository) -> None:
    """Delete the ref, and its reflog with it."""
    _clear_lock(repository)
    repository.git.run("update-ref", "-d", NOTES_REF)


def _clear_lock(repository: Repository) -> None:
    """One that a killed process left would block the notes, and `git gc`, for ever."""
    lock = repository.common_dir / f"{NOTES_REF}.lock"
    with suppress(FileNotFoundError, NotADirectoryError):
        if time.time() - lock.stat().st_mtime > _LOCK_ABANDONED_SECONDS:
            lock.unlink()
