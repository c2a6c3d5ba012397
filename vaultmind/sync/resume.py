"""Fetching a hand-off, merging its nodes, and restoring its code."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from vaultmind.errors import NotFoundError, VaultError
from vaultmind.git import tags
from vaultmind.git.repository import Repository
from vaultmind.git.restore import Restored
from vaultmind.git.transport import Remote, RemoteError
from vaultmind.handoff import signed
from vaultmind.handoff.drift import Drift, drift_of, nodes_lacking, restore_work
from vaultmind.handoff.signed import Handoff
from vaultmind.sync import branches, handoffs
from vaultmind.sync.run import pull
from vaultmind.sync.trust import Decide, Teammate
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.settings import Settings

# Opens the vault for a merge, and afterwards refreshes what is derived from it.
Merging = Callable[[], AbstractContextManager[OpenVault]]


@dataclass(frozen=True, kw_only=True)
class Resumed:
    handoff: Handoff
    drift: Drift
    applied: list[str]  # files of the code
    switched_to: str  # the branch, or else the commit, that `apply` checked out or moved forward
    trusted: list[Teammate]  # for the first time
    problems: list[str]


def resume(
    repository: Repository,
    existing_vault: Callable[[], OpenVault | None],
    merging: Merging,
    tag: str | None,
    *,
    remote: str | None,
    apply: bool,
    trust: Decide | None,
) -> Resumed:
    """Fetch and verify a hand-off, and merge its nodes unless this clone made it. `apply` also restores its code."""
    settings = Settings(repository.config)
    name = tags.PREFIX + tag.rpartition(tags.PREFIX)[2] if tag else None
    local = tags.handoff_refs(repository.vault_git)
    remote = remote or settings.remote.get() or ("origin" if repository.config.text("remote.origin.url") else "")
    trusted, problems = [], []
    if remote and name not in local:
        source = branches.named_remote(repository, remote)
        try:
            trusted = handoffs.fetch(repository, existing_vault(), source, name, trust)
        except RemoteError:
            if name or not local:
                raise
            problems.append(f"{source.shown} cannot be reached, so this is the latest hand-off that is here.")
    handoff = signed.verify(repository, name)
    clone_id = branches.clone_of(settings.branch.get()).rpartition("-")[2]
    if remote and not problems and not handoff.tag.endswith(f"-{clone_id}"):
        problems += filter(
            None, [_merge_nodes(repository, merging, handoff, branches.named_remote(repository, remote))]
        )
    if handoff.tag not in tags.handoff_refs(repository.vault_git):  # purged by a tombstone that came with its nodes
        raise NotFoundError(f"{handoff.tag} holds something that was forgotten since; ask for a new hand-off.")
    worktree, vault_git = repository.worktree.path, repository.vault_git
    restored = restore_work(worktree, vault_git, handoff) if apply else Restored()
    return Resumed(
        handoff=handoff,
        drift=drift_of(worktree, vault_git, handoff),
        applied=restored.files,
        switched_to=restored.switched_to,
        trusted=trusted,
        problems=problems,
    )


def _merge_nodes(repository: Repository, merging: Merging, handoff: Handoff, source: Remote) -> str:
    """Merge the hand-off's nodes. Return why some were left out, or ""."""
    if Settings(repository.config).remote.get(source.name) != source.name:
        return "Its nodes were not merged, since this vault syncs with another remote, which would get them too."
    try:
        with merging() as vault:
            pull(vault, source)
    except VaultError as error:
        return f"Its nodes were not merged. {error}"
    is_purged = handoff.tag not in tags.handoff_refs(vault.git)
    if not is_purged and (lacking := nodes_lacking(vault, handoff)):
        return f"This vault lacks {lacking:,} of its nodes; if not deleted since, they come once both clones sync."
    return ""
