"""The git notes that show the vault's nodes on the code's commits."""

from collections.abc import Mapping

from vaultmind.model.text import Scrubbed
from vaultmind.store.commits import Commit, land_commits, write_commits
from vaultmind.store.objects import differences
from vaultmind.store.repository import Repository

NOTES_REF = "refs/notes/vault"


def write_notes(repository: Repository, notes: Mapping[str, Scrubbed | None], *, tip: str, replace_all: bool) -> str:
    """Set or remove each commit's note, on top of `tip`, and return the new tip.

    Old notes stay reachable as history, which is how `forget` finds them.
    """
    base = "" if replace_all else tip
    changes = {f"{commit[:2]}/{commit[2:]}": note for commit, note in notes.items() if note or base}
    if not changes and base == tip:
        return tip
    commit = Commit("Notes from the vault", changes)
    parents = [tip] if tip else []
    if tip and not differences(repository.git, tip, write_commits(repository, [commit], base=base, parents=parents)):
        return tip

    def point(written: str) -> None:
        repository.git.run("update-ref", NOTES_REF, written, tip)

    return land_commits(repository, [commit], point, base=base, parents=parents)


def drop_notes(repository: Repository) -> None:
    """Delete the ref, and its reflog with it."""
    repository.git.run("update-ref", "-d", NOTES_REF)
