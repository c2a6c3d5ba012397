"""Gathers what `status` reports: the counts of turns and nodes, the gaps in the vault, and the watcher's state."""

from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from vaultmind.capture.model_scribe.status import ScribeStatus, scribe_status
from vaultmind.capture.transcripts import problems_of, unread_sources
from vaultmind.git.tags import handoff_refs
from vaultmind.handoff.sessions import SessionSummary, latest_sessions
from vaultmind.hook import events
from vaultmind.hook.locate_repo import locate
from vaultmind.hook.spawn_watcher import is_watcher_running
from vaultmind.hook.state import load_failures
from vaultmind.index import bookmarks, database, stats
from vaultmind.index.nodes import Index
from vaultmind.knowledge.citations import Point
from vaultmind.memory.rules import is_current
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.kinds import CLAIM_TYPES
from vaultmind.text.plain import shorten
from vaultmind.vault import named
from vaultmind.vault.named import known_projects
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.paths import StatePaths

_SESSIONS_SHOWN = 5


@dataclass(frozen=True)
class TurnCounts:
    captured: int = 0
    pending: int = 0  # transcripts that are not yet read to their end, and turns that wait for the model Scribe
    failed: int = 0  # transcripts that cannot be read, and turns that hit a bug or that the model Scribe has parked


@dataclass(frozen=True, kw_only=True)
class Status:
    folder: Path | None = None  # None while there is no vault
    branch: str = ""
    mode: str = "auto"
    read_only: bool = False
    turns: TurnCounts = TurnCounts()
    nodes: dict[str, int] = field(default_factory=dict)  # active ones, by type
    statuses: dict[str, int] = field(default_factory=dict)
    sessions: list[SessionSummary] = field(default_factory=list)  # the latest first
    latest_handoff: str = ""
    damaged_lines: int = 0
    scribe: ScribeStatus = field(default_factory=ScribeStatus)
    problems: list[str] = field(default_factory=list)  # each with its fix


def status_of(vault: OpenVault | None) -> Status:
    if vault is None:
        return Status()
    by_type: Counter[str] = Counter()
    by_status: Counter[str] = Counter()
    captured = 0
    for tally in vault.index.tallies():
        if tally.type == "turn":
            captured += tally.nodes
        else:
            by_status[tally.status] += tally.nodes
            if tally.status == "active":
                by_type[tally.type] += tally.nodes
    marks = [mark for path, mark in bookmarks.load(vault.index).items() if path.exists()]
    scribe = scribe_status(vault.repository)
    unreadable = sum(mark.failed_turns or bool(mark.problem) for mark in marks)
    return Status(
        folder=vault.folder,
        branch=vault.branch_name,
        mode=vault.settings.mode.get(),
        read_only=not vault.is_writable(),
        turns=TurnCounts(captured, len(unread_sources(vault)) + scribe.waiting, unreadable + scribe.parked),
        nodes=dict(by_type.most_common()),
        statuses=dict(by_status),
        sessions=latest_sessions(vault.index, _SESSIONS_SHOWN),
        latest_handoff=next(reversed(handoff_refs(vault.git)), ""),
        damaged_lines=sum(mark.damaged_lines for mark in marks),
        scribe=scribe,
        problems=[*problems_of(vault), *scribe.problems],
    )


@dataclass(frozen=True)
class WatcherState:
    is_running: bool
    waiting_events: int
    failures: dict[str, str]  # the last failure of each kind of work


@dataclass(frozen=True, kw_only=True)
class Vitals:
    heat_map: dict[str, dict[str, int]]  # active claims and notes, by project and type; this vault first
    confidence: dict[str, int]  # active claims, by "1" to "5" and "unrated"
    gaps: list[Point]
    watcher: WatcherState
    tracing: str  # empty while it is off


def vitals_of(vault: OpenVault, *, tracing: str) -> Vitals:
    spread = stats.confidence_spread(vault.index.connection)
    return Vitals(
        heat_map=_heat_map(vault),
        confidence={str(level or "unrated"): spread.get(level, 0) for level in (5, 4, 3, 2, 1, 0)},
        gaps=gaps_of(vault.index),
        watcher=_watcher_state(str(vault.paths.folder)),
        tracing=tracing,
    )


def _heat_map(vault: OpenVault) -> dict[str, dict[str, int]]:
    """Count each known vault's nodes by type. Other vaults' indexes are read as they are, with no lock and no write."""
    rows = {vault.project_path.name: _counts(vault.index)}
    for folder in (*known_projects(), *(named.folder_of(name) for name in named.names() if named.exists(name))):
        place = locate(str(folder))
        if not place or Path(place.state_dir) == vault.paths.folder.resolve():
            continue
        with suppress(database.DatabaseError):
            if connection := database.open_current(StatePaths(Path(place.state_dir)).index):
                with closing(Index(connection)) as index:
                    rows[str(folder) if folder.name in rows else folder.name] = _counts(index)
    return rows


def _counts(index: Index) -> dict[str, int]:
    active = {tally.type: tally.nodes for tally in index.tallies() if tally.status == "active"}
    return {name: active[name] for name in (*CLAIM_TYPES, "note") if name in active}


def _watcher_state(state_dir: str) -> WatcherState:
    waiting = len(events.waiting(state_dir))
    return WatcherState(is_watcher_running(state_dir), waiting, load_failures(state_dir))


_GAPS_PER_KIND = 3


def gaps_of(index: Index) -> list[Point]:
    """Return open questions, often edited files that no node explains, and long sessions that left no node."""
    questions = filter(
        is_current, index.nodes(NodeFilter(types=("question",), states=("open",)), newest=_GAPS_PER_KIND)
    )
    files = stats.unexplained_files(index.connection, least_turns=3, limit=_GAPS_PER_KIND)
    sessions = stats.silent_sessions(index.connection, least_turns=8, limit=_GAPS_PER_KIND)
    return [
        *(Point(f"Unanswered: {shorten(node.text, 200)}", (node.id,)) for node in questions),
        *(
            Point(f"{file} was edited in {turns} turns, and no reason is saved.", (last,))
            for file, turns, last in files
        ),
        *(Point(f"Session {name[:8]} left no lesson in {turns} turns.", (first,)) for name, turns, first in sessions),
    ]
