"""How branches and hand-offs cross a remote: the plain way, and what the sealed way has in common with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vaultmind.model.errors import NotFoundError, VaultError
from vaultmind.store import tags
from vaultmind.store.quarantine import Quarantine
from vaultmind.store.repository import Repository
from vaultmind.store.transport import Remote
from vaultmind.team.branches import HEADS, clone_of, remote_ref, vault_branches
from vaultmind.team.keyring import Keyring
from vaultmind.team.state import TeamState


@dataclass(frozen=True)
class Offer:
    """A branch that has changed, lying in quarantine. Nothing about it is checked yet."""

    ref: str
    clone: str
    tip: str
    keyring: Keyring | None = None


@dataclass(frozen=True)
class Refusal:
    branch: str
    reason: str  # words that follow "because"


@dataclass
class Channel:
    repository: Repository
    quarantine: Quarantine
    remote: Remote
    listed: dict[str, str]  # the remote's refs
    own_branch: str
    state: TeamState
    refused: list[Refusal] = field(default_factory=list)

    @property
    def own_ref(self) -> str:
        return remote_ref(self.listed, self.own_branch, clone_of(self.own_branch))

    def refuse(self, ref: str, reason: str) -> None:
        self.refused.append(Refusal(ref.removeprefix(HEADS), reason))

    def offers(self, ours: str) -> list[Offer]:
        changed = self._changed(vault_branches(self.listed, self.own_branch, "plain"))
        return [Offer(ref, clone_of(ref), tip) for ref, tip in self._fetched(changed).items()]

    def keep(self, offers: Sequence[Offer]) -> None:
        """Hold on to whatever makes the next fetch of these short. The merged commits do that here."""

    def publish(self, tip: str, keyring: Keyring | None) -> bool:
        """Whether the branch moved. Hand-offs of ours that were withdrawn go from the remote with it."""
        updates = {} if self.listed.get(self.own_ref) == tip else {self.own_ref: tip}
        own = [name for name in self.state.withdrawn if name.endswith(f"-{self.own_branch.rpartition('-')[2]}")]
        refs = [root + name for name in own for root in (tags.SHARED_ROOT, tags.TAGS_ROOT)]
        self.remote.push(updates | {ref: "" for ref in refs if ref in self.listed}, self.listed)
        self.state.seen[self.own_ref] = tip
        return bool(updates)

    def handoffs(self) -> list[str]:
        return list(self._handoff_refs())

    def fetch_handoff(self, name: str, ours: str) -> str:
        """The tag object's id, in quarantine."""
        ref = self._handoff_refs().get(name)
        if not ref:
            raise NotFoundError(f"{self.remote.shown} has no hand-off {name}; ask for `git vault handoff --share`.")
        if failed := self.remote.fetch(self.quarantine.git, {ref: self.listed[ref]}):
            raise VaultError(f"{name} cannot be used, because {failed[ref]}; ask for a new hand-off.")
        return self.listed[ref]

    def _handoff_refs(self) -> dict[str, str]:
        roots = (tags.TAGS_ROOT, tags.SHARED_ROOT)
        return {ref.removeprefix(r): ref for r in roots for ref in self.listed if ref.startswith(r + tags.PREFIX)}

    def _changed(self, branches: dict[str, str]) -> dict[str, str]:
        return {ref: oid for ref, oid in branches.items() if self.state.seen.get(ref) != oid}

    def _fetched(self, wanted: dict[str, str]) -> dict[str, str]:
        failed = self.remote.fetch(self.quarantine.git, wanted)
        for ref, reason in failed.items():
            self.refuse(ref, reason)
        return {ref: oid for ref, oid in wanted.items() if ref not in failed}
