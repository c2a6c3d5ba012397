"""Briefs and signed hand-offs."""

import builtins
import os
from collections.abc import Callable, Sequence
from datetime import datetime

from vaultmind.api.access import Area, operation
from vaultmind.capture.transcripts import Progress, discover
from vaultmind.clients import store_problems
from vaultmind.errors import NotFoundError, UsageError
from vaultmind.handoff import launching, package, signed
from vaultmind.handoff.brief import DEFAULT_BUDGET, Brief
from vaultmind.handoff.briefs import brief_for, new_session_brief
from vaultmind.handoff.code import included_paths
from vaultmind.handoff.launching import Launch
from vaultmind.handoff.package import HandoffDraft
from vaultmind.handoff.personal import preferences_for
from vaultmind.handoff.returning import current_limits
from vaultmind.handoff.sessions import SessionSummary, followed_sessions, latest_sessions
from vaultmind.handoff.signed import Handoff, HandoffEntry
from vaultmind.handoff.unread import read_latest_first
from vaultmind.handoff.views import withdraw_cut_off_brief
from vaultmind.hook import events
from vaultmind.hook.spawn_watcher import wake
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.paths import state_paths


class Handoffs(Area):
    """Makes briefs, and signs, verifies and starts hand-offs.

    A brief covers the session that the user last worked in here, unless `session` is the start of another's id. When
    many transcripts are unread, that session is read first, and the older ones are left to the watcher.
    """

    @operation
    def brief(
        self, *, budget: int = DEFAULT_BUDGET, session: str = "", start: bool = False, progress: Progress | None = None
    ) -> Brief:
        """Catch up, and return what the next agent would be told, in at most `budget` bytes.

        It holds personal preferences, so do not share it. With `start`, return what a hook tells a new session.
        """
        if start and session:
            raise UsageError("The start brief is not about one session; ask for it or for a session's brief, not both.")
        vault, unread = self._caught_up(session, progress)
        worktree, personal = vault.worktree, preferences_for(vault, with_hand_edits=True)
        if start:
            brief = new_session_brief(vault, worktree, personal, budget)
        else:
            sessions = followed_sessions(vault, worktree.name, session)
            brief = brief_for(vault, sessions, worktree, budget=budget, personal=personal, unread_sessions=unread)
        self._read_in_background(unread)
        return brief

    @operation
    def sessions(self, *, limit: int = 20, progress: Progress | None = None) -> "builtins.list[SessionSummary]":
        """Catch up, and list the sessions by last activity, the latest first."""
        from vaultmind.api.capture import Capture  # not at the top: it would slow a hand-off

        Capture(self._access).catch_up(progress=progress)
        vault = self._access.existing()
        return latest_sessions(vault.index, limit) if vault else []

    @operation
    def prepare(
        self,
        *,
        budget: int = DEFAULT_BUDGET,
        session: str = "",
        note: str = "",
        include: Sequence[str | os.PathLike[str]] = (),
        progress: Progress | None = None,
    ) -> HandoffDraft:
        """Catch up, scan for secrets, and return what a hand-off would hold.

        `note` is for the next agent, and leads the brief.
        `include` names untracked files or folders to take, from the top of the worktree. A key-like or binary file
        must be named itself.
        """
        vault, unread = self._caught_up(session, progress)
        if not vault.index.nodes(NodeFilter(statuses=()), newest=1):
            raise _nothing_captured()
        included = included_paths(vault.worktree.path, include)
        return package.prepare(
            vault, session=session, budget=budget, note=note, included=included, unread_sessions=unread
        )

    @operation
    def sign(self, draft: HandoffDraft, *, under_tags: bool = False) -> Handoff:
        """Sign a hand-off from `prepare` as a tag in the vault, and return it verified.

        `under_tags` also copies the tag to the project, where `git push --tags` publishes it. Raises, and leaves no
        tag, if the vault holds a secret or signing fails.
        """
        vault = self._access.opened() if self._access.has_vault else self._access.required()
        handoff = package.sign(vault, draft, under_tags=under_tags)  # which commits hand edits itself
        self._access.refresh_views(vault)
        withdraw_cut_off_brief(vault, draft.session)
        self._read_in_background(draft.unread_sessions)
        return handoff

    @operation
    def signed(self, draft: HandoffDraft) -> Handoff | None:
        """Return the hand-off that holds exactly this draft, if this clone has signed one lately."""
        return package.already_signed(self._access.required(), draft)

    @operation
    def verify(self, tag: str | None = None) -> Handoff:
        """Check the signature, the tagger and the name of a hand-off, by default the latest, and open it."""
        if not self._access.has_repository:
            raise NotFoundError(signed.NONE_YET)
        return signed.verify(self._access.repository, tag)

    @operation
    def list(self) -> "builtins.list[HandoffEntry]":
        """List the hand-offs, oldest first."""
        return signed.list_handoffs(self._access.repository) if self._access.has_repository else []

    @operation
    def first_prompt(self, draft: HandoffDraft, *, budget: int = DEFAULT_BUDGET, note: str = "") -> str:
        """Return the first prompt for an agent on this machine: the brief, with the user's personal preferences.

        The signed hand-off leaves those preferences out, since it may be shared.
        """
        return launching.prompt_for(self._access.required(), draft, budget=budget, note=note)

    @operation
    def launch(
        self,
        draft: HandoffDraft,
        to: str,
        arguments: Sequence[str] = (),
        *,
        budget: int = DEFAULT_BUDGET,
        note: str = "",
        new: bool = False,
    ) -> Launch:
        """Return the command that starts the next agent on a hand-off. `to` is as for `handoff --to`.

        Unless `new` is set, a client that worked on this before resumes its session, with a brief of the turns since.
        """
        target = launching.parse_target(to, arguments)
        return launching.launch(self._access.required(), draft, target, budget=budget, note=note, may_resume=not new)

    @operation
    def limits(self) -> dict[str, datetime]:
        """Return when each client's usage limit resets, for those that the captured turns show to be at one."""
        vault = self._access.existing()
        return current_limits(vault) if vault else {}

    def run(self, clients: Sequence[str], *, report: Callable[[str], None] | None = None) -> int:
        """Do what `git vault run` does, and return the exit code. Call it from the main thread, as it takes signals."""
        from vaultmind.relay import loop

        return loop.run(clients, self._access.repository, self, report or (lambda _: None))

    @operation
    def chosen_session(self) -> str:
        """Return the id of the session that a hand-off would take, or "" if there is none."""
        vault = self._access.existing()
        return next(reversed(followed_sessions(vault, vault.worktree.name)), "") if vault else ""

    def launch_command(self, client: str, prompt: str, arguments: Sequence[str] = ()) -> "builtins.list[str]":
        """Return the command that starts a client on any first prompt. Hooks will not repeat a brief in it."""
        target = launching.parse_target(client, arguments)
        return launching.command_for(target, prompt, state_paths(self._access.repository))

    def _caught_up(self, session: str, progress: Progress | None) -> tuple[OpenVault, int]:
        """Read the latest transcripts. Return the vault, and how many older sessions are still unread."""
        access = self._access
        if not access.has_vault and not (access.has_repository and discover(access.repository)):
            raise _nothing_captured()
        vault = access.current()
        unread = read_latest_first(vault, session, progress)
        access.refresh_views(vault)
        return vault, unread

    def _read_in_background(self, unread: int) -> None:
        if unread:
            wake(str(self._access.repository.worktree.path), events.START)


def _nothing_captured() -> NotFoundError:
    if problems := store_problems():
        return NotFoundError(problems[0])
    return NotFoundError(
        "No session of this repository was found; name a transcript with `git vault import PATH`, "
        "or write something down with `git vault add`."
    )
