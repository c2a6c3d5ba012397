"""Briefs and signed hand-offs."""

import builtins
import os
import shutil
from collections.abc import Sequence

from vaultmind.api.access import Area, operation
from vaultmind.api.capture import Capture
from vaultmind.clients import CLIENTS
from vaultmind.handoff import package, reading
from vaultmind.handoff.brief import DEFAULT_BUDGET, Brief
from vaultmind.handoff.following import brief_for, followed_sessions
from vaultmind.handoff.package import HandoffDraft
from vaultmind.handoff.patch import included_paths
from vaultmind.handoff.personal import preferences_for
from vaultmind.handoff.reading import Handoff, HandoffEntry
from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.errors import NotFoundError, UsageError, VaultError
from vaultmind.pipeline.capture import Progress
from vaultmind.pipeline.vault import OpenVault
from vaultmind.upkeep.spool import handed


class Handoffs(Area):
    """A brief follows the worktree's latest session, unless `session` gives the start of another's id."""

    @operation
    def brief(self, *, budget: int = DEFAULT_BUDGET, session: str = "", progress: Progress | None = None) -> Brief:
        """What the next agent would be told, in at most `budget` bytes, after catching up. Not for sharing."""
        vault = self._caught_up(progress)
        sessions = followed_sessions(vault, vault.repository.worktree.name, session)
        return brief_for(vault, sessions, budget=budget, personal=preferences_for(vault, with_hand_edits=True))

    @operation
    def prepare(
        self,
        *,
        budget: int = DEFAULT_BUDGET,
        session: str = "",
        include: Sequence[str | os.PathLike[str]] = (),
        progress: Progress | None = None,
    ) -> HandoffDraft:
        """Catch up, run the gate, and return what a hand-off would hold.

        `include` names untracked files or folders to take, from the top of the worktree. A key-like or binary file
        must be named itself.
        """
        vault = self._caught_up(progress)
        if not vault.index.nodes(NodeFilter(statuses=()), newest=1):
            raise _nothing_captured()
        included = included_paths(vault.repository.worktree.path, include)
        return package.prepare(vault, session=session, budget=budget, included=included)

    @operation
    def sign(self, draft: HandoffDraft, *, under_tags: bool = False) -> Handoff:
        """Sign a prepared hand-off and verify it. A secret or a failed signature is an error, and leaves no tag."""
        return package.sign(self._access.required(), draft, under_tags=under_tags)

    @operation
    def verify(self, tag: str | None = None) -> Handoff:
        """Check the signature, the tagger and the name of a hand-off, by default the latest, and open it."""
        if not self._access.has_repository:
            raise NotFoundError(reading.NONE_YET)
        return reading.verify(self._access.repository, tag)

    @operation
    def list(self) -> "builtins.list[HandoffEntry]":
        """Oldest first."""
        return reading.list_handoffs(self._access.repository) if self._access.has_repository else []

    @operation
    def _first_prompt(self, draft: HandoffDraft, *, budget: int = DEFAULT_BUDGET) -> str:
        """The draft's brief for an agent on this machine: with the personal preferences, which no tag holds."""
        vault = self._access.required()
        personal = preferences_for(vault, with_hand_edits=True)
        return (brief_for(vault, draft.sessions, budget=budget, personal=personal) if personal else draft.brief).text

    def _launch_command(self, client: str, brief: str) -> "builtins.list[str]":
        """The command that starts an installed client with the brief as its first prompt. Hooks will not repeat it."""
        launchable = {name: known for name, known in CLIENTS.items() if known.program}
        if client.lower() not in launchable:
            raise UsageError(f"{client!r} is not a client; use one of {', '.join(launchable)}.")
        chosen = launchable[client.lower()]
        if not shutil.which(chosen.program):
            raise VaultError(f"`{chosen.program}` is not on PATH; install {chosen.title}, or leave out --to.")
        if brief and self._access.has_vault:
            handed.announce(str(self._access.repository.state_dir), chosen.name)
        return chosen.launch_command(brief)

    def _caught_up(self, progress: Progress | None) -> OpenVault:
        Capture(self._access).catch_up(progress=progress)
        if vault := self._access.existing():
            return vault
        raise _nothing_captured()


def _nothing_captured() -> NotFoundError:
    return NotFoundError(
        "No session of this repository was found; name a transcript with `git vault import PATH`, "
        "or write something down with `git vault add`."
    )
