"""Which session a brief follows, and the brief for it."""

from dataclasses import replace

from vaultmind.handoff.brief import DEFAULT_BUDGET, Brief, BriefRequest, assemble
from vaultmind.index.nodes import Index
from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.errors import NotFoundError
from vaultmind.model.node import Node
from vaultmind.pipeline.vault import OpenVault

_TURNS = NodeFilter(types=("turn",), statuses=())


def followed_sessions(vault: OpenVault, worktree: str, chosen: str | None = None) -> tuple[str, ...]:
    """The chosen session, or else the worktree's latest, after those that it was forked from."""
    session = named_session(vault.index, chosen) if chosen else _latest(vault.index, worktree, vault.repository.author)
    lineage: list[str] = []
    while session and session not in lineage:
        lineage.insert(0, session)
        last = vault.index.nodes(replace(_TURNS, sessions=(session,)), newest=1)
        session = str(last[0].extra.get("forked_from", "")) if last else ""
    return tuple(lineage)


def brief_for(
    vault: OpenVault, sessions: tuple[str, ...], *, budget: int = DEFAULT_BUDGET, personal: tuple[Node, ...] = ()
) -> Brief:
    folder, top = vault.folder, vault.repository.main_path
    location = f"{folder.relative_to(top)}/" if folder.is_relative_to(top) else vault.scanner.scrub(f"{folder}/")
    if folder.is_relative_to(top) and len(vault.repository.code_worktrees()) > 1:
        location += " of the main worktree"
    room = budget
    while True:
        request = BriefRequest(
            sessions=sessions, author=vault.repository.author, budget=room, vault_location=location, personal=personal
        )
        brief = assemble(vault.index, request)
        # Clean statements can look like a secret once they stand side by side, and the mark may be longer.
        text = vault.scanner.redact(brief.text)
        excess = len(text.encode()) - budget
        if excess <= 0:
            return replace(brief, text=text)
        room -= excess


def _latest(index: Index, worktree: str, author: str) -> str:
    for wanted in (replace(_TURNS, author=author, worktree=worktree), replace(_TURNS, author=author), _TURNS):
        if last := index.nodes(wanted, newest=1):
            return last[0].session
    return ""


def named_session(index: Index, name: str) -> str:
    matches = index.sessions(name)
    if name in matches or len(matches) == 1:
        return name if name in matches else matches[0]
    problem = f"{len(matches)} sessions start" if matches else "No session starts"
    raise NotFoundError(f"{problem} with {name!r}; `git vault status` lists the latest ones.")
