"""The web app's overview, list and timeline. Each is bounded, so that it costs the same in a vault of any size."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from vaultmind.capture.transcripts import problems_of
from vaultmind.errors import UsageError
from vaultmind.handoff.sessions import SessionSummary, followed_sessions, latest_sessions
from vaultmind.index import words
from vaultmind.index.nodes import Index
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.identity import digest
from vaultmind.nodes.kinds import AI_DETECTED, CONFLICTED, CUT_OFF, POST_COMPACTION, REWORDED, SECRET_REDACTED
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import turn_of
from vaultmind.nodes.task import PRIORITIES, task_of
from vaultmind.review.cards import Card, card_of, neighbours_of
from vaultmind.search.ranking import search
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import shorten
from vaultmind.text.tokens import forms
from vaultmind.vault import tombstones
from vaultmind.vault.open_vault import OpenVault

_FLAG_OF_MARKER = {flag: flag for flag in (POST_COMPACTION, CONFLICTED, CUT_OFF, AI_DETECTED, REWORDED)} | {
    "redacted": SECRET_REDACTED
}
MARKERS = ("pending", "blocked", "uncommitted", *_FLAG_OF_MARKER)
_SESSIONS_LISTED = 50
_PREVIEW_LENGTH = 320
_MOST_COMPLETIONS = 3
_MOST_TASKS_SORTED = 2000
_HASH_START = lazy_regex(r"[0-9a-f]{4,12}")


@dataclass(frozen=True, kw_only=True)
class Overview:
    project: str
    version: str = ""  # empty while there is no vault
    commit: str = ""
    mode: str = "auto"
    read_only: bool = False
    types: dict[str, int] = field(default_factory=dict)  # of every status
    by_status: dict[str, dict[str, int]] = field(default_factory=dict)  # the count of each type, by status
    pending: int = 0
    conflicted: int = 0
    problems: list[str] = field(default_factory=list)
    sessions: list[SessionSummary] = field(default_factory=list)  # the latest first
    current_session: str = ""
    forgotten: str = ""  # empty until something is forgotten, and different after each `forget`


@dataclass(frozen=True, kw_only=True)
class Listing:
    nodes: list[Card] = field(default_factory=list)  # the newest first; for a query, the best
    total: int = 0  # for a query, those that were found within the limit
    neighbours: list[Card] = field(default_factory=list)  # of the nodes that were expanded
    expandable: list[str] = field(default_factory=list)  # ids with a link to a node that is not here
    session_titles: dict[str, str] = field(default_factory=dict)  # of the sessions that these nodes come from


@dataclass(frozen=True, kw_only=True)
class TimelineEntry:
    turn: Card
    prompt: str
    reply: str
    ending: str
    compacted_at: datetime | None
    files: tuple[str, ...]
    nodes: list[Card]


@dataclass(frozen=True, kw_only=True)
class Timeline:
    session: str
    turns: list[TimelineEntry]  # the latest ones, oldest first
    total: int


def version_of(vault: OpenVault) -> str:
    """Return a hash that changes whenever the page must reload its data."""
    return digest(vault.tip, vault.settings.mode.raw(), *(edit.reason for edit in vault.held_edits))


def overview_of(vault: OpenVault, project: str) -> Overview:
    tallies = vault.index.tallies()
    types: Counter[str] = Counter()
    by_status: dict[str, dict[str, int]] = {}
    for tally in tallies:
        by_status.setdefault(tally.status, {})[tally.type] = tally.nodes
        types[tally.type] += tally.nodes
    return Overview(
        project=project,
        version=version_of(vault),
        commit=vault.tip,
        mode=vault.settings.mode.get(),
        read_only=not vault.is_writable(),
        types=dict(types),
        by_status=by_status,
        pending=sum(tally.nodes for tally in tallies if tally.status == "pending"),
        conflicted=vault.index.count(NodeFilter(statuses=(), flag=CONFLICTED)),
        problems=problems_of(vault),
        sessions=latest_sessions(vault.index, _SESSIONS_LISTED),
        current_session=next(reversed(followed_sessions(vault, vault.worktree.name)), ""),
        forgotten=tombstones.stamp(vault.index) if tombstones.from_index(vault.index) else "",
    )


def listing_of(
    vault: OpenVault, wanted: NodeFilter, *, query: str, marker: str, order: str, limit: int, expanded: Sequence[Node]
) -> Listing:
    """Return the newest or best-matching nodes, and the neighbours of those in `expanded`."""
    wanted = _with_marker(wanted, marker)
    if marker in ("blocked", "uncommitted"):
        found = _blocked_or_uncommitted(vault, wanted, marker, query)
        cards, total = found[:limit], len(found)
    elif query:
        cards = [card_of(vault, node, text) for node, text in _search(vault.index, query, wanted, limit)]
        total = len(cards)
    else:
        nodes = vault.index.nodes(wanted, newest=_MOST_TASKS_SORTED if order == "priority" else limit)[::-1]
        if order == "priority":
            nodes.sort(key=lambda node: -PRIORITIES[task_of(node).priority])
        cards, total = [card_of(vault, node) for node in nodes[:limit]], vault.index.count(wanted)
    listed = {card.id for card in cards}
    reached = (other for node in expanded for other in (node, *(other for _, _, other in neighbours_of(vault, node))))
    neighbours = [card_of(vault, node) for node in {n.id: n for n in reached if n.id not in listed}.values()]
    shown = listed | {card.id for card in neighbours}
    expandable = [card.id for card in (*cards, *neighbours) if _links_outside(vault, card, shown)]
    titles = {each: _title_of(vault.index, each) for each in {card.session for card in (*cards, *neighbours)} if each}
    return Listing(nodes=cards, total=total, neighbours=neighbours, expandable=expandable, session_titles=titles)


def _search(index: Index, query: str, wanted: NodeFilter, limit: int) -> list[tuple[Node, str]]:
    """Return the nodes whose id the query is, whatever the filter, then its hits with their matching text."""
    name = query.strip("[]#")
    named = [
        node
        for node in (index.named(name, limit=limit) if name else [])
        if name in (node.id, node.path) or (_HASH_START.fullmatch(name) and node.hash.startswith(name))
    ]
    found = {node.id: (node, "") for node in named}
    for wording in _completed(index, query):
        if len(found) < limit:
            for hit in search(index.connection, wording, wanted, limit=limit):
                found.setdefault(hit.node.id, (hit.node, hit.text))
    return list(found.values())[:limit]


def _completed(index: Index, query: str) -> list[str]:
    """Return the queries to run in turn. The last word may be only the start of one, since it is still being typed."""
    last = re.search(r"\w+$", query)
    start = "".join(forms(last[0])[:1]) if last else ""
    completions = words.completions(index.connection, start, limit=_MOST_COMPLETIONS)
    longer = [word for word in completions if word != start]
    if not longer:
        return [query]
    completed = " ".join([query, *longer])
    return [query, completed] if start in completions else [completed]


def _title_of(index: Index, session: str) -> str:
    if title := index.session_title(session):
        return title
    first = index.first(NodeFilter(types=("turn",), statuses=(), sessions=(session,)))
    return first.title if first else ""


def timeline_of(vault: OpenVault, session: str, limit: int) -> Timeline:
    """Return the session's latest turns, each with the nodes that quote it."""
    wanted = NodeFilter(types=("turn",), statuses=(), sessions=(session,))
    entries = []
    for record in vault.index.nodes(wanted, newest=limit):
        turn = turn_of(record)
        made = vault.index.nodes(NodeFilter(turn=record.id, statuses=()))
        entries.append(
            TimelineEntry(
                turn=card_of(vault, record),
                prompt=shorten(turn.said_by("user") or turn.said_by("pasted"), _PREVIEW_LENGTH),
                reply=shorten(turn.final_reply, _PREVIEW_LENGTH),
                ending=turn.ending,
                compacted_at=turn.compacted_at,
                files=turn.files,
                nodes=[card_of(vault, node) for node in sorted(made, key=lambda node: record.text.find(node.quote))],
            )
        )
    return Timeline(session=session, turns=entries, total=vault.index.count(wanted))


