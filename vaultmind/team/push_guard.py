"""Deciding whether a push that a person made may carry the vault."""

from collections.abc import Sequence

from vaultmind.model.errors import VaultError
from vaultmind.pipeline.vault import scanner_for
from vaultmind.store.hooks.pushes import Update, holding_vault, is_same_remote, parse_updates
from vaultmind.store.repository import Repository
from vaultmind.store.transport import Remote
from vaultmind.team.branches import remembered_mode
from vaultmind.team.outgoing import find_secrets, refuse_secrets

_REFS_NAMED = 3


def guard_push(repository: Repository, remote: str, url: str, lines: str) -> None:
    """Raises unless the push may go ahead. The arguments are those that git gives a pre-push hook."""
    git, config = repository.git, repository.config
    updates = holding_vault(git, parse_updates(lines))
    if not updates:
        return
    chosen = config.text("vault.remote")
    is_chosen = chosen and is_same_remote(git, chosen, remote, url)
    mode = remembered_mode(repository, Remote(repository, chosen)) if is_chosen else None
    if mode == "sealed":
        raise _refusal(updates, "unsealed, to a remote that is to hold only a sealed vault")
    private = [update for update in updates if not update.is_public_handoff]
    if private and mode != "plain":
        raise _refusal(private, "to a remote that was not chosen for the vault")
    tips, there = [update.new for update in updates], [update.old for update in updates]
    refuse_secrets(find_secrets(git, scanner_for(repository), tips, there))


def _refusal(updates: Sequence[Update], where: str) -> VaultError:
    more = f" and {len(updates) - _REFS_NAMED} more" if len(updates) > _REFS_NAMED else ""
    refs = ", ".join(update.source.removeprefix("refs/heads/") for update in updates[:_REFS_NAMED]) + more
    return VaultError(
        f"Nothing was pushed, because {refs} would take your prompts {where}; "
        "push the code's branches by name, and share the vault with `git vault sync`."
    )
