"""Which remote a vault syncs with, in which mode, and what its branches are called there."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vaultmind.errors import UsageError, VaultError
from vaultmind.git.repository import Repository
from vaultmind.git.transport import Remote
from vaultmind.text.patterns import lazy_regex
from vaultmind.vault.clone import PREFIXES
from vaultmind.vault.settings import Settings
from vaultmind.vault.team_state import SEALED_COPIES

Mode = Literal["plain", "sealed"]

HEADS = "refs/heads/"
SEALED_MESSAGE = b"Sealed vault\n\n[skip ci]\n"  # the first release recognises a sealed commit by this ending

_CLONE = lazy_regex(r"[a-z0-9-]+-[0-9a-f]{6}")
_SEALED = lazy_regex(r"sealed-[0-9a-f]{12}")


class NotChosenError(VaultError):
    """The user has not chosen a remote or a mode yet."""


@dataclass(frozen=True)
class Destination:
    remote: Remote
    mode: Mode

    def remember(self, repository: Repository) -> None:
        """Save this as the remote and mode that later syncs use."""
        # The old mode goes first: a crash in between must not leave a new remote with the old remote's mode.
        config = repository.config
        if self.mode != remembered_mode(repository, self.remote) or not Settings(config).sync_url.get():
            Settings(config).sync_mode.unset()
            Settings(config).remote.set(self.remote.name)
            Settings(config).sync_url.set(self.remote.url)
            Settings(config).sync_mode.set(self.mode)


def named_remote(repository: Repository, name: str | None) -> Remote:
    """Return the remote with this name, URL or path, or else the saved one."""
    config = repository.config
    name = name or Settings(config).remote.get()
    if not name:
        raise NotChosenError("No remote is chosen for the vault; name one, as in `git vault sync origin`.")
    is_path = not config.text(f"remote.{name}.url") and Path(name).exists()
    return Remote(repository, str(Path(name).resolve()) if is_path else name)


def remembered_mode(repository: Repository, remote: Remote) -> Mode | None:
    """Return the mode saved for this remote. None if it is not the saved remote, or its URL has changed."""
    config = repository.config
    is_chosen = remote.name == Settings(config).remote.get() and Settings(config).sync_url.get() in ("", remote.url)
    return _mode(repository) if is_chosen else None


def destination(repository: Repository, name: str | None, mode: Mode | None) -> Destination:
    """Return the remote and mode to use: those given, or else the saved ones."""
    if mode not in (None, "plain", "sealed"):
        raise UsageError(f"{mode!r} is not a way to sync; use plain or sealed.")
    remote = named_remote(repository, name)
    if chosen := mode or remembered_mode(repository, remote):
        return Destination(remote, chosen)
    where = remote.shown if remote.shown == remote.url else f"{remote.shown} ({remote.url})"
    raise NotChosenError(
        f"The vault has not gone to {where} yet; run `git vault sync` with --plain if all who can read that "
        "remote may read your prompts, or with --sealed to encrypt them."
    )


def clone_of(branch: str) -> str:
    """Return the clone's name, which is the last part of its branch's name."""
    return branch.rpartition("/")[2]


def copy_ref(ref: str) -> str:
    """Return the local ref that keeps a remote branch's last sealed or wrapped commit. `forget` deletes these."""
    return f"{SEALED_COPIES}/{clone_of(ref)}"


def vault_branches(listed: Mapping[str, str], own_branch: str, mode: Mode) -> dict[str, str]:
    """Return those of a remote's refs that are vault branches in this mode, and not just named `vault/…`."""
    folders = {HEADS + prefix for prefix in (*PREFIXES, own_branch.removesuffix(clone_of(own_branch)) or PREFIXES[0])}
    pattern = _SEALED if mode == "sealed" else _CLONE
    return {
        ref: oid
        for ref, oid in listed.items()
        if pattern.fullmatch(clone_of(ref)) and ref.removesuffix(clone_of(ref)) in folders
    }


def remote_ref(listed: Mapping[str, str], own_branch: str, name: str) -> str:
    """Return the ref to push to. If the remote has a branch `vault`, git forbids `vault/x`, so the prefix changes."""
    prefix = own_branch.rpartition("/")[0]
    return f"{HEADS}{PREFIXES[1]}{name}" if HEADS + prefix in listed else f"{HEADS}{prefix}/{name}"


def _mode(repository: Repository) -> Mode | None:
    if not Settings(repository.config).sync_mode.raw():
        return None
    return "sealed" if Settings(repository.config).sync_mode.get() == "sealed" else "plain"