def _with_marker(wanted: NodeFilter, marker: str) -> NodeFilter:
    if marker and marker not in MARKERS:
        raise UsageError(f"{marker!r} is not a marker; use one of {', '.join(MARKERS)}.")
    statuses = ("pending",) if marker == "pending" else wanted.statuses
    return replace(wanted, statuses=statuses, flag=_FLAG_OF_MARKER.get(marker, ""))


def _blocked_or_uncommitted(vault: OpenVault, wanted: NodeFilter, marker: str, query: str) -> list[Card]:
    """Filter these few nodes here, since the index does not know of edits that wait on disk."""
    held = filter(None, (vault.index.at(edit.path) for edit in vault.held_edits))
    nodes = {node.id: node for node in (*held, *vault.index.nodes(replace(wanted, states=("blocked",))))}.values()
    cards = [
        card_of(vault, node)
        for node in sorted(nodes, key=lambda node: node.created, reverse=True)
        if node.type in wanted.types
        and node.status in (wanted.statuses or (node.status,))
        and node.session in (wanted.sessions or (node.session,))
        and query.casefold() in node.text.casefold()
    ]
    return [card for card in cards if marker in card.markers]


def _links_outside(vault: OpenVault, card: Card, shown: set[str]) -> bool:
    """Whether the node links to, or is linked from, one that is not shown."""
    targets = (target for targets in card.links.values() for target in targets)
    return any(target not in shown and vault.index.get(target) for target in targets) or any(
        source.id not in shown for _, source in vault.index.backlinks(card.id)
    )
