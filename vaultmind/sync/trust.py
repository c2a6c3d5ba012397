"""Which keys a clone accepts branches and hand-offs from. Listing a key in signers/ does not make it trusted."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass

from vaultmind.errors import NotFoundError, VaultError
from vaultmind.git.command import Git
from vaultmind.git.history import files_at
from vaultmind.git.objects import read_object, read_objects
from vaultmind.git.repository import Repository
from vaultmind.git.signing import Signer
from vaultmind.sync.branches import clone_of
from vaultmind.vault import signers
from vaultmind.vault.signers import ssh_signer
from vaultmind.vault.team_state import TeamState

_FOLDER = "signers"
_READS_WRAPPED = "reads_wrapped"


@dataclass(frozen=True, kw_only=True)
class Teammate:
    """A key that this clone has seen, and the clone that uses it."""

    clone: str
    name: str  # the name and address are self-declared; only the key is verified
    email: str
    key: str  # the fingerprint
    trusted: bool


def teammate_of(clone: str, signer: Signer, *, trusted: bool) -> Teammate:
    return Teammate(clone=clone, name=signer.name, email=signer.email, key=signer.key, trusted=trusted)


Decide = Callable[[Teammate], bool]  # whether to trust a key that is seen for the first time


def signer_file(clone: str, signer: Signer) -> tuple[str, bytes]:
    """Return the path and content of the file in which a clone publishes its key."""
    fields = {key: value for key, value in asdict(signer).items() if key != "email"} | {_READS_WRAPPED: True}
    return f"{_FOLDER}/{clone}.json", (json.dumps(fields, indent=1) + "\n").encode()


def published_key(git: Git, commit: str, clone: str) -> str:
    """Return the public key that a clone has published in that commit, or ""."""
    return _public_key(read_object(git, f"{commit}:{_FOLDER}/{clone}.json"))


def reads_wrapped(git: Git, commit: str, clone: str) -> bool:
    """Whether that clone's version of VaultMind can merge a wrapped branch."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return json.loads(read_object(git, f"{commit}:{_FOLDER}/{clone}.json") or b"")[_READS_WRAPPED] is True
    return False


def published_keys(git: Git, commit: str, clone_id: str) -> list[str]:
    blobs = [blob for path, blob in files_at(git, commit, _FOLDER).items() if path.endswith(f"-{clone_id}.json")]
    return [_public_key(content) for content in read_objects(git, blobs)]


def is_trusted(repository: Repository, signer: Signer, payload: bytes, signature: bytes) -> bool:
    """Whether the key was trusted with `git vault trust`, or is in the user's `gpg.ssh.allowedSignersFile`."""
    if signer.is_gpg:
        return signers.is_trusted_gpg(repository, signer)
    return bool(ssh_signer(repository, signer.email, payload, signature))


def teammates(state: TeamState, own_clone: str) -> list[Teammate]:
    return [
        teammate_of(clone, signer, trusted=signer is peer.signer)
        for clone, peer in sorted(state.peers.items())
        for signer in (peer.signer, peer.offered)
        if signer and clone != own_clone
    ]


def grant(repository: Repository, state: TeamState, clone: str, signer: Signer) -> Teammate:
    """Trust the key, and expect it on that clone's branch from now on."""
    signers.trust(repository, signer)
    peer = state.peer(clone)
    peer.signer, peer.offered = signer, None
    state.revoked = [key for key in state.revoked if key != signer.key]
    return teammate_of(clone, signer, trusted=True)


def grant_named(repository: Repository, state: TeamState, name: str) -> list[Teammate]:
    """Trust the waiting key with this branch, name, address or fingerprint."""
    waiting = {clone: peer.offered for clone, peer in state.peers.items() if peer.offered}
    return [
        grant(repository, state, clone, signer) for clone, signer in _find_by_name(waiting, name, "waiting").items()
    ]


def revoke_named(repository: Repository, state: TeamState, name: str, own_clone: str) -> list[Teammate]:
    trusted = {clone: peer.signer for clone, peer in state.peers.items() if peer.signer and clone != own_clone}
    [key] = {signer.key for signer in _find_by_name(trusted, name, "trusted").values()}
    return revoke(repository, state, key)


def revoke(repository: Repository, state: TeamState, key: str) -> list[Teammate]:
    """Stop trusting a key. What was already merged from it stays."""
    state.revoked = sorted({*state.revoked, key})
    revoked = []
    for clone, peer in state.peers.items():
        if peer.signer and peer.signer.key == key:
            signers.distrust(repository, peer.signer)
            revoked.append(teammate_of(clone, peer.signer, trusted=False))
            peer.signer, peer.offered = None, peer.signer
    return revoked


def _find_by_name(among: dict[str, Signer], name: str, kind: str) -> dict[str, Signer]:
    found = {c: s for c, s in among.items() if name in (s.key, s.email, s.name) or clone_of(name) == c}
    if not found:
        raise NotFoundError(f"No {kind} key goes by {name!r}; `git vault trust` lists those that a sync has met.")
    if len({signer.key for signer in found.values()}) > 1:
        raise VaultError(f"{name!r} fits several keys; name one by its fingerprint.")
    return found


def _public_key(content: bytes | None) -> str:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return str(json.loads(content or b"")["public_key"])
    return ""
